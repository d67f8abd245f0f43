"""The adapter for a plain function from text to text."""

import random
import reprlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

import alharness
from alharness_plugins.augmenters.distinct import distinct


class Function:
    """Use your own function from text to text.

    It is called `n` times for each text. Repeats, and results equal to the text, are dropped.
    """

    def __init__(self, call: alharness.Importable, n: int = 5) -> None:
        if not callable(call):
            raise ValueError(f"call must be a function, not {reprlib.repr(call)}")
        if n < 1:
            raise ValueError("n must be at least 1")
        self.call = call
        self.n = n

    def augment(
        self, texts: Sequence[str], labels: alharness.Integers, rng: np.random.Generator
    ) -> list[list[str]]:
        with _global_generators_seeded(rng):
            return [distinct([self._apply(text) for _ in range(self.n)], text) for text in texts]

    def _apply(self, text: str) -> str:
        result = self.call(text)
        if not isinstance(result, str):
            name = getattr(self.call, "__name__", type(self.call).__name__)
            raise alharness.ContractError(
                f"The augmenter function {name} must return a string, "
                f"but returned {reprlib.repr(result)}."
            )
        return str(result)


@contextmanager
def _global_generators_seeded(rng: np.random.Generator) -> Iterator[None]:
    """Make `random` and `numpy.random` follow `rng`, and put them back as they were."""
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(int(rng.integers(2**63)))
    np.random.seed(int(rng.integers(2**32)))  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
