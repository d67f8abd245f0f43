"""Judges by an encoder's tokenizer whether the encoder can read some texts."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import regex

from alharness import UsageError

SAMPLED_TEXTS = 500
SAMPLED_LENGTH = 1000
# Each limit lies in the gap between languages that an encoder learned and scripts that it did not.
# docs/models.md has the measurements.
MOST_UNKNOWN = 1 / 4
MOST_UNREAD = 2 / 3

_CHARACTER = regex.compile(r"[\p{L}\p{So}]")  # Letters, and symbols such as emoji.
# One letter means nothing by itself, unlike an ideograph, a Korean syllable or an emoji.
_MEANINGFUL = regex.compile(r"[\p{L}\p{M}]{2}|[\p{Han}\p{Hangul}\p{So}]")


@dataclass(frozen=True)
class EncoderVocabulary:
    """A tokenizer that works without PyTorch, and the number of its token for unknown text."""

    tokenizer: Any
    unknown: int | None

    @classmethod
    def of(cls, tokenizer: Any) -> EncoderVocabulary | None:
        """Copy a tokenizer, or return None if it cannot say where in a text each token is."""
        from tokenizers import Tokenizer

        backend = getattr(tokenizer, "backend_tokenizer", tokenizer)
        if not isinstance(backend, Tokenizer):
            return None
        saved = backend.to_str()
        own, model = Tokenizer.from_str(saved), json.loads(saved)["model"]
        own.no_padding()
        own.no_truncation()
        unknown = model.get("unk_token")
        return cls(own, own.token_to_id(unknown) if unknown else model.get("unk_id"))

    def shares(self, texts: Sequence[str]) -> tuple[float, float]:
        """Return the shares of a sample's characters that are unknown, and that are unread.

        A character is unread if it is unknown, is split into bytes, or is a letter on its own.
        """
        total = unknown = unread = 0
        for whole_text in texts[:: len(texts) // SAMPLED_TEXTS + 1]:
            text = whole_text[:SAMPLED_LENGTH].encode(errors="replace").decode()
            tokens = self.tokenizer.encode(text, add_special_tokens=False)
            pairs = zip(tokens.ids, tokens.offsets, strict=True)
            spans = Counter(span for token, span in pairs if token != self.unknown)
            known: set[int] = set()
            read: set[int] = set()
            for (start, stop), pieces in spans.items():
                known.update(range(start, stop))
                if pieces == 1 and _MEANINGFUL.search(text[start:stop]):
                    read.update(range(start, stop))
            characters = {match.start() for match in _CHARACTER.finditer(text)}
            total += len(characters)
            unknown += len(characters - known)
            unread += len(characters - read)
        return unknown / max(total, 1), unread / max(total, 1)

    def check_reads(self, texts: Sequence[str], *, name: str, multilingual: str) -> None:
        """Refuse texts that the encoder `name` cannot read, and suggest `multilingual` instead."""
        unknown, unread = self.shares(texts)
        if unknown > MOST_UNKNOWN:
            reason = f"{unknown:.0%} of their characters are unknown to it"
        elif unread > MOST_UNREAD:
            reason = f"{unread:.0%} of their characters fall into single letters or bytes"
        else:
            return
        example = "" if name == multilingual else f", such as encoder={multilingual}"
        raise UsageError(
            f"The encoder {name!r} cannot read these texts: {reason}. Take one that knows their "
            f"language{example}, or set check_language=false to use this one anyway."
        )
