"""A sentence encoder with a linear classifier on top."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_FOLDER = Path(__file__).parent


def predict_proba(texts: Sequence[str]) -> NDArray[Any]:
    """Return a row for each text and a column for each class."""
    encoder, settings, head = _load()
    prompt = settings["prompt"]
    plain = [text.replace("<br />", " ") for text in texts]
    if blank := settings["blank"]:  # The network needs a token where the tokeniser makes none.
        masks = (encoder.preprocess([text], prompt=prompt)["attention_mask"] for text in plain)
        plain = [text if mask.any() else blank for text, mask in zip(plain, masks, strict=True)]
    embeddings = encoder.encode(
        plain, prompt=prompt, normalize_embeddings=True, show_progress_bar=False
    )
    scores = embeddings @ head["coefficients"] + head["intercepts"]
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


@cache
def _load() -> tuple[Any, dict[str, Any], dict[str, NDArray[Any]]]:
    from sentence_transformers import SentenceTransformer

    settings = json.loads((_FOLDER / "settings.json").read_bytes())
    encoder = SentenceTransformer(
        str(_FOLDER / "encoder"), local_files_only=True, truncate_dim=settings["width"]
    )
    with np.load(_FOLDER / "weights.npz") as head:
        return encoder, settings, dict(head)
