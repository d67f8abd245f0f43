"""Finds the data that a record was made on, by its name or among the files that the user names."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from alharness.data.corpus import Corpus
from alharness.errors import MissingError, UsageError
from alharness.readers.group_column import NONE
from alharness.records import Arm, DataOrigin, DataSummary
from alharness.registry import parameters
from alharness.registry.choice import from_offer
from alharness.registry.discovery import Registry
from alharness.registry.trust import first_unsafe
from alharness.study.datasets import corpus_of, load_corpus, name_of
from alharness.study.options import DataOptions, named_choices
from alharness.study.prepared import PreparedData, prepare_data
from alharness.study.protocol import recorded_protocol


class _Reading(NamedTuple):
    text_column: tuple[str, ...]
    label_column: str | None
    positive: str | None = None
    group_column: str = NONE
    with_groups: bool = False


class RecordedData:
    """Prepares the data of recorded arms again, each data set once."""

    def __init__(self, registry: Registry, given: DataOptions) -> None:
        self._registry = registry
        self._sources = [source for _, source in named_choices(given.get("dataset"))]
        self._generated = str(given["generated"]) if given.get("generated") else None
        columns = given.get("text_column") or ()
        texts = (columns,) if isinstance(columns, str) else tuple(columns)
        self._given = _Reading(texts, given.get("label_column"))
        self._loaded: dict[tuple[object, _Reading], Corpus] = {}
        self._found: dict[tuple[DataSummary, _Reading], list[Corpus] | MissingError] = {}
        self._prepared: dict[tuple[str, ...], PreparedData] = {}
        self._unread: UsageError | None = None
        """Why a file could not be read as the user said. A record may know its columns."""
        for source in self._sources:
            try:
                self._load(source, self._given)
            except UsageError as error:
                if _names_nothing(source):
                    raise
                self._unread = error

    def prepared(self, arm: Arm) -> PreparedData:
        """The splits and spending that the arm had. Raises `MissingError` if they are not here."""
        key = arm.dataset.name, arm.dataset.fingerprint, arm.protocol.fingerprint
        if key not in self._prepared:
            self._prepared[key] = self._find_prepared(arm)
        return self._prepared[key]

    def _find_prepared(self, arm: Arm) -> PreparedData:
        protocol, data = recorded_protocol(arm.protocol), arm.dataset
        is_here = False
        for corpus in self._candidates(data, protocol.positive):
            is_here = True
            for generated in {None, self._generated}:
                with suppress(UsageError):  # Another data set may well not suit this protocol.
                    prepared = prepare_data(protocol, corpus, generated)
                    if prepared.data.fingerprint == data.fingerprint:
                        return prepared
        if protocol.prices.generate and not self._generated and is_here:
            raise MissingError("its data differs: name the written examples with --generated")
        if self._unread and not is_here:
            raise MissingError(str(self._unread).removesuffix("."))
        state = "is not the data that it ran on" if is_here else "is not here"
        raise MissingError(f"the data set {data.name} {state} (name its file with --dataset)")

    def _candidates(self, data: DataSummary, positive: str | None) -> Iterator[Corpus]:
        """A file is read as the user says, and then by the columns that the run was given."""
        origin = data.origin or DataOrigin()
        given = self._given._replace(positive=positive)
        if data.grouping:
            given = given._replace(group_column=data.grouping.column or NONE, with_groups=True)
        recorded = given._replace(text_column=origin.text_columns, label_column=origin.label_column)
        is_mistyped = self._unread and (given.text_column or given.label_column)
        for reading in dict.fromkeys((given, given if is_mistyped else recorded)):
            yield from self._readable(self._sources, reading)
            yield from self._called(data, reading)

    def _called(self, data: DataSummary, reading: _Reading) -> list[Corpus]:
        if (data, reading) not in self._found:
            try:
                self._found[data, reading] = self._look_up(data, reading)
            except UsageError as error:
                self._found[data, reading] = MissingError(str(error).removesuffix("."))
        if isinstance(found := self._found[data, reading], MissingError):
            raise found
        return found

    def _look_up(self, data: DataSummary, reading: _Reading) -> list[Corpus]:
        """The offered data set of that name, or else the files of that name in this folder."""
        is_a_file = bool(data.origin and data.origin.file)
        if not is_a_file and data.name.partition(":")[0] in self._registry.offers("dataset"):
            name, values = parameters.parse(data.name)
            offer = self._registry.find("dataset", name)
            if first_unsafe(offer, values):
                return []
            choice = from_offer(self._registry, offer, values)
            return [corpus_of(choice, reading.positive, with_groups=reading.with_groups)]
        paths = [path for path in sorted(Path().iterdir()) if name_of(str(path)) == data.name]
        return self._readable(paths, reading)

    def _readable(self, sources: Sequence[object], reading: _Reading) -> list[Corpus]:
        found = []
        for source in sources:
            with suppress(UsageError):
                found.append(self._load(source, reading))
        return found

    def _load(self, source: object, reading: _Reading) -> Corpus:
        key = source if isinstance(source, Hashable) else id(source), reading
        if key not in self._loaded:
            self._loaded[key] = load_corpus(self._registry, source, **reading._asdict())
        return self._loaded[key]


def _names_nothing(source: object) -> bool:
    is_path = isinstance(source, str | Path) and not str(source).startswith("hf:")
    return is_path and not Path(str(source)).expanduser().exists()
