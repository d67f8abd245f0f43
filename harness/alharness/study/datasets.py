"""Finds the data set that a user chose: a plugin's name, a file, a DataFrame or an object."""

import os
from pathlib import Path
from typing import Unpack

import pandas as pd

from alharness.data.corpus import Corpus, clean
from alharness.data.groups import grouped
from alharness.errors import UsageError, suggest
from alharness.readers.group_column import NONE
from alharness.readers.read import Hints, from_frame, read
from alharness.records import DataOrigin
from alharness.registry.choice import Choice, choose
from alharness.registry.discovery import Registry


def load_corpus(
    registry: Registry,
    source: object,
    name: str | None = None,
    *,
    with_groups: bool = True,
    **hints: Unpack[Hints],
) -> Corpus:
    """Read, clean and group the data set that a user chose.

    `with_groups=False` is for replaying a record that was made before data sets had groups.
    """
    if isinstance(source, pd.DataFrame):
        corpus = clean(from_frame(source, **hints), name or "dataframe")
    elif _is_location(registry, source):
        _check_exists(registry, str(source))
        corpus = clean(read(str(source), **hints), name or name_of(str(source)))
    else:
        choice = choose(registry, "dataset", source, name=name)
        return corpus_of(choice, hints.get("positive"), with_groups=with_groups)
    is_named = hints.get("group_column") is not None
    return grouped(corpus, is_column_named=is_named) if with_groups else corpus


def _check_exists(registry: Registry, source: str) -> None:
    """Refuse a bare word that is no file, and suggest the data set whose name it may misspell."""
    if not Path(source).expanduser().exists() and not any(mark in source for mark in ":./\\"):
        hint = suggest(source, registry.offers("dataset"))
        raise UsageError(f"There is no data set or file {source!r}. {hint}")


def origin_of(registry: Registry, source: object, hints: Hints) -> DataOrigin | None:
    """Return how a user's own data were read, which records keep so that a page can give a command.

    Return None for a data set that has a name.
    """
    if not _is_location(registry, source):
        return None if isinstance(source, str) else DataOrigin()
    place = str(source).removeprefix("hf:")
    path, texts = Path(place).expanduser(), hints.get("text_column") or ()
    scheme = str(source).removesuffix(place)
    return DataOrigin(
        file=scheme + (Path(os.path.normpath(path.absolute())).name if path.exists() else place),
        text_columns=(texts,) if isinstance(texts, str) else tuple(texts),
        label_column=hints.get("label_column"),
        group_column=hints.get("group_column"),
    )


def _is_location(registry: Registry, source: object) -> bool:
    """Return whether the source is a file, a folder or an `hf:` data set."""
    is_text = isinstance(source, str) and source.split(":")[0] not in registry.offers("dataset")
    return is_text or isinstance(source, Path)


def corpus_of(choice: Choice, positive: str | None = None, *, with_groups: bool = True) -> Corpus:
    """Load a plugin's data set. It has groups only if the plugin gives it a column `group`."""
    frame = choice.fetched().load()
    if not isinstance(frame, pd.DataFrame):
        raise UsageError(f"The {choice} must return a DataFrame, not a {type(frame).__name__}.")
    rows = from_frame(frame, positive=positive, group_column="group" if "group" in frame else NONE)
    corpus = clean(rows, choice.component.label)
    return grouped(corpus) if with_groups and corpus.group_column else corpus


def name_of(source: str) -> str:
    """Return the name that records give a file or an `hf:` data set, which holds no path."""
    path = Path(source.removeprefix("hf:")).expanduser()
    if not path.exists():
        return source
    return path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem
