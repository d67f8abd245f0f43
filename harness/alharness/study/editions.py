"""Keeps the runs from before an edit apart from those after it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path

from alharness.records import Arm, Input, digest
from alharness.registry.choice import Choice
from alharness.registry.discovery import Registry
from alharness.registry.fingerprint import file_fingerprint, fingerprint
from alharness.registry.inputs import is_current
from alharness.registry.sources import is_library
from alharness.study.plan import PlannedArm


def in_current_edition(
    planned: PlannedArm, registry: Registry, inputs_of: Callable[[Arm], Iterable[Input]]
) -> PlannedArm:
    """The first edition of this code whose stored runs read nothing that has changed since."""
    choices, own_files = planned.setup.plugins, planned.setup.own_files
    sources = [_core_source(), *(choice.identity.source for choice in choices.values())]
    code = {
        str(role): _code_of(choice, registry)
        for role, choice in choices.items()
        if not _goes_by_its_version(choice)
    }
    for number in count():
        edition = digest([planned.arm.identity, sources, number]) if number or any(sources) else ""
        arm = planned.arm.model_copy(update={"edition": edition, "code": code})
        if all(is_current(used, own_files, registry) for used in set(inputs_of(arm))):
            break
    return replace(planned, arm=arm)


def _goes_by_its_version(choice: Choice) -> bool:
    """Golden runs hold a built-in to its version. Other plugins under development may forget it."""
    component = choice.component
    is_settled = component.distribution == "alharness" or not choice.identity.source
    return is_settled and component.declared_version is not None


def _code_of(choice: Choice, registry: Registry) -> str:
    """The fingerprint of a plugin's code, which is the same whatever its parameters."""
    offers = registry.offers(choice.kind).get(choice.component.name)
    return fingerprint(offers[0].target if offers else type(choice.build()))


@cache
def _core_source() -> str:
    """Of the core's code that decides results, where that is under development too."""
    core = Path(__file__).parents[1]
    files = [
        core / "text.py",
        core / "word_counts.py",
        core / "data" / "split.py",
        *sorted(core.glob("loop/*.py")),
    ]
    return "" if is_library(core) else digest(list(map(file_fingerprint, files)))
