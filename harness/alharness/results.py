"""The objects that `alharness.bench`, `alharness.load` and `Results.forecast` return."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypedDict, Unpack, get_args

import pandas as pd

from alharness.analysis.across_models import across_models
from alharness.analysis.forecasts import ForecastQuestion, arm_forecasts
from alharness.analysis.ranking import rankings
from alharness.analysis.table import ResultTable, Test, View, result_tables
from alharness.errors import UsageError, check_name
from alharness.records import Record
from alharness.registry.discovery import Registry
from alharness.render.across_tables import datasets_table, models_table
from alharness.render.forecast_tables import forecast_tables
from alharness.render.formats import FRAME_FORMATS, TABLE_FORMATS, as_text
from alharness.render.frames import (
    datasets_frame,
    forecast_frame,
    leaderboard_frame,
    models_frame,
    scores_frame,
)
from alharness.render.tables import ranking_table, text_tables
from alharness.store.files import ArmRecords
from alharness.store.folder import Store
from alharness.study.options import Study
from alharness.study.plan import make_plan
from alharness.study.selection import select

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Across = Literal["datasets", "models"]


class ViewOptions(TypedDict, total=False):
    """Other ways to look at the same runs."""

    test: Test | None
    baseline: str | None
    metric: str | None


class Results:
    """Finished runs. Printing it gives the leaderboard."""

    def __init__(self, arms: Sequence[ArmRecords]) -> None:
        self.arms = arms

    @property
    def records(self) -> list[Record]:
        return [record for runs in self.arms for record in runs.records]

    def scores(self) -> pd.DataFrame:
        """Return a row per score, as `alharness export` writes them."""
        return scores_frame(self.arms)

    def leaderboard(
        self, *, pairs: bool = False, across: Across | None = None, **view: Unpack[ViewOptions]
    ) -> pd.DataFrame:
        """Return a row per arm and budget or, with `pairs`, per pair of arms and budget.

        Across `"datasets"` it has a row per arm, and across `"models"` one per pair of models.
        """
        found = self._comparable(view, pairs, across)
        if across == "datasets":
            return datasets_frame(rankings(found))
        if across == "models":
            return models_frame(across_models(found))
        return leaderboard_frame(found, pairs)

    def render(
        self,
        format: str = "table",
        *,
        pairs: bool = False,
        across: Across | None = None,
        **view: Unpack[ViewOptions],
    ) -> str:
        """Return the leaderboard as `table`, `markdown`, `latex`, `csv` or `json`."""
        check_name("format", format, [*TABLE_FORMATS, *FRAME_FORMATS])
        if format in FRAME_FORMATS:
            return FRAME_FORMATS[format](self.leaderboard(pairs=pairs, across=across, **view))
        found = self._comparable(view, pairs, across)
        if across == "datasets":
            shown = [
                lay(each) for each in rankings(found) for lay in (ranking_table, datasets_table)
            ]
        elif across == "models":
            shown = [models_table(models, pairs) for models in across_models(found)]
        else:
            shown = list(text_tables(found, pairs))
        return as_text(shown, format)

    def plot(self, path: str | Path | None = None, **view: Unpack[ViewOptions]) -> Figure:
        """Draw the learning curves, and save them if a path (.png, .svg, .pdf) is given."""
        from alharness.render.curves import draw

        return draw(self._tables(view)).saved(path)

    def forecast(
        self,
        *,
        at: float | Sequence[float] | None = None,
        target: float | Sequence[float] | None = None,
        metric: str | None = None,
    ) -> Forecast:
        """Predict each arm's score `at` more labels, or the labels it needs for a `target`."""
        return Forecast(self._tables({"metric": metric}), ForecastQuestion.of(at, target))

    def __repr__(self) -> str:
        return self.render().rstrip()

    def _tables(self, view: ViewOptions) -> list[ResultTable]:
        return result_tables(self.arms, View(**view))

    def _comparable(
        self, view: ViewOptions, pairs: bool, across: Across | None
    ) -> list[ResultTable]:
        """Return the tables, if they allow the comparison that is asked for."""
        found = self._tables(view)
        if across is not None:
            check_name("comparison across", across, get_args(Across))
        if across == "datasets" and pairs:
            raise UsageError("Across data sets, arms are only compared with the --baseline.")
        if across == "models" and not across_models(found):
            raise UsageError(
                "No arm has run with two models on one data set and protocol. "
                "Give bench --model twice."
            )
        return found


class Forecast:
    """Each arm's answer to one question. Printing it gives what `alharness forecast` does."""

    def __init__(self, tables: Sequence[ResultTable], question: ForecastQuestion) -> None:
        self._tables = list(filter(arm_forecasts, tables))
        self._question = question
        if not self._tables:
            raise UsageError("No run has finished yet, so there is no curve to extend.")

    def frame(self) -> pd.DataFrame:
        """Return a row per arm and number asked about, with `mean`, `low`, `high` and `status`."""
        return forecast_frame(self._tables, self._question)

    def plot(self, path: str | Path | None = None) -> Figure:
        """Draw the extended curves, and save them if a path (.png, .svg, .pdf) is given."""
        from alharness.render.curves import draw

        return draw(self._tables, self._question).saved(path)

    def render(self, format: str = "table") -> str:
        """Return the forecast as `table`, `markdown`, `latex`, `csv` or `json`."""
        check_name("format", format, [*TABLE_FORMATS, *FRAME_FORMATS])
        if format in FRAME_FORMATS:
            return FRAME_FORMATS[format](self.frame())
        tables = (t for each in self._tables for t in forecast_tables(each, self._question))
        return as_text(tables, format)

    def __repr__(self) -> str:
        return self.render().rstrip()

    def _repr_markdown_(self) -> str:
        return self.render("markdown")


def load(folder: str | Path | None = None, *, study: str | Path | None = None) -> Results:
    """Read a results folder. Each arm appears in the version that was last asked for.

    With a study file, only its arms appear. The folder is by default its `out`, or else `results`.
    """
    asked = Study.of(study, {})
    store = Store(asked.out if folder is None else folder)
    if study is None:
        return Results(store.latest())
    plan = make_plan(Registry(asked.plugins), asked.grids)
    return Results(store.latest(partial(select, plan)))
