"""Small inputs that the checks share."""

import numpy as np

from alharness.api import Integers
from alharness.errors import ContractError

TOPICS = (
    "wonderful great film story actor scene music ending",
    "terrible awful meal soup waiter table price kitchen",
    "quick long journey train station ticket delay platform",
)
AWKWARD_TEXTS = (
    "",
    " \t\n",
    "the of and",
    "😀🎉",
    "这本书真是很好",
    "Great film!!! (Really.) It's 10/10, isn't it?",
    "Naïve  café<br />www.example.com @handle #tag",
    "word " * 2000,
)


def labelled_texts(size: int, seed: int = 0) -> tuple[list[str], Integers]:
    """Texts on three topics in turn, easy to tell apart."""
    rng = np.random.default_rng(seed)
    labels = np.arange(size) % len(TOPICS)
    texts = [" ".join(rng.choice(TOPICS[label].split(), rng.integers(5, 12))) for label in labels]
    return texts, labels


def expect(condition: object, fault: str) -> None:
    if not condition:
        raise ContractError(fault)


def expect_repeatable(same: object) -> None:
    expect(same, "Two tries differed: take all randomness from the rng that is handed in.")
