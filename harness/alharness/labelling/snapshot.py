"""The answers at one moment, which a model can work on while the person goes on answering.

Texts are known by their positions in the source, and classes by their numbers.
"""

from dataclasses import dataclass

from alharness.errors import UsageError

SMALL_SHARE = 0.1
"""Of the checks. More new ones leave no estimate, and more open ones leave only its interval."""


@dataclass(frozen=True)
class Checks:
    """A random sample of the texts that are not for training."""

    answered: dict[int, int]
    open: list[int]
    """Those of the sample that have no answer."""
    unasked: int
    """How many of the open ones came into the file after the checks were drawn."""
    spare: dict[int, int]
    """Answered checks that the sample does not reach, since the file has gained texts."""

    @property
    def stand_for_the_rest(self) -> bool:
        """A few new texts are allowed for, as other open checks are."""
        return self.unasked <= SMALL_SHARE * len(self.answered)


@dataclass(frozen=True)
class Snapshot:
    training: dict[int, int]
    """The file's own labels, and then the answers in the order in which they were picked."""
    awaited: list[int]
    """Picked to train on, but not answered."""
    rounds: int
    checks: Checks
    left: int
    """How many texts have no label."""

    @property
    def examined(self) -> list[list[int]]:
        """The texts on which an estimate needs the model's word."""
        checks = self.checks
        return [list(checks.answered), list(checks.spare), checks.open, self.awaited]

    @property
    def can_train(self) -> bool:
        return len(set(self.training.values())) > 1

    def require_two_classes(self) -> None:
        if not self.can_train:
            raise UsageError(
                "The model needs examples of at least two classes. Label more texts first."
            )
