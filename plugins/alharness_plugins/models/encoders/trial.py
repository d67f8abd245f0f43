"""Loads an encoder once on trial, before any run, and remembers the vocabulary of one that passes.

The trial has a process of its own, so that the one which plans the runs never holds PyTorch.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import alharness
from alharness import UsageError
from alharness_plugins.models.encoders.vocabulary import EncoderVocabulary

VERSION = 2  # Raise it with any change to what loading refuses, or to the class that is stored.
STORE_BYTES = 200_000_000
LIBRARIES = ("sentence-transformers", "tokenizers", "transformers")


def vocabulary_of(
    name: str, settings: tuple[object, ...], load_tokenizer: Callable[[], Any]
) -> EncoderVocabulary | None:
    """Return the vocabulary of the encoder `name`, or raise `UsageError` if it does not load.

    `load_tokenizer` loads the whole encoder, depends only on `settings`, and can be pickled.
    """
    key = repr((VERSION, settings, [version(library) for library in LIBRARIES]))
    with _store() as store:
        if key not in store:
            if "torch" in sys.modules:
                _try_out(key, load_tokenizer)
            else:
                _try_out_elsewhere(name, key, load_tokenizer)
        return store[key]


def _try_out(key: str, load_tokenizer: Callable[[], Any]) -> None:
    with _store() as store:
        store[key] = EncoderVocabulary.of(load_tokenizer())


def _try_out_elsewhere(name: str, key: str, load_tokenizer: Callable[[], Any]) -> None:
    trial = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=pickle.dumps((key, load_tokenizer)),
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONIOENCODING": "utf-8"},
        capture_output=True,
        check=False,
    )
    if trial.returncode:
        said = trial.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise UsageError(said or f"Loading {name!r} ended its process. Is there enough memory?")


def _store() -> Any:
    return alharness.cache.store("vocabularies", size_limit=STORE_BYTES)


if __name__ == "__main__":
    try:
        _try_out(*pickle.load(sys.stdin.buffer))
    except (UsageError, MemoryError) as error:
        sys.exit(str(error))
