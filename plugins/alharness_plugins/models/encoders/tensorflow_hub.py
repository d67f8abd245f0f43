"""Encoders in TensorFlow Hub's SavedModel format."""

import hashlib
import os
import shutil
import tarfile
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import alharness
from alharness import Floats, UsageError
from alharness_plugins.models.encoders.checkpoint import digest_of


class TensorFlowHub:
    """An encoder and its preprocessor, if any, each named by a handle: an address or a folder."""

    def __init__(self, handle: str, preprocessor: str | None, max_tokens: int | None) -> None:
        alharness.require("tensorflow_hub", "tensorflow_text", extra="hub")
        if preprocessor and not is_handle(preprocessor):
            raise ValueError(f"preprocessor {preprocessor!r} is not an address or a SavedModel")
        self._handles = (handle, preprocessor) if preprocessor else (handle,)
        self._max_tokens = max_tokens

    @cached_property
    def digest(self) -> str:
        """Return a digest of the files, after downloading them if need be."""
        return digest_of(path for handle in self._handles for path in _files(_folder(handle)))

    def fetch(self) -> None:
        for handle in self._handles:
            _folder(handle)

    def identity(self) -> tuple[object, ...]:
        """Return all that the vectors of a text depend on."""
        return self.digest, self._max_tokens, self.card()

    def card(self) -> str | None:
        """The name of the GPU that runs the encoder, if one does."""
        config = _tensorflow().config
        cards = config.list_physical_devices("GPU")
        if not cards:
            return None
        return config.experimental.get_device_details(cards[0]).get("device_name", "GPU")

    def missing_gpu(self) -> str | None:
        if self.card():
            return None
        return (
            "TensorFlow finds no GPU. It needs tensorflow[and-cuda], in an environment without "
            "PyTorch or JAX for a GPU, whose CUDA libraries that would overwrite."
        )

    def load(self) -> "SavedModel":
        return _load(self._handles, self._max_tokens, self.digest)


class SavedModel:
    """A loaded TensorFlow Hub encoder."""

    def __init__(self, handles: tuple[str, ...], max_tokens: int | None) -> None:
        _tensorflow()
        import tensorflow_hub as hub
        import tensorflow_text  # noqa: F401  Registers the operations that tokenisers use.

        self._name = handles[0]
        self._model, *self._preprocessors = (hub.load(str(_folder(each))) for each in handles)
        self._max_tokens = max_tokens

    def shapes(self, texts: Sequence[str]) -> list[tuple[int, int]]:
        """Give each text a batch of its own, so that its rounding cannot depend on others."""
        return [(1, 0)] * len(texts)

    def encode(self, texts: Sequence[str], *, pooled: bool) -> list[Floats]:
        """Return each text's token vectors or, with `pooled`, their mean at unit length."""
        states = [self._states(text.replace("<br />", " "))[: self._max_tokens] for text in texts]
        if not pooled:
            return states
        totals = [vectors.sum(axis=0) for vectors in states]
        return [total / (np.linalg.norm(total) or 1) for total in totals]

    def _states(self, text: str) -> Floats:
        batch = _tensorflow().constant([text])
        if self._preprocessors:
            inputs = self._preprocessors[0](batch)
            states = np.asarray(self._model(inputs)["sequence_output"])
            return states[np.asarray(inputs["input_mask"]) > 0]
        try:
            return np.atleast_2d(np.asarray(self._model(batch))[0])
        except (TypeError, ValueError) as error:
            raise UsageError(
                f"The encoder {self._name!r} does not take plain text. "
                "Set preprocessor= to the handle of its preprocessing model."
            ) from error


@lru_cache(maxsize=2)
def _load(handles: tuple[str, ...], max_tokens: int | None, digest: str) -> SavedModel:
    """Load a model, and keep it for a worker's later runs while its files keep their `digest`."""
    return SavedModel(handles, max_tokens)


def _tensorflow() -> Any:
    import alharness_plugins.models.networks.backend  # noqa: F401  A quiet start.

    # isort: split
    import tensorflow

    return tensorflow


def is_handle(name: str) -> bool:
    return _is_address(name) or _is_saved_model(_folder(name))


def _is_address(handle: str) -> bool:
    return handle.startswith(("https://", "http://"))


def _is_saved_model(folder: Path) -> bool:
    return (folder / "saved_model.pb").is_file()


def _files(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.rglob("*")) if path.is_file()]


def _folder(handle: str) -> Path:
    if not _is_address(handle):
        return Path(os.path.expanduser(handle))  # noqa: PTH111  Path's fails on an unknown ~name.
    name = hashlib.sha256(handle.encode()).hexdigest()[:16]
    folder = alharness.cache.directory() / "tensorflow-hub" / name
    if not _is_saved_model(folder):
        _download(handle, folder)
    return folder


def _download(handle: str, folder: Path) -> None:
    """Fetch the archive, which `hub.load` would do into a temporary folder, inside TensorFlow."""
    import pooch
    from filelock import FileLock

    download = pooch.HTTPDownloader(progressbar=True, params={"tf-hub-format": "compressed"})
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")), TemporaryDirectory(dir=folder.parent) as scratch:
        if _is_saved_model(folder):
            return
        archive, unpacked = Path(scratch, "archive"), Path(scratch, "model")
        try:
            download(handle, str(archive), None)
            with tarfile.open(archive) as members:
                members.extractall(unpacked, filter="data")
        except (OSError, EOFError, tarfile.TarError) as error:
            raise UsageError(
                f"Cannot download a model from {handle}. Check the address and the connection, "
                "or give the folder of an unpacked SavedModel."
            ) from error
        if not _is_saved_model(unpacked):
            raise UsageError(f"The archive at {handle} holds no saved_model.pb.")
        shutil.rmtree(folder, ignore_errors=True)
        unpacked.rename(folder)
