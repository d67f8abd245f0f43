"""Tells which picks other hardware could have made, whatever the sampler.

A near-tie is a choice that rounding can change. So the sampler is asked again, with the same random
numbers, while all the numbers that it reads are moved as slightly as rounding moves them. A pick
that it then makes is one that an honest run could hold.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from alharness.api import Examples, Floats, Generate, History, Label, Model, Query, Sampler
from alharness.loop.randomness import seeded_like
from alharness.loop.simulation import Setup
from alharness.registry.choice import Choice

NOISE_LEVELS = (1e-6, 1e-5, 3e-5, 1e-4, 3e-4)
"""How far each number is moved, as a share of its size. Another processor moved up to 7e-5."""
TRIES_PER_LEVEL = 60
CASCADE = 1 / 3
"""Rounding that changes this share of a batch has set off more than a swap of neighbours."""

Ruling = Literal["explained", "volatile", "unexplained"]
"""Whether rounding can explain a recorded batch.

In samplers such as k-means, one flipped near-tie changes many later picks, and the search may miss
the very flip. A batch is volatile if it was not found, but rounding sets off such a cascade.
"""


class _ReadsNetworkError(Exception):
    """The picks depend on a network's output, which other hardware changes far more."""


class NearTies:
    """Remembers what the latest sampler was asked, so that it can be asked again."""

    def __init__(self, *, is_network: bool) -> None:
        self.is_network = is_network
        self.latest: _SamplerCall | None = None

    def watching(self, setup: Setup) -> Setup:
        """Return the same setup, in which every sampler reports here, even a policy's."""

        def watched(choice: Choice) -> Choice:
            wrap = {"sampler": _WatchedSampler, "policy": _WatchedPolicy}.get(choice.kind)
            return replace(choice, build=lambda: wrap(choice.build(), self)) if wrap else choice

        return replace(setup, plugins={role: watched(each) for role, each in setup.plugins.items()})

    def rule_on(self, replayed: Sequence[int], recorded: Sequence[int]) -> Ruling:
        """Look for each recorded pick in the replayed batch, and then under other rounding.

        A pick's place in its batch counts too, since it decides what an augmenter draws for it. It
        must lie between the earliest and the latest place that the sampler gives that text.
        """
        place_of = {text: place for place, text in enumerate(recorded)}
        too_early, too_late = set(recorded), set(recorded)
        most_changed = 0
        others = self.latest.other_batches(self.is_network) if self.latest else ()
        try:
            for batch in chain([replayed], others):
                shifts = {t: place - place_of[t] for place, t in enumerate(batch) if t in place_of}
                too_early -= {text for text, shift in shifts.items() if shift <= 0}
                too_late -= {text for text, shift in shifts.items() if shift >= 0}
                if not too_early and not too_late:
                    return "explained"
                most_changed = max(most_changed, len(set(batch) - set(replayed)))
        except _ReadsNetworkError:
            return "explained"
        changed = len(set(recorded) - set(replayed))
        is_volatile = most_changed >= max(changed, CASCADE * len(recorded))
        return "volatile" if is_volatile else "unexplained"


@dataclass(frozen=True)
class _SamplerCall:
    """A sampler and its query, with the random numbers and state that it had before it answered."""

    sampler: Sampler
    query: Query
    rng: np.random.Generator
    members: list[Model]
    """The models that it had trained for its answer."""

    def other_batches(self, is_network: bool) -> Iterator[list[int]]:
        rng = np.random.default_rng(0)  # Seeded, so that the ruling is the same each time.
        for level in NOISE_LEVELS * TRIES_PER_LEVEL:
            noise = _Noise(level, rng, is_network)
            query = self._query_under(noise)
            with seeded_like(query.rng):
                picks = deepcopy(self.sampler).select(query)
            yield query.pool.ids[np.asarray(picks)].tolist()
            if not noise.is_used:  # It read no numbers, so it would answer the same again.
                return

    def _query_under(self, noise: "_Noise") -> Query:
        query, members = self.query, iter(self.members)
        return replace(
            query,
            pool=noise.on_examples(query.pool),
            labelled=noise.on_examples(query.labelled),
            rng=deepcopy(self.rng),
            train=lambda positions: noise.on_model(next(members, None) or query.train(positions)),
            _model=lambda: noise.on_model(query.model),
        )


@dataclass
class _Noise:
    """Moves numbers at random, as other rounding would."""

    level: float
    rng: np.random.Generator
    is_network: bool
    is_used: bool = False

    def on_examples(self, examples: Examples) -> Examples:
        return Examples(
            examples.ids,
            list(examples.texts),
            probabilities=lambda: self.on_probabilities(examples.probabilities),
            vectors=lambda: self._moved(examples.vectors),
            embeddings=lambda: self.on_output(examples.embeddings),
            suggestions=examples.suggestions,
        )

    def on_model(self, model: Model) -> Any:
        self._refuse_a_network()
        return _NoisyModel(model, self)

    def on_probabilities(self, probabilities: Floats) -> Floats:
        moved = self.on_output(probabilities)
        moved /= moved.sum(axis=1, keepdims=True)
        return moved

    def on_output(self, numbers: Floats) -> Floats:
        self._refuse_a_network()
        return self._moved(numbers)

    def _moved(self, numbers: Floats) -> Floats:
        self.is_used = True
        numbers = np.asarray(numbers)
        factors = 1 + self.level * self.rng.standard_normal(numbers.shape)
        return np.asarray(numbers * factors, np.result_type(numbers, np.float32))

    def _refuse_a_network(self) -> None:
        if self.is_network:
            raise _ReadsNetworkError


@dataclass(frozen=True)
class _NoisyModel:
    model: Any
    noise: _Noise

    def predict_proba(self, texts: Sequence[str]) -> Floats:
        return self.noise.on_probabilities(self.model.predict_proba(texts))

    def __getattr__(self, name: str) -> Any:
        found = getattr(self.model, name)
        return (lambda texts: self.noise.on_output(found(texts))) if name == "embed" else found


class _WatchedSampler:
    def __init__(self, sampler: Sampler, ties: NearTies) -> None:
        self._sampler = sampler
        self._ties = ties

    def select(self, query: Query) -> ArrayLike:
        members: list[Model] = []

        def train(positions: ArrayLike) -> Model:
            members.append(query.train(positions))
            return members[-1]

        with suppress(Exception):  # A sampler that cannot be copied is not asked again.
            sampler, rng = deepcopy((self._sampler, query.rng))
            self._ties.latest = _SamplerCall(sampler, query, rng, members)
        return self._sampler.select(replace(query, train=train))


class _WatchedPolicy:
    def __init__(self, policy: Any, ties: NearTies) -> None:
        self._policy = policy
        self._ties = ties

    def next(self, history: History) -> Label | Generate:
        self._ties.latest = None
        order: Label | Generate = self._policy.next(history)
        if isinstance(order, Label) and order.sampler:
            return replace(order, sampler=_WatchedSampler(order.sampler, self._ties))
        return order

    def __getattr__(self, name: str) -> Any:
        return getattr(self._policy, name)
