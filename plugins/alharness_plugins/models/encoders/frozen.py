"""An encoder whose output for a text is computed once, by whichever worker first needs it."""

import hashlib
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

import alharness
from alharness import Floats, UsageError
from alharness_plugins.models.encoders.hugging_face import HuggingFace
from alharness_plugins.models.encoders.tensorflow_hub import (
    TensorFlowHub,
    is_address,
    is_saved_model,
)

Source = HuggingFace | TensorFlowHub

VERSION = 1  # Raise it with any change to what is stored for a text.
DEFAULT_GB = 10


class FrozenEncoder:
    """Gives a text's token vectors in float16, or with `pooled` their mean at unit length."""

    def __init__(
        self, name: str, preprocessor: str | None, *, max_tokens: int, pooled: bool
    ) -> None:
        self._source = _source(name, preprocessor)
        self._max_tokens = max_tokens
        self._pooled = pooled
        self._size_limit = _size_limit()

    def fetch(self) -> None:
        self._source.files()

    def __call__(self, texts: Sequence[str]) -> list[Floats]:
        from filelock import FileLock, Timeout

        keys = {text: hashlib.sha256(self.identity + text.encode()).digest() for text in texts}
        found = {text: self._store.get(key) for text, key in keys.items()}
        # First pass over what others are encoding, then wait for it: so workers share the work.
        for timeout in (0, -1):
            for text in [text for text, value in found.items() if value is None]:
                lock = Path(self._store.directory, "locks", keys[text][:1].hex())
                with suppress(Timeout), FileLock(lock, timeout=timeout):
                    found[text] = self._read_or_encode(text, keys[text])
        return [found[text] for text in texts]

    def _read_or_encode(self, text: str, key: bytes) -> Floats:
        value: Floats | None = self._store.get(key)
        if value is None:
            # A batch of one text, so that rounding cannot depend on who else was in it.
            encode = _load(self._source, self._max_tokens, self.identity)
            states = encode(text.replace("<br />", " "))
            value = (_unit_mean(states) if self._pooled else states).astype(np.float16)
            self._store.set(key, value)
        return value

    @cached_property
    def _store(self) -> Any:
        return alharness.cache.store("encodings", size_limit=self._size_limit)

    @cached_property
    def identity(self) -> bytes:
        """A digest of all that a text's value depends on."""
        digests = [
            _digest(path.resolve(), path.stat().st_ctime_ns) for path in self._source.files()
        ]
        settings = (VERSION, digests, self._max_tokens, self._pooled)
        return hashlib.sha256(repr(settings).encode()).digest()


def _source(name: str, preprocessor: str | None) -> Source:
    name = _expanded(name)
    if is_address(name) or is_saved_model(name):
        alharness.require("tensorflow_hub", "tensorflow_text", extra="hub")
        preprocessor = preprocessor and _expanded(preprocessor)
        if preprocessor and not (is_address(preprocessor) or is_saved_model(preprocessor)):
            raise ValueError(f"preprocessor {preprocessor!r} is not an address or a SavedModel")
        return TensorFlowHub(name, preprocessor)
    if preprocessor:
        raise ValueError("preprocessor is only for an encoder from TensorFlow Hub")
    looks_like_a_path = name.startswith(".") or Path(name).is_absolute() or name.count("/") > 1
    if looks_like_a_path and not Path(name).is_dir():
        raise ValueError(f"the encoder's folder {name!r} does not exist")
    if Path(name).is_dir() and not set(name) & set("./\\"):  # Only a path counts by its content.
        raise ValueError(f"write ./{name} for the folder of that name")
    alharness.require("keras_hub", "huggingface_hub", "safetensors", "tokenizers", extra="albert")
    return HuggingFace(name)


def _expanded(name: str) -> str:
    return os.path.expanduser(name)  # noqa: PTH111  A Path would spoil a web address.


def _size_limit() -> int:
    setting = os.environ.get("ALHARNESS_ENCODINGS_GB", DEFAULT_GB)
    with suppress(ValueError, OverflowError):
        if float(setting) > 0:
            return int(float(setting) * 1e9)
    raise UsageError(f"ALHARNESS_ENCODINGS_GB must be a number above 0, not {setting!r}.")


def _unit_mean(states: Floats) -> Floats:
    total: Floats = states.sum(axis=0)
    return total / (np.linalg.norm(total) or 1)


@lru_cache(maxsize=64)
def _digest(path: Path, changed: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=2)
def _load(source: Source, max_tokens: int, identity: bytes) -> Callable[[str], Floats]:
    """Kept for a worker's later runs, for as long as the files keep their `identity`."""
    return source.load(max_tokens)
