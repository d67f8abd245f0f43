"""Has a sampler pick the starting set, before there is a model."""

from collections.abc import Callable
from typing import NoReturn

import numpy as np

from alharness.api import Integers
from alharness.errors import AlharnessError, ContractError, UsageError, summarise
from alharness.loop.classifier import Classifier
from alharness.loop.ledger import Ledger, Pool
from alharness.loop.queries import Showing
from alharness.loop.randomness import seeded_like
from alharness.loop.stopwatch import Stopwatch
from alharness.registry.choice import Choice

_TRIAL_POOL = 200
_TRIAL_PICKS = 4


def pick_start(
    first: Choice,
    n: int,
    ledger: Ledger,
    rng: np.random.Generator,
    stopwatch: Stopwatch,
    embedder: Callable[[], Classifier] | None = None,
) -> Integers:
    def refuse(*_: object) -> NoReturn:
        raise ContractError(
            f"The {first} cannot pick the starting set: it needs a trained model, and there is "
            "none before the first labels."
        )

    with seeded_like(rng):
        sampler = first.build()
    showing = Showing(ledger, stopwatch, refuse, embedder, refuse)
    return showing.ask(sampler, f"first {first}", n, rng)


def check_can_start(first: Choice, whole: Pool) -> None:
    """Only a trial shows what a sampler reads."""
    pool = Pool(whole.ids[:_TRIAL_POOL], whole.texts[:_TRIAL_POOL], whole.classes)
    try:
        first.fetched()
        pick_start(first, _TRIAL_PICKS, Ledger(pool), np.random.default_rng(0), Stopwatch())
    except AlharnessError as error:
        raise UsageError(str(error)) from error
    except Exception as error:
        raise UsageError(f"The {first} cannot pick the starting set: {summarise(error)}") from error
