"""An encoder whose output for a text is computed once, by whichever worker first needs it."""

from __future__ import annotations

import hashlib
import os
import pickle
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import alharness
from alharness import Floats, UsageError
from alharness_plugins.models.encoders.hugging_face import HuggingFace
from alharness_plugins.models.encoders.tensorflow_hub import TensorFlowHub, is_handle

if TYPE_CHECKING:
    from alharness_plugins.models.encoders.loading import Static
    from alharness_plugins.models.encoders.transformer import Transformer

VERSION = 3  # Raise it with any change to what is stored for a text.
DEFAULT_GB = 10
BATCHES_AT_ONCE = 8


class FrozenEncoder:
    """Gives a text's token vectors, or with `pooled` its embedding at unit length, in float16."""

    precision = "float32"

    def __init__(
        self,
        name: str,
        preprocessor: str | None,
        *,
        max_tokens: int | None,
        pooled: bool,
        revision: str | None = None,
        prompt: str | None = None,
    ) -> None:
        self._source: HuggingFace | TensorFlowHub
        if is_handle(name):
            if revision or prompt:
                raise ValueError("revision and prompt are only for an encoder from Hugging Face")
            self._source = TensorFlowHub(name, preprocessor, max_tokens)
        elif preprocessor:
            raise ValueError("preprocessor is only for an encoder from TensorFlow Hub")
        else:
            self._source = HuggingFace(name, revision, prompt, max_tokens)
        self._pooled = pooled
        self._size_limit = _size_limit()

    def weights_digest(self) -> str:
        return self._source.digest

    def fetch(self) -> None:
        self._source.fetch()

    def check(self, texts: Sequence[str], *, language: bool) -> None:
        """Refuse a Hugging Face encoder that is incomplete or cannot read the texts.

        A SavedModel is not checked: it loads whole or not at all, and hides its tokenizer.
        """
        if isinstance(self._source, HuggingFace):
            self._source.check(texts, language=language)

    def exportable(self) -> Transformer | Static:
        """Return the loaded encoder, or refuse one that sentence-transformers cannot run."""
        if not isinstance(self._source, HuggingFace):
            raise UsageError("An export needs an encoder from Hugging Face, not TensorFlow Hub.")
        return self._source.load()

    def missing_gpu(self) -> str | None:
        return self._source.missing_gpu()

    @property
    def hardware(self) -> str | None:
        return self._source.card()

    @property
    def device(self) -> str:
        """Return where the vectors were computed. Stored ones are kept apart by device."""
        return "gpu" if self.hardware else "cpu"

    @cached_property
    def identity(self) -> bytes:
        """A digest of all that a text's value depends on."""
        settings = (VERSION, self._source.identity(), self._pooled)
        return hashlib.sha256(repr(settings).encode()).digest()

    def __call__(self, texts: Sequence[str]) -> list[Floats]:
        self._store.get(self.identity)  # The mark of loading, which `_load` explains.
        found = self._read(texts)
        if missing := [text for text in dict.fromkeys(texts) if text not in found]:
            from tqdm import tqdm

            # On the line below the one that shows the whole benchmark's progress.
            style: dict[str, Any] = {"position": 1, "delay": 2, "leave": False, "disable": None}
            with tqdm(desc="Encoding", total=len(missing), unit=" texts", **style) as bar:
                for values in self._encode_with_others(missing):
                    found |= values
                    bar.update(len(values))
        return [found[text] for text in texts]

    def _encode_with_others(self, texts: list[str]) -> Iterator[dict[str, Floats]]:
        """Encode texts, sharing the work with other workers by a lock for each shape of batch."""
        from filelock import FileLock, Timeout

        waiting, encoder = defaultdict(list), self._load()
        for text, (rows, length) in zip(texts, encoder.shapes(texts), strict=True):
            name = f"length-{length}" if rows > 1 else self._key(text)[:1].hex()
            waiting[rows, name].append(text)
        locks = Path(self._store.directory, "locks", self.identity[:4].hex())
        for timeout in (0, -1):  # First pass over what others are encoding, then wait for it.
            for rows, name in list(waiting):
                lock = FileLock(locks / name, timeout=timeout)
                with suppress(Timeout), lock:
                    group = waiting.pop((rows, name))
                    yield (stored := self._read(group))
                    new = [text for text in group if text not in stored]
                    for start in range(0, len(new), rows * BATCHES_AT_ONCE):
                        some = new[start : start + rows * BATCHES_AT_ONCE]
                        yield self._write(some, encoder.encode(some, pooled=self._pooled))

    def _load(self) -> Any:
        """Load the encoder, and mark that in the store.

        `alharness time` then counts the loading also for a run that finds all its texts stored.
        """
        encoder = self._source.load()
        self._store[self.identity] = "loaded"
        return encoder

    def _read(self, texts: Sequence[str]) -> dict[str, Floats]:
        found = {}
        for text in texts:
            with suppress(KeyError, EOFError, pickle.UnpicklingError):  # Absent, or cut short.
                found[text] = self._store[self._key(text)]
        return found

    def _write(self, texts: list[str], values: list[Floats]) -> dict[str, Floats]:
        """Store the values, and return them rounded as stored, so that every run sees the same."""
        rounded = {text: x.astype(np.float16) for text, x in zip(texts, values, strict=True)}
        with self._store.transact(retry=True):
            for text, value in rounded.items():
                self._store[self._key(text)] = value
        return dict(rounded)

    def _key(self, text: str) -> bytes:
        return hashlib.sha256(self.identity + text.encode()).digest()

    @cached_property
    def _store(self) -> Any:
        return alharness.cache.store("encodings", size_limit=self._size_limit)


def _size_limit() -> int:
    setting = os.environ.get("ALHARNESS_ENCODINGS_GB", DEFAULT_GB)
    with suppress(ValueError, OverflowError):
        if float(setting) > 0:
            return int(float(setting) * 1e9)
    raise UsageError(f"ALHARNESS_ENCODINGS_GB must be a number above 0, not {setting!r}.")
