"""What the commands share that read a folder, and may train its recorded arms again."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from alharness.study.options import Study

if TYPE_CHECKING:
    from alharness.registry.discovery import Registry
    from alharness.results import Results
    from alharness.store.folder import Store
    from alharness.study.plan import Plan
    from alharness.study.rebuild import Rebuilder


@dataclass
class Replaying:
    """The options of such a command. Each thing is imported and loaded when it is first used."""

    study_file: str | None
    trusted: tuple[str, ...]
    given: Any
    """The options that the user typed, which win over the study file's."""

    @cached_property
    def study(self) -> Study:
        """The options for the data only say where a record's are, and so change no grid."""
        given: Any = {k: v for k, v in self.given.items() if k in ("plugin", "jobs", "device")}
        return Study.of(self.study_file, given)

    @cached_property
    def plan(self) -> Plan | None:
        from alharness.study.plan import make_plan

        return make_plan(self.registry, self.study.grids) if self.study_file else None

    @cached_property
    def registry(self) -> Registry:
        from alharness.study.rebuild import registry_for

        return registry_for(self.study.plugins)

    def store(self, folder: str | None) -> Store:
        """The folder that the user has named, or else the study's."""
        from alharness.store.folder import Store

        return Store(self.study.out if folder is None else folder)

    def results(self, folder: str | None) -> Results:
        """The folder's arms, or with a study file only those of the study."""
        from alharness.results import Results
        from alharness.study.selection import select

        return Results(self.store(folder).latest(partial(select, self.plan) if self.plan else None))

    def rebuilder(self) -> Rebuilder:
        from alharness.study.rebuild import Rebuilder

        return Rebuilder(self.registry, self.given, trusted=self.trusted, plan=self.plan)
