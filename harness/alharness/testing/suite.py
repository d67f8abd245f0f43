"""Runs the conformance checks of each kind of plugin."""

import inspect
import signal
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from traceback import extract_tb
from typing import Literal

import cloudpickle
import numpy as np

from alharness.errors import AlharnessError, UsageError, check_name, summarise
from alharness.loop.contract import checked_score
from alharness.registry.choice import Choice, choose, from_offer
from alharness.registry.discovery import Offer, Registry
from alharness.registry.parameters import REQUIRED, parameters_of
from alharness.roles import Kind
from alharness.study.protocol import load_protocol
from alharness.testing import augmenters, datasets, labellers, models, policies, samplers
from alharness.testing.examples import expect

SECONDS = 60.0
SECONDS_FOR_A_MODEL = 600.0
"""How long one check may take before it fails."""

Check = Callable[[Choice], None]
"""Raises where the plugin fails. Its docstring says what it expects."""

CHECKS: dict[Kind, Sequence[Check]] = {
    "sampler": samplers.CHECKS,
    "augmenter": augmenters.CHECKS,
    "model": models.CHECKS,
    "policy": policies.CHECKS,
    "labeller": labellers.CHECKS,
    "dataset": datasets.CHECKS,
}


@dataclass(frozen=True)
class CheckResult:
    """The outcome of one check of one plugin. `fault` says what went wrong, if anything did."""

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
        return _run_checks(choose(Registry(), "sampler", chosen), samplers.START_CHECKS)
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
    """Raise `AssertionError` unless a file or module, or with `kind` one plugin, passes."""
    results = check(kind, plugin) if kind else check_plugin(str(plugin))
    if failures := [str(result) for result in results if not result.passed]:
        raise AssertionError("\n".join(failures))


def _check_offer(registry: Registry, offer: Offer) -> Iterator[CheckResult]:
    name = f"{offer.kind} {offer.name}"
    yield _run_check(
        name, "no other plugin has its name", lambda: registry.find(offer.kind, offer.name)
    )
    if offer.kind == "protocol":
        yield _run_check(
            name, "its keys are valid", lambda: load_protocol(registry, Path(offer.target))
        )
        return
    if offer.kind == "metric":
        yield _run_check(
            name, "right answers score higher than wrong ones", _rewards_being_right, offer
        )
        return
    if any(parameter.default is REQUIRED for parameter in parameters_of(offer.target).values()):
        call = f"alharness.testing.check({offer.kind!r}, '{offer.name}:...')"
        hint = f"Give every parameter a default, or pass values to {call}."
        yield CheckResult(name, "it can be made with its defaults", hint)
        return
    made = _run_check(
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
            *(augmenters.EXPAND_CHECKS if hasattr(plugin, "expand") else ()),
        ]
    yield from _run_checks(choice, checks)


def _run_checks(choice: Choice, checks: Sequence[Check]) -> Iterator[CheckResult]:
    choice.fetched()
    yield _run_check(str(choice), "it can be sent to a worker", lambda: cloudpickle.dumps(choice))
    seconds = SECONDS_FOR_A_MODEL if choice.kind == "model" else None
    for each in checks:
        expectation = str(each.__doc__).rstrip(".")
        expectation = expectation[0].lower() + expectation[1:]
        yield (result := _run_check(str(choice), expectation, each, choice, seconds=seconds))
        if result.gave_up:  # The other checks would only wait as long.
            return


def _run_check(
    plugin: str,
    expectation: str,
    action: Callable[..., object],
    *arguments: object,
    seconds: float | None = None,
) -> CheckResult:
    """Call `action` within a time limit, and turn what it raises into a failed result."""
    try:
        with warnings.catch_warnings(), _time_limit(seconds or SECONDS):
            warnings.simplefilter("error", RuntimeWarning)  # NumPy's word for a NaN or infinity.
            action(*arguments)
    except _TimeUp as error:
        return CheckResult(
            plugin, expectation, f"Gave up: {error}{_line_in_plugin(error)}", gave_up=True
        )
    except Exception as error:
        return CheckResult(plugin, expectation, summarise(error) + _line_in_plugin(error))
    return CheckResult(plugin, expectation)


def _line_in_plugin(error: BaseException) -> str:
    """Name the first line of the plugin's own code in the error's traceback."""
    core = Path(__file__).parents[1]
    frames = [
        f for f in extract_tb(error.__traceback__) if not Path(f.filename).is_relative_to(core)
    ]
    if not frames or isinstance(error, AlharnessError):
        return ""
    return f" ({Path(frames[0].filename).name}, line {frames[0].lineno})"


def _rewards_being_right(offer: Offer) -> None:
    truth = np.arange(20) % 2
    right = np.eye(2)[truth] * 0.9 + 0.05
    good, bad = (
        checked_score(offer.name, offer.target(truth, rows)) for rows in (right, 1 - right)
    )
    expect(good > bad, f"Right answers scored {good:g}, and wrong ones {bad:g}.")


class _TimeUp(BaseException):
    """Interrupts a check. It is not an `Exception`, which the plugin's own code might catch."""


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Interrupt the block when its time is up. That works only in the main thread, on Unix."""
    if (
        not hasattr(signal, "setitimer")
        or threading.current_thread() is not threading.main_thread()
    ):
        yield
        return

    def give_up(*_: object) -> None:
        raise _TimeUp(f"it had not returned after {seconds:g} s")

    before = signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
