"""Finds the data behind a table's records, and has the workers train its arms again."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations, islice

import numpy as np
import pandas as pd

from alharness.analysis.comparisons import Comparison
from alharness.analysis.row import ResultRow
from alharness.analysis.table import ResultTable
from alharness.api import Floats
from alharness.data.split import Splitter
from alharness.errors import MissingError, UsageError
from alharness.explaining.profile import Profile
from alharness.explaining.purchases import pool_shares, purchases_of
from alharness.explaining.refit import Refit, refit
from alharness.notices import listed, notice
from alharness.registry.choice import choose
from alharness.roles import RANDOM_START
from alharness.study.rebuild import Rebuilder
from alharness.text import words
from alharness.workers.local import Workers
from alharness.workers.progress import carry_out
from alharness.workers.task import Failure, Task

SEEDS = 3
"""How many seeds of each arm are trained again, unless the user says."""
_LARGEST_GAP = 0.015
_MOST_SUBSETS = 5000


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that `explain` found out about the arms of one table."""

    table: ResultTable
    baseline: Profile
    rivals: dict[Profile, Comparison]
    pool_shares: "pd.Series[float]"
    remarks: list[str]

    @property
    def profiles(self) -> list[Profile]:
        return [self.baseline, *self.rivals]


class EvidenceCollector:
    """Finds out what arms bought, and trains their last models again.

    `labels` names the arms to explain. If it is empty, all but the placebos are explained.
    """

    def __init__(self, rebuilder: Rebuilder, labels: Collection[str], seeds: int) -> None:
        self._rebuilder = rebuilder
        self._labels = labels
        self._seeds = seeds
        self._refits: defaultdict[ResultRow, dict[int, Refit]] = defaultdict(dict)
        self._obstacles: dict[ResultRow, str] = {}
        self._count_words = cache(lambda text: len(words(text)))

    def collect(self, tables: Sequence[ResultTable], workers: Workers) -> list[Evidence]:
        """Return the evidence for each table that can be explained. Raise an error if none can."""
        rows_by_table, reasons = {}, []
        for table in tables:
            try:
                rows_by_table[table] = self._rows_to_explain(table)
            except MissingError as error:
                reasons.append(f"{table.title} cannot be explained: {error}.")
        if not rows_by_table:
            raise UsageError(reasons[0])
        for reason in reasons:
            notice(reason)
        self._refit(rows_by_table.values(), workers)
        return [self._evidence(table, rows) for table, rows in rows_by_table.items()]

    def _rows_to_explain(self, table: ResultTable) -> list[ResultRow]:
        """Return the baseline's row, and then those of the arms to explain."""
        baseline = table.baseline
        if baseline is None or not baseline.samples:
            raise MissingError(f"{table.baseline_label} has not run (name another --baseline)")
        rivals = [each for each in table.rows if each.samples and each is not baseline]
        if self._labels:
            rivals = [each for each in rivals if each.arm.label in self._labels]
        else:
            rivals = [each for each in rivals if not each.is_placebo]
        if not rivals:
            raise MissingError(f"it has no arm to set beside {baseline.arm.label}")
        self._rebuilder.prepared(baseline.arm)
        return [baseline, *rivals]

    def _refit(self, rows_by_table: Collection[list[ResultRow]], workers: Workers) -> None:
        tasks, owners = [], {}
        for rows in rows_by_table:
            seeds = typical_seeds(rows, self._seeds)
            for row in rows:
                for task, splitter in self._tasks(row, seeds):
                    tasks.append((task, splitter))
                    owners[task.name] = row
        for event in carry_out(tasks, workers):
            row = owners[event.task.name]
            if isinstance(event.outcome, Failure):
                self._obstacles[row] = f"training failed ({event.outcome.cause})"
            else:
                self._refits[row][event.task.run.seed] = event.outcome

    def _tasks(self, row: ResultRow, seeds: list[int]) -> Iterator[tuple[Task, Splitter]]:
        registry = self._rebuilder.registry
        # The records say what was picked, so the arm's own samplers need not be installed.
        stand_in = {"first": None, "sampler": choose(registry, "sampler", RANDOM_START).component}
        arm = row.arm.model_copy(update=stand_in)
        try:
            rebuilt = self._rebuilder.rebuild(arm, row.runs.records)
        except MissingError as error:
            self._obstacles[row] = str(error)
            return
        for record in row.runs.records:
            if record.run.seed in seeds:
                work = partial(refit, rebuilt.setup, record.rounds)
                yield Task.of(record.run, work, registry), rebuilt.splitter

    def _evidence(self, table: ResultTable, rows: list[ResultRow]) -> Evidence:
        splitter = self._rebuilder.prepared(rows[0].arm).splitter
        baseline, *rivals = profiles = [self._profile(each, splitter) for each in rows]
        comparisons = {each.row: each for each in table.comparisons}
        return Evidence(
            table,
            baseline,
            {rival: comparisons[rival.row] for rival in rivals},
            pool_shares(splitter, rows[0].runs.records[0].run.seed),
            [*self._obstacle_remarks(rows), *filter(None, map(_gap_remark, profiles))],
        )

    def _profile(self, row: ResultRow, splitter: Splitter) -> Profile:
        bought = purchases_of(row.runs, splitter)
        bought = bought[bought.source != "assumed"]
        bought = bought.assign(words=list(map(self._count_words, bought.text)))
        return Profile(row, bought, dict(sorted(self._refits[row].items())))

    def _obstacle_remarks(self, rows: list[ResultRow]) -> Iterator[str]:
        labels = defaultdict(list)
        for row in filter(self._obstacles.__contains__, rows):
            labels[self._obstacles[row]].append(row.arm.label)
        for obstacle, names in labels.items():
            which = "any arm" if len(names) == len(rows) else listed(names, "or")
            yield f"No model was trained again for {which}: {obstacle}."


def typical_seeds(rows: Sequence[ResultRow], count: int) -> list[int]:
    """Choose the seeds whose final gaps to the first arm are most like those of all seeds.

    An arm may lose in only some seeds, and the first few could well miss those.
    """
    finals = pd.DataFrame([dict(zip(e.runs.summary.seeds, _finals(e), strict=True)) for e in rows])
    gaps = (finals - finals.iloc[0]).loc[:, finals.iloc[0].notna()]
    # A seed that an arm lacks counts as far off, so those that all arms have come first.
    strays = gaps.sub(gaps.mean(axis=1), axis=0).fillna(1).to_numpy()
    count = min(count, strays.shape[1])
    subsets = islice(combinations(range(strays.shape[1]), count), _MOST_SUBSETS)
    best = min(subsets, key=lambda subset: np.square(strays[:, subset].sum(axis=1)).sum())
    return [int(gaps.columns[place]) for place in best]


def _finals(row: ResultRow) -> Floats:
    return row.curves[:, -1].reshape(len(row.runs.records), -1).mean(axis=1)


def _gap_remark(profile: Profile) -> str | None:
    """Remark on a model that scores otherwise when trained again, as on other hardware."""
    recorded = {r.run.seed: r.rounds[-1].evaluations[0] for r in profile.row.runs.records}
    here = profile.class_scores["f1"].mean(axis=1)
    gap = max((abs(here[seed] - recorded[seed].scores["f1"]) for seed in profile.refits), default=0)
    if gap <= _LARGEST_GAP:
        return None
    return f"Trained again, {profile.label} is up to {gap:.3f} from the F1 that it recorded."
