"""The adapter for a plain function from text to text."""

import reprlib
from collections.abc import Sequence

import numpy as np

import alharness
from alharness_plugins.augmenters.tokens import distinct


class Function:
    """Use your own function from text to text.

    It is called `n` times for each text. Repeats, and results equal to the text, are dropped.
    """

    version = 1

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
