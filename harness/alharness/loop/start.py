"""Has a sampler pick the starting set, before there is a model."""

from collections.abc import Callable
from threading import Timer
from typing import NoReturn

import numpy as np

from alharness.api import Integers
from alharness.errors import AlharnessError, ContractError, UsageError, summarise
from alharness.loop.classifier import Classifier
from alharness.loop.ledger import Ledger, Pool
from alharness.loop.queries import Showing
from alharness.loop.randomness import seeded_like
from alharness.loop.stopwatch import Stopwatch
from alharness.notices import notice
from alharness.registry.choice import Choice

_TRIAL_POOL = 200
_TRIAL_PICKS = 4
_SLOW_TRIAL = 10
"""Seconds. No progress is shown yet, so a sampler that hangs would do so unnamed."""


class _NoModelError(ContractError):
    """The sampler asked for a model before there is one."""


def pick_start(
    first: Choice,
    n: int,
    ledger: Ledger,
    rng: np.random.Generator,
    stopwatch: Stopwatch,
    embedder: Callable[[], Classifier] | None = None,
) -> Integers:
    def refuse(*_: object) -> NoReturn:
        raise _NoModelError(
            f"The {first} cannot pick the starting set: it needs a trained model, and there is "
            "none before the first labels."
        )

    with seeded_like(rng):
        sampler = first.build()
    showing = Showing(ledger, stopwatch, refuse, embedder, refuse)
    return showing.ask(sampler, f"first {first}", n, rng)


def check_can_start(first: Choice, whole: Pool, n: int = _TRIAL_PICKS) -> None:
    """Only a trial shows what a sampler reads. `n` is the size of the real starting set."""
    slow = Timer(_SLOW_TRIAL, notice, [f"The {first} is still in select, on a trial start."])
    try:
        first.fetched()
        slow.start()
        _try_out(first, whole, n)
    except AlharnessError as error:
        raise UsageError(str(error)) from error
    except (Exception, SystemExit) as error:
        raise UsageError(f"The {first} cannot pick the starting set: {summarise(error)}") from error
    finally:
        slow.cancel()


def _try_out(first: Choice, whole: Pool, n: int) -> None:
    part = Pool(whole.ids[:_TRIAL_POOL], whole.texts[:_TRIAL_POOL], whole.classes)
    try:
        pick_start(first, _TRIAL_PICKS, Ledger(part), np.random.default_rng(0), Stopwatch())
    except _NoModelError:
        raise
    except Exception:  # A sound sampler may need more texts or picks than so small a trial has.
        pick_start(first, n, Ledger(whole), np.random.default_rng(0), Stopwatch())
