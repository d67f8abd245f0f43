"""The options of a study. The command, `alharness.bench` and a study file all take these."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypedDict, cast

from alharness.errors import UsageError, check_name, naming
from alharness.workers.devices import Device
from alharness.workers.machines import Machines


class DataOptions(TypedDict, total=False):
    """Where the data are, and how to read them."""

    dataset: object
    generated: str | Path | None
    text_column: str | Sequence[str] | None
    label_column: str | None
    group_column: str | None


class GridOptions(DataOptions, total=False):
    """The options in which the grids of a study may differ. There is one for each role."""

    first: object
    model: object
    sampler: object
    augmenter: object
    policy: object
    labeller: object
    assistant: object
    protocol: str | Path
    set: Mapping[str, object] | Sequence[Mapping[str, object]] | None
    seeds: int | None
    baselines: bool
    ceiling: bool


class Options(GridOptions, total=False):
    """All the options: those of a grid, and those that hold for a whole study."""

    plugin: str | Path | Iterable[str | Path]
    out: str | Path
    jobs: int | None
    device: Device
    scheduler: str | None


@dataclass(frozen=True)
class Grid:
    """Options whose choices are crossed: each combination of them is an arm."""

    options: GridOptions
    places: Mapping[str, str] = field(default_factory=dict)
    """For each option that a study file gave, where it stands in that file."""

    def chosen(self, option: str, default: str) -> list[tuple[str | None, object]]:
        """Each choice for a role or for `dataset`, with any name that the user gave it."""
        return named_choices(self.options.get(option)) or [(None, default)]

    def naming(self, option: str) -> AbstractContextManager[None]:
        """A context that puts the option's place in the study file before any mistake in it."""
        return naming(self.places[option]) if option in self.places else nullcontext()


@dataclass(frozen=True)
class Study:
    """Grids, with the plugins that they need and the place where their runs are made and stored."""

    grids: Sequence[Grid]
    options: Options

    @classmethod
    def of(cls, file: str | Path | None, given: Options) -> "Study":
        """The study of a file, over which the given options win. Without a file it has one grid."""
        for option in given:
            check_name("option", option, Options.__annotations__)
        given = cast(Options, {key: value for key, value in given.items() if value is not None})
        if file is None:
            return cls([Grid(given)], given)
        from alharness.study.file import read_study

        return read_study(Path(file).expanduser(), given)

    @property
    def plugins(self) -> list[str | Path]:
        return listed_plugins(self.options.get("plugin", ()))

    @property
    def machines(self) -> Machines:
        options = self.options
        return Machines(
            options.get("jobs"), options.get("device", "auto"), options.get("scheduler")
        )

    @property
    def out(self) -> Path:
        return Path(self.options.get("out", "results")).expanduser()


def named_choices(chosen: Any) -> list[tuple[str | None, object]]:
    """Spread one choice, a list or a dictionary into pairs of a name, or None, and a choice."""
    if isinstance(chosen, Mapping):
        return [(str(name), choice) for name, choice in chosen.items()]
    if isinstance(chosen, list | tuple):
        return [(None, choice) for choice in chosen]
    return [] if chosen is None else [(None, chosen)]


def listed_plugins(given: str | Path | Iterable[str | Path]) -> list[str | Path]:
    return [given] if isinstance(given, str | Path) else list(given)


def listed_changes(given: object) -> list[Mapping[str, object]]:
    """Spread the option `set` into dictionaries, each of which gives a protocol of its own."""
    each: Sequence[Any] = given if isinstance(given, list | tuple) else [given or {}]
    if not all(isinstance(changes, Mapping) for changes in each):
        raise UsageError(f"set takes a dictionary such as {{'budget': 256}}, not {given!r}.")
    return list(each) or [{}]
