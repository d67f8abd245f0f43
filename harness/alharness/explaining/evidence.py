"""Finds the data behind a contest's records, and has the workers train its arms again."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations, islice

import numpy as np
import pandas as pd

from alharness.analysis.contests import Contender, Contest
from alharness.analysis.standings import Comparison, against_baseline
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
    """All that is known of one contest."""

    contest: Contest
    baseline: Profile
    rivals: dict[Profile, Comparison]
    pool_shares: "pd.Series[float]"
    remarks: list[str]

    @property
    def profiles(self) -> list[Profile]:
        return [self.baseline, *self.rivals]


class Gatherer:
    """`labels` names the arms to explain, which are all but the placebos if it is empty."""

    def __init__(self, rebuilder: Rebuilder, labels: Collection[str], seeds: int) -> None:
        self._rebuilder = rebuilder
        self._labels = labels
        self._seeds = seeds
        self._refits: defaultdict[Contender, dict[int, Refit]] = defaultdict(dict)
        self._obstacles: dict[Contender, str] = {}
        self._count_words = cache(lambda text: len(words(text)))

    def gather(self, contests: Sequence[Contest], workers: Workers) -> list[Evidence]:
        """A contest that cannot be explained is passed over, unless all are like that."""
        fields, reasons = {}, []
        for contest in contests:
            try:
                fields[contest] = self._field(contest)
            except MissingError as error:
                reasons.append(f"{contest.title} cannot be explained: {error}.")
        if not fields:
            raise UsageError(reasons[0])
        for reason in reasons:
            notice(reason)
        self._refit(fields.values(), workers)
        return [self._evidence(contest, field) for contest, field in fields.items()]

    def _field(self, contest: Contest) -> list[Contender]:
        """The baseline, and then the arms to explain."""
        baseline = contest.baseline
        if baseline is None or not baseline.samples:
            raise MissingError(f"{contest.baseline_label} has not run (name another --baseline)")
        rivals = [each for each in contest.contenders if each.samples and each is not baseline]
        if self._labels:
            rivals = [each for each in rivals if each.arm.label in self._labels]
        else:
            rivals = [each for each in rivals if not each.arm.copies]
        if not rivals:
            raise MissingError(f"it has no arm to set beside {baseline.arm.label}")
        self._rebuilder.prepared(baseline.arm)
        return [baseline, *rivals]

    def _refit(self, fields: Collection[list[Contender]], workers: Workers) -> None:
        tasks, owners = [], {}
        for field in fields:
            seeds = typical_seeds(field, self._seeds)
            for contender in field:
                for task, splitter in self._tasks(contender, seeds):
                    tasks.append((task, splitter))
                    owners[task.name] = contender
        for event in carry_out(tasks, workers):
            contender = owners[event.task.name]
            if isinstance(event.outcome, Failure):
                self._obstacles[contender] = f"training failed ({event.outcome.cause})"
            else:
                self._refits[contender][event.task.run.seed] = event.outcome

    def _tasks(self, contender: Contender, seeds: list[int]) -> Iterator[tuple[Task, Splitter]]:
        registry = self._rebuilder.registry
        # The records say what was picked, so the arm's own samplers need not be installed.
        stand_in = {"first": None, "sampler": choose(registry, "sampler", RANDOM_START).component}
        try:
            rebuilt = self._rebuilder.rebuild(contender.arm.model_copy(update=stand_in))
        except MissingError as error:
            self._obstacles[contender] = str(error)
            return
        for record in contender.runs.records:
            if record.run.seed in seeds:
                work = partial(refit, rebuilt.setup, record.rounds)
                yield Task.of(record.run, work, registry), rebuilt.splitter

    def _evidence(self, contest: Contest, field: list[Contender]) -> Evidence:
        splitter = self._rebuilder.prepared(field[0].arm).splitter
        baseline, *rivals = profiles = [self._profile(each, splitter) for each in field]
        comparisons = {each.contender: each for each in against_baseline(contest)}
        return Evidence(
            contest,
            baseline,
            {rival: comparisons[rival.contender] for rival in rivals},
            pool_shares(splitter, field[0].runs.records[0].run.seed),
            [*self._obstacle_remarks(field), *filter(None, map(_gap_remark, profiles))],
        )

    def _profile(self, contender: Contender, splitter: Splitter) -> Profile:
        bought = purchases_of(contender.runs, splitter)
        bought = bought[bought.source != "assumed"]
        bought = bought.assign(words=list(map(self._count_words, bought.text)))
        return Profile(contender, bought, dict(sorted(self._refits[contender].items())))

    def _obstacle_remarks(self, field: list[Contender]) -> Iterator[str]:
        labels = defaultdict(list)
        for contender in filter(self._obstacles.__contains__, field):
            labels[self._obstacles[contender]].append(contender.arm.label)
        for obstacle, names in labels.items():
            which = "any arm" if len(names) == len(field) else listed(names, "or")
            yield f"No model was trained again for {which}: {obstacle}."


def typical_seeds(field: Sequence[Contender], count: int) -> list[int]:
    """The seeds in which the arms' last scores part from the first arm's most as they do in all.

    An arm may lose in only some seeds, and the first few could well miss those.
    """
    finals = pd.DataFrame([dict(zip(e.runs.sheet.seeds, _finals(e), strict=True)) for e in field])
    gaps = (finals - finals.iloc[0]).loc[:, finals.iloc[0].notna()]
    # A seed that an arm lacks counts as far off, so those that all arms have come first.
    strays = gaps.sub(gaps.mean(axis=1), axis=0).fillna(1).to_numpy()
    count = min(count, strays.shape[1])
    subsets = islice(combinations(range(strays.shape[1]), count), _MOST_SUBSETS)
    best = min(subsets, key=lambda subset: np.square(strays[:, subset].sum(axis=1)).sum())
    return [int(gaps.columns[place]) for place in best]


def _finals(contender: Contender) -> Floats:
    return contender.curves[:, -1].reshape(len(contender.runs.records), -1).mean(axis=1)


def _gap_remark(profile: Profile) -> str | None:
    """Other hardware, or a model that carries something from round to round, scores otherwise."""
    recorded = {r.run.seed: r.rounds[-1].evaluations[0] for r in profile.contender.runs.records}
    here = profile.class_scores["f1"].mean(axis=1)
    gap = max((abs(here[seed] - recorded[seed].scores["f1"]) for seed in profile.refits), default=0)
    if gap <= _LARGEST_GAP:
        return None
    return f"Trained again, {profile.label} is up to {gap:.3f} from the F1 that it recorded."
