"""Encoders in TensorFlow Hub's SavedModel format."""

import hashlib
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import alharness
from alharness import Floats, UsageError


@dataclass(frozen=True)
class TensorFlowHub:
    """A handle, which is a web address or a folder, and that of its preprocessor if it has one."""

    handle: str
    preprocessor: str | None

    def files(self) -> list[Path]:
        """What the output depends on, downloaded if need be."""
        folders = [_folder(handle) for handle in (self.handle, self.preprocessor) if handle]
        return [path for folder in folders for path in sorted(folder.rglob("*")) if path.is_file()]

    def load(self, max_tokens: int) -> Callable[[str], Floats]:
        """A function from a text to a vector per token."""
        import alharness_plugins.models.networks.backend  # noqa: F401  A quiet start.

        # isort: split
        import tensorflow as tf
        import tensorflow_hub as hub
        import tensorflow_text  # noqa: F401  Registers the operations that tokenisers use.

        model = hub.load(str(_folder(self.handle)))
        preprocess: Any = hub.load(str(_folder(self.preprocessor))) if self.preprocessor else None

        def encode_text(text: str) -> Floats:
            try:
                output = model(tf.constant([text]))
            except (TypeError, ValueError) as error:
                raise UsageError(
                    f"The encoder {self.handle!r} does not take plain text. "
                    "Set preprocessor= to the handle of its preprocessing model."
                ) from error
            return np.atleast_2d(np.asarray(output)[0])[:max_tokens]

        def encode_tokens(text: str) -> Floats:
            inputs = preprocess(tf.constant([text]))
            states = np.asarray(model(inputs)["sequence_output"])
            real: Floats = states[np.asarray(inputs["input_mask"]) > 0]
            return real[:max_tokens]

        return encode_tokens if self.preprocessor else encode_text


def is_address(handle: str) -> bool:
    return handle.startswith(("https://", "http://"))


def is_saved_model(handle: str) -> bool:
    return Path(handle, "saved_model.pb").is_file()


def _folder(handle: str) -> Path:
    if not is_address(handle):
        return Path(handle)
    name = hashlib.sha256(handle.encode()).hexdigest()[:16]
    folder = alharness.cache.directory() / "tensorflow-hub" / name
    if not folder.exists():
        _download(handle, folder)
    return folder


def _download(handle: str, folder: Path) -> None:
    """Fetch the archive, which `hub.load` would do into a temporary folder, inside TensorFlow."""
    import pooch
    from filelock import FileLock

    download = pooch.HTTPDownloader(progressbar=True, params={"tf-hub-format": "compressed"})
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")), TemporaryDirectory(dir=folder.parent) as scratch:
        if folder.exists():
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
        if not is_saved_model(str(unpacked)):
            raise UsageError(f"The archive at {handle} holds no saved_model.pb.")
        unpacked.rename(folder)
