"""Writes the files with which a fitted model runs where alharness is not installed."""

from __future__ import annotations

import json
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from alharness import Floats, Integers

if TYPE_CHECKING:
    from alharness_plugins.models.encoders.loading import Static
    from alharness_plugins.models.encoders.transformer import Transformer
    from alharness_plugins.models.tfidf_rows import HashedRows


class Softmax(NamedTuple):
    """A linear classifier with a column for every class."""

    coefficients: Floats
    intercepts: Floats

    @classmethod
    def of(
        cls, coefficients: Floats, intercepts: Floats, present: Integers, n_classes: int
    ) -> Self:
        """Add columns for the classes that are not `present`, which get a probability of 0."""
        whole = cls(np.zeros((len(coefficients), n_classes), "f4"), np.full(n_classes, -np.inf))
        whole.coefficients[:, present], whole.intercepts[present] = coefficients, intercepts
        return whole


def export_words(folder: Path, rows: HashedRows, head: Softmax) -> str:
    """Write a classifier of TF-IDF rows, and return what its files reveal."""
    _write_code(folder, "tfidf.py", ["numpy", "regex"])
    # A word that no training text has counts only toward a row's length. All those share place 0.
    has_weight = head.coefficients.any(axis=1)
    np.savez(
        folder / "weights.npz",
        hashes=rows.hashes,
        idf=rows.idf,
        places=np.where(has_weight, has_weight.cumsum(), 0).astype(np.int32),
        coefficients=np.pad(head.coefficients[has_weight], ((1, 0), (0, 0))),
        intercepts=head.intercepts,
    )
    return (
        "The folder holds no text, no readable word, and nothing about the order of words. It has "
        f"a hash of each of the file's {len(rows.hashes):,} different words, and how rare each is. "
        f"The {has_weight.sum():,} that the model was trained on have a weight for each class. The "
        "others are needed because a text's weights are scaled by all of its known words. Whoever "
        "has the folder can test whether the file has a word that they guess, and can try every "
        "name or short number, such as a telephone number. Rare words with like weights probably "
        "come from one text."
    )


def export_encoder(folder: Path, encoder: Transformer | Static, head: Softmax) -> None:
    """Write an encoder in sentence-transformers' format, and the classifier of its embeddings."""
    libraries = [f"{name}>={version(name)}" for name in ("sentence-transformers", "transformers")]
    _write_code(folder, "encoder.py", ["numpy", *libraries])
    settings = encoder.save(folder / "encoder") | {"width": len(head.coefficients)}
    (folder / "settings.json").write_text(json.dumps(settings, indent=2))
    np.savez(folder / "weights.npz", coefficients=head.coefficients, intercepts=head.intercepts)


def _write_code(folder: Path, name: str, requirements: list[str]) -> None:
    code = files("alharness_plugins.models.standalone") / name
    (folder / "model.py").write_bytes(code.read_bytes())
    (folder / "requirements.txt").write_text("\n".join([*requirements, ""]))
