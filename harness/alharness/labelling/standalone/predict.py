"""Classifies texts. README.md, beside this file, describes the model.

As a command, it reads a text from each line, and prints its class, a tab and the confidence.
"""

import argparse
import json
import sys
from collections.abc import Iterable
from functools import cache
from importlib.machinery import SourceFileLoader
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

_FOLDER = Path(__file__).resolve().parent
_AT_ONCE = 2000


def predict(texts: Iterable[str]) -> list[str]:
    """Return the likeliest class of each text."""
    return [classes()[label] for label in predict_proba(texts).argmax(axis=1)]


def predict_proba(texts: Iterable[str]) -> NDArray[np.float64]:
    """Return a row for each text, and a column for each of `classes()`."""
    if isinstance(texts, str) or getattr(texts, "ndim", 1) != 1:
        raise TypeError("Give a list or one column of texts, as in predict([text]).")
    parts, tidied = [np.zeros((0, len(classes())))], map(_tidy, texts)
    while some := list(islice(tidied, _AT_ONCE)):
        parts.append(np.asarray(_model().predict_proba(some)))
    raw = np.concatenate(parts)
    calibrated = (raw / raw.max(axis=1, keepdims=True)) ** _settings()["calibration_power"]
    return calibrated / calibrated.sum(axis=1, keepdims=True)


def classes() -> list[str]:
    """Return the names of the classes."""
    return list(_settings()["classes"])


def _tidy(text: object) -> str:
    if not isinstance(text, str):
        raise TypeError(f"Every text must be a string, but one is {text!r:.60}.")
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


@cache
def _settings() -> dict[str, Any]:
    return json.loads((_FOLDER / "predict.json").read_bytes())


@cache
def _model() -> ModuleType:
    """Load model.py by its path, so that it is never mixed up with another module of that name."""
    model = ModuleType(f"model in {_FOLDER}")
    model.__file__ = str(_FOLDER / "model.py")
    sys.modules[model.__name__] = model
    SourceFileLoader(model.__name__, model.__file__).exec_module(model)
    return model


def main() -> None:
    """Print a line for each line of the file, or of the standard input."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", help="in UTF-8 (default: the standard input)")
    file, names = parser.parse_args().file, classes()
    try:
        with open(file or sys.stdin.fileno(), encoding="utf-8-sig") as lines:  # noqa: PTH123
            while some := list(islice(lines, _AT_ONCE)):
                rows = (f"{names[row.argmax()]}\t{row.max():.4f}\n" for row in predict_proba(some))
                sys.stdout.buffer.write("".join(rows).encode())
    except UnicodeDecodeError:
        parser.error(f"{file or 'the input'} is not in UTF-8")
    except OSError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
