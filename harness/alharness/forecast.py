"""The object that `Results.forecast` returns."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from alharness.analysis.contests import Contest
from alharness.analysis.forecasts import Question, outlooks
from alharness.analysis.frames import forecast_frame
from alharness.errors import UsageError, check_name
from alharness.render.forecast_tables import forecast_tables
from alharness.render.formats import FRAME_FORMATS, TABLE_FORMATS

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Forecast:
    """Each arm's answer to one question. Printing it gives what `alharness forecast` does."""

    def __init__(self, contests: Sequence[Contest], question: Question) -> None:
        self._contests = list(filter(outlooks, contests))
        self._question = question
        if not self._contests:
            raise UsageError("No run has finished yet, so there is no curve to extend.")

    def frame(self) -> pd.DataFrame:
        """A row per arm and number asked about, with `mean`, `low`, `high` and `status`."""
        return forecast_frame(self._contests, self._question)

    def plot(self, path: str | Path | None = None) -> Figure:
        """The extended curves, which are also saved if a path (.png, .svg, .pdf) is given."""
        from alharness.render.curves import draw

        return draw(self._contests, self._question).saved(path)

    def render(self, format: str = "table") -> str:
        """As `table`, `markdown`, `latex`, `csv` or `json`."""
        check_name("format", format, [*TABLE_FORMATS, *FRAME_FORMATS])
        if format in FRAME_FORMATS:
            return FRAME_FORMATS[format](self.frame())
        tables = (t for each in self._contests for t in forecast_tables(each, self._question))
        return "\n\n\n".join(map(TABLE_FORMATS[format], tables)) + "\n"

    def __repr__(self) -> str:
        return self.render().rstrip()

    def _repr_markdown_(self) -> str:
        return self.render("markdown")
