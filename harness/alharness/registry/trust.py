"""Finds the parameters that a stranger's file may not set: code, files and downloads."""

import os
import re
from collections.abc import Iterator, Mapping

from alharness.registry import parameters
from alharness.registry.discovery import Offer


def first_unsafe(offer: Offer, values: Mapping[str, object]) -> str | None:
    """Return the first parameter whose value could name code, a file or a download, if any."""
    declared = parameters.parameters_of(offer.target)
    downloads = hasattr(offer.target, "fetch")  # To such a plugin, any word may name a model.
    for key in (key for key in values if key in declared):
        texts = list(_texts_in(values[key]))
        if declared[key].is_importable or (texts and downloads) or not all(map(_is_plain, texts)):
            return key
    return None


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts_in(item)


def _is_plain(text: str) -> bool:
    """Return whether a text cannot be a path, an address or a dotted name."""
    is_words = re.fullmatch(r"([\w+=* -]|(?<=\d)\.(?=\d))*", text)
    return bool(is_words) and not os.path.exists(text)  # noqa: PTH110  It takes any text.
