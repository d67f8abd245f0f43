"""Encoders in the Hugging Face format. PyTorch is imported only once it is needed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from alharness_plugins.models.encoders.checkpoint import Checkpoint
from alharness_plugins.models.encoders.trial import vocabulary_of

if TYPE_CHECKING:
    from alharness_plugins.models.encoders.loading import Static
    from alharness_plugins.models.encoders.transformer import Transformer

# These were trained with a prompt that their model cards give, but their files do not.
E5 = re.compile(r"\be5-(small|base|large)(-v2|-unsupervised)?/?$")
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
KEPT_LOADED = 2

_loaded: dict[tuple[object, ...], Transformer | Static] = {}


class HuggingFace:
    """An encoder from huggingface.co or a folder, with its prompt and its limit on tokens."""

    def __init__(
        self, name: str, revision: str | None, prompt: str | None, max_tokens: int | None
    ) -> None:
        self._checkpoint = Checkpoint(name, revision)
        self._prompt = "query: " if prompt is None and E5.search(name) else prompt
        self._max_tokens = max_tokens

    @property
    def digest(self) -> str:
        return self._checkpoint.digest

    def fetch(self) -> None:
        self._checkpoint.folder()

    def check(self, texts: Sequence[str], *, language: bool) -> None:
        """Refuse an incomplete encoder, and with `language` one that cannot read the texts."""
        name, settings = self._checkpoint.name, (self.digest, self._prompt, self._max_tokens)
        vocabulary = vocabulary_of(name, settings, self._load_tokenizer)
        if language and vocabulary:
            vocabulary.check_reads(texts, name=name, multilingual=MULTILINGUAL)

    def _load_tokenizer(self) -> Any:
        from alharness_plugins.models.encoders.loading import read

        model, _ = read(self._checkpoint, self._prompt, self._max_tokens)
        return getattr(model, "tokenizer", None)

    def identity(self) -> tuple[object, ...]:
        """Return all that the vectors of a text depend on."""
        from alharness_plugins.models.encoders.hardware import arithmetic

        return self.digest, self._prompt, self._max_tokens, arithmetic()

    def card(self) -> str | None:
        """The name of the GPU that runs the encoder, if one does."""
        from alharness_plugins.models.encoders.hardware import card

        return card()

    def missing_gpu(self) -> str | None:
        from alharness_plugins.models.encoders.hardware import missing_gpu

        return missing_gpu()

    def load(self) -> Transformer | Static:
        """Load the encoder, which a worker keeps for its later fits and runs."""
        from alharness_plugins.models.encoders.loading import load

        key = self.identity()
        known = _loaded.pop(key, None)
        _loaded[key] = known or load(self._checkpoint, self._prompt, self._max_tokens)
        if len(_loaded) > KEPT_LOADED:
            del _loaded[next(iter(_loaded))]
        return _loaded[key]
