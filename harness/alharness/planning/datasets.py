"""Finds the data set that a user chose: a plugin's name, a file, a DataFrame or an object."""

from pathlib import Path

import pandas as pd

from alharness.data.clean import Corpus, clean
from alharness.data.read import from_frame, read
from alharness.errors import UsageError, suggest
from alharness.registry.choice import Choice, choose
from alharness.registry.discovery import Registry


def load_corpus(
    registry: Registry,
    source: object,
    name: str | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
) -> Corpus:
    columns = {"text_column": text_column, "label_column": label_column}
    offered = registry.offers("dataset")
    if isinstance(source, pd.DataFrame):
        return clean(from_frame(source, **columns), name or "dataframe")
    if isinstance(source, Path) or (
        isinstance(source, str) and source.split(":")[0] not in offered
    ):
        path = Path(source).expanduser()
        if not path.exists() and not any(mark in str(source) for mark in ":./\\"):
            raise UsageError(
                f"There is no data set or file {source!r}. {suggest(str(source), offered)}"
            )
        return clean(read(str(source), **columns), name or name_of(str(source)))
    return corpus_of(choose(registry, "dataset", source, name=name))


def corpus_of(choice: Choice) -> Corpus:
    frame = choice.fetched().load()
    if not isinstance(frame, pd.DataFrame):
        raise UsageError(f"The {choice} must return a DataFrame, not a {type(frame).__name__}.")
    return clean(from_frame(frame), choice.component.label)


def name_of(source: str) -> str:
    """What records call a file or `hf:` data set. They hold no path."""
    path = Path(source.removeprefix("hf:")).expanduser()
    if not path.exists():
        return source
    return path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem
