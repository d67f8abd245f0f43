"""Says, from the sealed checks, how good predictions are on new texts like those of the file."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from alharness.api import NO_ANSWER, Integers
from alharness.labelling.estimate import FEWEST_CHECKS, FEWEST_FOR_A_CLASS
from alharness.labelling.intervals import Share, accuracy, macro_f1
from alharness.labelling.session import Snapshot
from alharness.notices import counted


class NewTexts:
    """Scores predictions that have a class for each text of `snapshot.sealed`, in order."""

    def __init__(self, snapshot: Snapshot, n_classes: int) -> None:
        self._snapshot = snapshot
        self.truth = np.array(list(snapshot.sealed.values()), int)
        self._by_class = np.bincount(self.truth[self.truth != NO_ANSWER], minlength=n_classes)
        self._answered = int(self._by_class.sum())

    @property
    def is_known(self) -> bool:
        return self._answered >= FEWEST_CHECKS and self._snapshot.checks.are_representative

    def figures(self, predicted: Integers) -> dict[str, Share]:
        """Return those of accuracy and macro-F1 for which there are enough checks."""
        if not self.is_known:
            return {}
        figures = {"accuracy": accuracy(self.truth, predicted)}
        if not self._rare_classes:
            figures["macro-F1"] = macro_f1(self.truth, predicted)
        return figures

    def lines(self, predictions: Mapping[str, Integers]) -> Iterator[str]:
        """Yield one sentence for one set of predictions, or a table with a row for each name."""
        if not self.is_known:
            yield f"Accuracy on new texts is not known yet: {self._what_is_lacking()}"
            return
        rows = {name: self.figures(predicted) for name, predicted in predictions.items()}
        first, *others = rows.values()
        basis = counted(self._answered, "sealed check")
        if unknown := len(self.truth) - self._answered:
            basis += f" and allowing for {counted(unknown, 'open one')}"
        heading = f"On new texts like these, by {basis}, with 95% intervals:"
        if others:
            yield heading
            width = max(map(len, rows))
            yield _row("", width, first)
            yield from (_row(name, width, row.values()) for name, row in rows.items())
        else:
            yield f"{heading} {', '.join(f'{name} {share}' for name, share in first.items())}."
        if self._rare_classes:
            yield (
                f"Macro-F1 is not known yet: it takes {FEWEST_FOR_A_CLASS} sealed checks of each "
                f"class, which {self._rare_classes:,} of the {len(self._by_class):,} lack."
            )

    @property
    def _rare_classes(self) -> int:
        return int((self._by_class < FEWEST_FOR_A_CLASS).sum())

    def _what_is_lacking(self) -> str:
        if not self._snapshot.checks.are_representative:
            return "the checks were drawn before the file grew."
        lacking = f"that takes {FEWEST_CHECKS} sealed checks, and there are {self._answered}."
        if self._snapshot.began_unsealed:
            lacking += " The checks of an earlier release were not sealed, but the next ones are."
        return lacking


def _row(name: str, width: int, cells: Iterable[object]) -> str:
    return "  ".join(["", name.ljust(width), *(str(cell).ljust(19) for cell in cells)]).rstrip()
