"""Every random choice of a run follows from its seed, its stage and its round."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    """Each use of random numbers has a stream of its own, so that none disturbs another."""

    START = 0
    SAMPLER = 1
    AUGMENTER = 2
    MODEL = 3
    COMMITTEE = 4
    GENERATED = 5
    ASSUMED = 6
    TRAINING_SET = 7
    FOLDS = 8
    EXPANDER = 9
    POLICY = 10
    CONSTRUCTOR = 11
    WEIGHING = 12
    LABELLER = 13


def random_stream(seed: int, stream: Stream, round: int = 0, index: int = 0) -> np.random.Generator:
    return np.random.default_rng([seed, stream, round, index])


@contextmanager
def seeded_like(rng: np.random.Generator) -> Iterator[None]:
    """Seed the global generators of `random` and NumPy from `rng`, for a plugin that uses those.

    Nothing is drawn from `rng`, and the generators are put back afterwards.
    """
    before = random.getstate(), np.random.get_state()  # noqa: NPY002
    [seed] = rng.bit_generator.seed_seq.generate_state(1).tolist()
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(before[0])
        np.random.set_state(before[1])  # noqa: NPY002
