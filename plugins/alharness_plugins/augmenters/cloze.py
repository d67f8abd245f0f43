"""A masked language model, asked which words fit the gaps in a text."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from alharness import Floats
from alharness_plugins.augmenters.tokens import UNSPACED_WORD, is_replaceable
from alharness_plugins.models.encoders import completeness, hardware
from alharness_plugins.models.encoders.checkpoint import Checkpoint
from alharness_plugins.samplers.ranking import largest

_WINDOW = 126  # Tokens that are read together, in a longer text.
_SPELLINGS = 8  # A vocabulary may hold a word several times, in other cases and accents.


class Cloze:
    """A loaded masked language model. A gap is a word that is hidden for it to guess."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self._tokenizer, self._network = read(name, folder)
        hardware.store_by_column(self._network.to(hardware.device()).eval())
        self._opening, *self._closing = self._tokenizer("")["input_ids"]
        self._window = min(_WINDOW, self._network.config.max_position_embeddings - 4)
        # Decoded after another token, one that begins a word shows a space.
        mask, size = self._tokenizer.mask_token_id, len(self._tokenizer)
        pairs = self._tokenizer.batch_decode([[mask, token] for token in range(size)])
        pieces = [pair.removeprefix(self._tokenizer.mask_token) for pair in pairs]
        self._words = [piece.strip() for piece in pieces]
        by_script = defaultdict(list)
        for token, (piece, word) in enumerate(zip(pieces, self._words, strict=True)):
            if UNSPACED_WORD.fullmatch(word) or (piece[:1] == " " and is_replaceable(word)):
                by_script[_script(word)].append(token)
        self._by_script = {script: np.array(tokens) for script, tokens in by_script.items()}

    def tokenise(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        """Return the token ids, and each token's span in the text without a leading space."""
        spaced = " " + text  # So that the first word is spelled like any other.
        found = self._tokenizer(spaced, add_special_tokens=False, return_offsets_mapping=True)
        spans = [(b - len(spaced[a:b].lstrip()) - 1, b - 1) for a, b in found["offset_mapping"]]
        return found["input_ids"], spans

    def guess(self, ids: list[int], draws: Sequence[Sequence[slice]]) -> Floats:
        """Return logits as draw × gap × token. A draw's gaps are masked together, in one pass."""
        rows: list[list[int]] = []
        places = []
        for gaps in draws:
            for row, columns in self._windows(ids, gaps):
                places += [(len(rows), column) for column in columns]
                rows.append(row)
        device = self._network.device
        inputs = self._tokenizer.pad({"input_ids": rows}, padding_side="right", return_tensors="pt")
        at = tuple(torch.tensor(places, device=device).T)

        def keep_gaps(_: object, __: object, output: Any) -> None:
            """Keep only the gaps' states. Scoring the other tokens would be a third of the work."""
            output["last_hidden_state"] = output["last_hidden_state"][at][None]

        with (
            hardware.explaining_memory_errors(self.name),
            torch.no_grad(),
            hardware.computing_in(torch.float32),
            self._network.base_model.register_forward_hook(keep_gaps),
        ):
            logits = self._network(**inputs.to(device)).logits
        return logits.reshape(len(draws), len(draws[0]), -1).cpu().numpy()

    def likeliest(self, logits: Floats, n: int, *, instead_of: str) -> tuple[list[str], Floats]:
        """Return the `n` likeliest other words in the same script, and their logits."""
        if (tokens := self._by_script.get(_script(instead_of))) is None:
            return [], logits[:0]
        tokens = tokens[largest(logits[tokens], min(n + _SPELLINGS, len(tokens)))]
        others = [
            token
            for token in tokens
            if _without_case_and_accents(self._words[token])
            != _without_case_and_accents(instead_of)
        ][:n]
        return [self._words[token] for token in others], logits[others]

    def _windows(
        self, ids: list[int], gaps: Sequence[slice]
    ) -> Iterator[tuple[list[int], list[int]]]:
        """Yield the parts of the masked text that hold gaps, each with its gaps' positions."""
        masked: list[int] = []
        positions, end = [], 0
        for gap in gaps:
            masked += [*ids[end : gap.start], self._tokenizer.mask_token_id]
            positions.append(len(masked) - 1)
            end = gap.stop
        masked += ids[end:]
        parts = -(-len(masked) // self._window)
        size = -(-len(masked) // parts)
        for part, own in groupby(positions, lambda position: position // size):
            row = [self._opening, *masked[part * size : (part + 1) * size], *self._closing]
            yield row, [1 + position % size for position in own]


def load(checkpoint: Checkpoint) -> Cloze:
    """Return the checkpoint's model, which a worker keeps for its later rounds and runs."""
    return _load_once(checkpoint.name, checkpoint.folder(), checkpoint.digest)


@lru_cache(maxsize=1)
def _load_once(name: str, folder: Path, digest: str) -> Cloze:
    return Cloze(name, folder)


def read(name: str, folder: Path) -> tuple[Any, Any]:
    """Load and check the tokenizer and the network, on the CPU."""
    safely: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
    with completeness.loading(name):
        completeness.check_no_lfs_pointers(folder)
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **safely)
        network, report = transformers.AutoModelForMaskedLM.from_pretrained(
            folder,
            dtype=torch.float32,
            attn_implementation=None,
            **completeness.WITH_REPORT,
            **safely,
        )
        missing, body = report["missing_keys"], f"{network.base_model_prefix}."
        lacks_only_head = missing and not any(weight.startswith(body) for weight in missing)
        if lacks_only_head or tokenizer.mask_token is None:
            raise ValueError("it is no masked language model, as it cannot predict hidden words")
        completeness.check_weights(report)
        completeness.check_finite(network)
        completeness.check_tokenizer(tokenizer, network.config)
    return tokenizer, network


def _script(word: str) -> str:
    """Return the name of a word's script, such as LATIN, THAI or CJK."""
    return unicodedata.name(word[0], "").partition(" ")[0]


def _without_case_and_accents(word: str) -> str:
    """Return a word as an uncased model reads it."""
    letters = unicodedata.normalize("NFD", word.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
