"""Finds the data set that a user chose: a plugin's name, a file, a DataFrame or an object."""

import os
from pathlib import Path
from typing import Unpack

import pandas as pd

from alharness.data.clean import Corpus, clean
from alharness.data.read import Hints, from_frame, read
from alharness.errors import UsageError, suggest
from alharness.records import DataOrigin
from alharness.registry.choice import Choice, choose
from alharness.registry.discovery import Registry


def load_corpus(
    registry: Registry, source: object, name: str | None = None, **hints: Unpack[Hints]
) -> Corpus:
    return clean(*load_frame(registry, source, name, **hints))


def load_frame(
    registry: Registry, source: object, name: str | None = None, **hints: Unpack[Hints]
) -> tuple[pd.DataFrame, str]:
    """Each row's text, label and part, and the data set's name."""
    if isinstance(source, pd.DataFrame):
        return from_frame(source, **hints), name or "dataframe"
    if _is_location(registry, source):
        offered = registry.offers("dataset")
        path = Path(str(source)).expanduser()
        if not path.exists() and not any(mark in str(source) for mark in ":./\\"):
            raise UsageError(
                f"There is no data set or file {source!r}. {suggest(str(source), offered)}"
            )
        return read(str(source), **hints), name or name_of(str(source))
    choice = choose(registry, "dataset", source, name=name)
    return _frame_of(choice, hints.get("positive")), choice.component.label


def origin_of(registry: Registry, source: object, hints: Hints) -> DataOrigin | None:
    """What records need to say of a user's own data, so that a page can give its command."""
    if not _is_location(registry, source):
        return None if isinstance(source, str) else DataOrigin()
    place = str(source).removeprefix("hf:")
    path, texts = Path(place).expanduser(), hints.get("text_column") or ()
    scheme = str(source).removesuffix(place)
    return DataOrigin(
        file=scheme + (Path(os.path.normpath(path.absolute())).name if path.exists() else place),
        text_columns=(texts,) if isinstance(texts, str) else tuple(texts),
        label_column=hints.get("label_column"),
    )


def _is_location(registry: Registry, source: object) -> bool:
    """Whether it names a file, a folder or an `hf:` data set."""
    is_text = isinstance(source, str) and source.split(":")[0] not in registry.offers("dataset")
    return is_text or isinstance(source, Path)


def corpus_of(choice: Choice, positive: str | None = None) -> Corpus:
    return clean(_frame_of(choice, positive), choice.component.label)


def _frame_of(choice: Choice, positive: str | None) -> pd.DataFrame:
    frame = choice.fetched().load()
    if not isinstance(frame, pd.DataFrame):
        raise UsageError(f"The {choice} must return a DataFrame, not a {type(frame).__name__}.")
    return from_frame(frame, positive=positive)


def name_of(source: str) -> str:
    """What records call a file or `hf:` data set. They hold no path."""
    path = Path(source.removeprefix("hf:")).expanduser()
    if not path.exists():
        return source
    return path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem
