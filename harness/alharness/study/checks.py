"""Finds the plugins that would fail on a study's protocol or data, before any run is made."""

from collections.abc import Mapping, Sequence
from itertools import product
from threading import Timer

import numpy as np

from alharness.errors import AlharnessError, UsageError, summarise
from alharness.loop.ledger import Ledger, Pool
from alharness.loop.queries import NoModelError, pick_start
from alharness.loop.stopwatch import Stopwatch
from alharness.notices import notice
from alharness.registry.choice import Choice
from alharness.roles import ROLES, Role, is_absent
from alharness.study.options import Grid
from alharness.study.protocol import Protocol

_TRIAL_POOL = 200
_TRIAL_PICKS = 4
_SLOW_TRIAL = 10
"""After this many seconds, the user is told which sampler is slow."""


def check_needs(policy: Choice, protocol: Protocol, *, has_generated: bool) -> None:
    """Refuse a policy whose `needs` the protocol or the options do not meet."""
    needs = getattr(policy.build(), "needs", ())
    if "positive" in needs and not protocol.is_one_against_rest:
        raise UsageError(f"The {policy} needs a protocol with a positive class, such as skewed.")
    if "generated" in needs and not has_generated:
        raise UsageError(f"The {policy} buys written examples: name their file with --generated.")


def check_weights(models: Sequence[Choice], augmenters: Sequence[Choice]) -> None:
    """Refuse an augmenter with `expand` for a model that would count its examples in full."""
    for model, augmenter in product(models, augmenters):
        if model.component.ignores_weights and hasattr(augmenter.build(), "expand"):
            raise UsageError(
                f"The {augmenter} gives its examples a share of the weight, but the {model} "
                "ignores weights. Choose a model whose fit uses them."
            )


def needs_assistant(choice: Choice) -> bool:
    return choice.kind == "sampler" and "assistant" in getattr(choice.build(), "needs", ())


def check_labellers(by_role: Mapping[Role, Sequence[Choice]], grid: Grid) -> None:
    """Refuse the labellers and assistants of a grid that cannot give a fair comparison."""
    assistants = [c for c in by_role["assistant"] if not is_absent("assistant", c.component.label)]
    with grid.naming("labeller"):
        if any(
            choice.component.name == ROLES["assistant"].default for choice in by_role["labeller"]
        ):
            raise UsageError("The labeller none labels nothing, and serves only as --assistant.")
    with grid.naming("assistant"):
        if any(choice.component.name == ROLES["labeller"].default for choice in assistants):
            raise UsageError(
                "The assistant cannot be truth, which would give every label away. To see what "
                "all the labels would give, use --ceiling."
            )
        for model in by_role["model"]:
            if assistants and model.component.ignores_weights:
                raise UsageError(
                    f"An assistant's labels are weighed by their quality, but the {model} ignores "
                    "weights. Choose a model whose fit uses them."
                )
    for role in ("first", "sampler"):
        with grid.naming(role):
            for sampler in filter(needs_assistant, by_role[role]):
                if not assistants:
                    raise UsageError(f"The {sampler} needs an assistant: add --assistant.")


def check_classes(augmenter: Choice, classes: Sequence[str]) -> None:
    """Let an augmenter refuse these classes now, and not once labels have been bought."""
    if check := getattr(augmenter.build(), "check_classes", None):
        check(classes)


def check_can_start(first: Choice, whole: Pool, n: int = _TRIAL_PICKS) -> None:
    """Refuse a sampler that cannot pick a starting set of `n` texts, which only a trial shows."""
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
    except NoModelError:
        raise
    except Exception:  # A sound sampler may need more texts or picks than so small a trial has.
        pick_start(first, n, Ledger(whole), np.random.default_rng(0), Stopwatch())
