"""The object that `alharness.explain` returns."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from alharness.errors import check_name
from alharness.explaining import frames
from alharness.explaining.evidence import Evidence
from alharness.explaining.profile import Profile
from alharness.explaining.tables import arm_tables, arms_table, opening
from alharness.render.formats import as_text
from alharness.render.tables import TextTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("table", "markdown")


class Explanation:
    """What each arm did differently from the baseline. Printing it gives what the command does.

    Each DataFrame starts with the columns dataset, protocol, model and arm.
    """

    def __init__(self, evidence: Sequence[Evidence]) -> None:
        self.evidence = evidence

    def differences(self) -> pd.DataFrame:
        """Return a row for each of an arm's largest differences, in words."""
        return self._frame(frames.differences)

    def classes(self) -> pd.DataFrame:
        """Return a row per round and class: the texts that a run bought, and their share."""
        return self._frame(frames.classes)

    def lengths(self) -> pd.DataFrame:
        """Return a row per round: the words in the texts bought."""
        return self._frame(frames.lengths)

    def overlap(self) -> pd.DataFrame:
        """Return a row per other arm: the share of this arm's picks that it made too."""
        return self._frame(frames.overlap)

    def class_scores(self) -> pd.DataFrame:
        """Return a row per class: the last model's precision, recall and F1."""
        return self._frame(frames.class_scores)

    def length_scores(self) -> pd.DataFrame:
        """Return a row per band of lengths: its share of texts, and the last model's accuracy."""
        return self._frame(frames.length_scores)

    def calibration(self) -> pd.DataFrame:
        """Return a row per arm: the last model's confidence, accuracy and calibration error."""
        return self._frame(frames.calibration)

    def additions(self) -> pd.DataFrame:
        """Return a row per arm with variants or free labels: how many, and what they are like."""
        return self._frame(frames.additions)

    def examples(self) -> pd.DataFrame:
        """Return a few of each arm's picks, variants and free labels."""
        return self._frame(frames.examples)

    def plot(self, path: str | Path | None = None) -> Figure:
        """Draw the figures, and save them if a path (.png, .svg, .pdf) is given."""
        from alharness.explaining.figures import draw

        return draw(self.evidence).saved(path)

    def render(self, format: str = "table") -> str:
        """Return the explanation as text, in the format `table` or `markdown`."""
        check_name("format", format, FORMATS)
        return as_text(self._tables(), format)

    def __repr__(self) -> str:
        return self.render().rstrip()

    def _repr_markdown_(self) -> str:
        return self.render("markdown")

    def _tables(self) -> Iterator[TextTable]:
        for each in self.evidence:
            yield TextTable(each.table.title, [], [], remarks=opening(each))
            yield arms_table(each)
            for profile in each.rivals:
                yield from arm_tables(each, profile)

    def _frame(self, rows_of: Callable[[Evidence, Profile], pd.DataFrame]) -> pd.DataFrame:
        parts = {
            (*each.table.setting.columns.values(), profile.label): rows
            for each in self.evidence
            for profile in each.profiles
            if len(rows := rows_of(each, profile))
        }
        names = [*self.evidence[0].table.setting.columns, "arm"]
        if not parts:
            return pd.DataFrame(columns=names)
        return pd.concat(parts, names=names).reset_index(names).reset_index(drop=True)
