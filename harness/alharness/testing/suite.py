"""Runs the conformance checks of each kind of plugin."""

import inspect
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from traceback import extract_tb
from typing import Literal

import cloudpickle

from alharness.errors import AlharnessError, UsageError, check_name, summarise
from alharness.registry.choice import Choice, choose, from_offer
from alharness.registry.discovery import Offer, Registry
from alharness.registry.parameters import REQUIRED, parameters_of
from alharness.roles import Kind
from alharness.study.protocol import load_protocol
from alharness.testing import (
    augmenters,
    datasets,
    expanders,
    metrics,
    models,
    patience,
    policies,
    samplers,
)

Check = Callable[[Choice], None]
"""Raises where the plugin fails. Its docstring says what it expects."""

CHECKS: dict[Kind, Sequence[Check]] = {
    "sampler": samplers.CHECKS,
    "augmenter": augmenters.CHECKS,
    "model": models.CHECKS,
    "policy": policies.CHECKS,
    "dataset": datasets.CHECKS,
}


@dataclass(frozen=True)
class CheckResult:
    plugin: str
    expectation: str
    fault: str | None = None
    gave_up: bool = False

    @property
    def passed(self) -> bool:
        return self.fault is None

    def __str__(self) -> str:
        line = f"{'ok  ' if self.passed else 'FAIL'}  {self.plugin}: {self.expectation}"
        return line if self.passed else f"{line}. {self.fault}"


def check(kind: Kind | Literal["first"], chosen: object) -> Iterator[CheckResult]:
    """Check one plugin, given as `bench` takes it: `"ee:alpha=0.5"`, a class or an object.

    The kind `first` is a sampler that must be able to pick a starting set.
    """
    check_name("kind", kind, [*CHECKS, "first"])
    if kind == "first":
        return _run(choose(Registry(), "sampler", chosen), samplers.START_CHECKS)
    return _check_choice(choose(Registry(), kind, chosen))


def check_plugin(file_or_module: str | Path) -> Iterator[CheckResult]:
    """Check all that a file or module offers, with default parameters."""
    registry = Registry()
    offers = registry.add(str(file_or_module))
    if not offers:
        raise UsageError(f"{file_or_module} offers nothing to check.")
    for offer in offers:
        yield from _check_offer(registry, offer)


def assert_conforms(plugin: object, kind: Kind | Literal["first"] | None = None) -> None:
    """For a test: a file or module or, with `kind`, one plugin must pass every check."""
    results = check(kind, plugin) if kind else check_plugin(str(plugin))
    if failures := [str(result) for result in results if not result.passed]:
        raise AssertionError("\n".join(failures))


def _check_offer(registry: Registry, offer: Offer) -> Iterator[CheckResult]:
    name = f"{offer.kind} {offer.name}"
    yield _attempt(
        name, "no other plugin has its name", lambda: registry.find(offer.kind, offer.name)
    )
    if offer.kind == "protocol":
        yield _attempt(
            name, "its keys are valid", lambda: load_protocol(registry, Path(offer.target))
        )
        return
    if offer.kind == "metric":
        yield _attempt(
            name, "right answers score higher than wrong ones", metrics.rewards_being_right, offer
        )
        return
    if any(parameter.default is REQUIRED for parameter in parameters_of(offer.target).values()):
        call = f"alharness.testing.check({offer.kind!r}, '{offer.name}:...')"
        hint = f"Give every parameter a default, or pass values to {call}."
        yield CheckResult(name, "it can be made with its defaults", hint)
        return
    made = _attempt(
        name, "it can be made with its defaults", lambda: from_offer(registry, offer, {})
    )
    yield made
    if made.passed:
        has_help = inspect.getdoc(offer.target)
        yield CheckResult(name, "it has help", None if has_help else "Give it a docstring.")
        yield from _check_choice(from_offer(registry, offer, {}))


def _check_choice(choice: Choice) -> Iterator[CheckResult]:
    plugin, checks = choice.build(), CHECKS[choice.kind]
    if choice.kind == "augmenter":
        checks = [
            *(checks if hasattr(plugin, "augment") else ()),
            *(expanders.CHECKS if hasattr(plugin, "expand") else ()),
        ]
    yield from _run(choice, checks)


def _run(choice: Choice, checks: Sequence[Check]) -> Iterator[CheckResult]:
    choice.fetched()
    yield _attempt(str(choice), "it can be sent to a worker", lambda: cloudpickle.dumps(choice))
    seconds = patience.SECONDS_FOR_A_MODEL if choice.kind == "model" else None
    for each in checks:
        expectation = str(each.__doc__).rstrip(".")
        expectation = expectation[0].lower() + expectation[1:]
        yield (result := _attempt(str(choice), expectation, each, choice, seconds=seconds))
        if result.gave_up:  # The other checks would only wait as long.
            return


def _attempt(
    plugin: str,
    expectation: str,
    action: Callable[..., object],
    *arguments: object,
    seconds: float | None = None,
) -> CheckResult:
    try:
        with warnings.catch_warnings(), patience.giving_up_after(seconds or patience.SECONDS):
            warnings.simplefilter("error", RuntimeWarning)  # NumPy's word for a NaN or infinity.
            action(*arguments)
    except patience.GaveUp as error:
        return CheckResult(plugin, expectation, f"Gave up: {error}{_place(error)}", gave_up=True)
    except Exception as error:
        return CheckResult(plugin, expectation, summarise(error) + _place(error))
    return CheckResult(plugin, expectation)


def _place(error: BaseException) -> str:
    """The first line of the plugin's own code in the traceback."""
    core = Path(__file__).parents[1]
    frames = [
        f for f in extract_tb(error.__traceback__) if not Path(f.filename).is_relative_to(core)
    ]
    if not frames or isinstance(error, AlharnessError):
        return ""
    return f" ({Path(frames[0].filename).name}, line {frames[0].lineno})"
