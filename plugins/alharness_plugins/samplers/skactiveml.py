"""scikit-activeml's pool strategies as samplers."""

from __future__ import annotations

from typing import Any, Literal

import alharness
from alharness import Integers, Query

_DEFAULT = "UncertaintySampling"


class Skactiveml:
    """Run a scikit-activeml pool strategy, named by its class.

    `options` holds the strategy's own parameters, as in `method=entropy+eps=1e-6`.
    """

    version = 1

    def __init__(
        self,
        strategy: str = _DEFAULT,
        options: str = "",
        members: int = 5,
        space: Literal["embeddings", "vectors"] = "embeddings",
    ) -> None:
        alharness.require("skactiveml", extra="skactiveml")
        if members < 2:
            raise ValueError("members must be at least 2")
        if space not in ("embeddings", "vectors"):
            raise ValueError("space must be 'embeddings' or 'vectors'")
        self.strategy = strategy
        self.options = options
        self.members = members
        self.space = space
        # The defaults need no check, so planning a run does not wait for the library.
        if strategy != _DEFAULT or options:
            self._configured()

    def select(self, query: Query) -> Integers:
        return self._configured().select(query)

    def _configured(self) -> StrategyObject:
        from alharness_plugins.samplers.skactiveml_strategies import build

        return StrategyObject(build(self.strategy, self.options), self.members, self.space)


class StrategyObject:
    """Run a scikit-activeml strategy object."""

    version = 1

    def __init__(self, strategy: Any, members: int = 5, space: str = "embeddings") -> None:
        from alharness_plugins.samplers.skactiveml_strategies import check

        check(strategy)
        self.strategy = strategy
        self.members = members
        self.space = space

    def select(self, query: Query) -> Integers:
        from alharness_plugins.samplers.skactiveml_strategies import ask

        return ask(self.strategy, query, self.members, self.space)


def is_strategy(foreign: object) -> bool:
    """Return whether this is a scikit-activeml query strategy, without importing the library."""
    return any(
        base.__module__ == "skactiveml.base" and base.__name__ == "QueryStrategy"
        for base in type(foreign).__mro__
    )
