"""What counts as a variant."""

from collections.abc import Iterable


def distinct(results: Iterable[str], original: str) -> list[str]:
    """The results in their order, without repeats and without the original."""
    return [result for result in dict.fromkeys(results) if result != original]
