"""Compares models that ran the same arm. They share each seed's split, so the test is paired."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

from alharness.analysis.contests import Contender, Contest
from alharness.analysis.standings import Comparison, compare


@dataclass(frozen=True, eq=False)
class ModelContest:
    """One arm on one data set and protocol, with each model that ran it."""

    contest: Contest
    """Its contenders differ in their model alone. The leader comes first."""
    names: dict[Contender, str]
    """What tables call each one's model."""

    @property
    def arm_label(self) -> str:
        return self.contest.contenders[0].arm.label

    @cached_property
    def pairs(self) -> list[Comparison]:
        """Each model against each one behind it.

        Holm corrects for all of them, since the scores themselves decide which model leads.
        """
        return compare(self.contest, list(combinations(self.contest.contenders, 2)))

    @property
    def against_leader(self) -> list[Comparison]:
        leader = self.contest.contenders[0]
        return [pair.mirrored() for pair in self.pairs if pair.contender is leader]


def across_models(contests: Sequence[Contest]) -> list[ModelContest]:
    """For each arm that two or more models ran. On each data set the baseline comes first."""
    groups: defaultdict[tuple[str, str, str, bool, str], dict[Contender, Contest]]
    groups = defaultdict(dict)
    for contest in contests:
        where = contest.setting.dataset, contest.setting.protocol, contest.metric
        for each in filter(None, [*contest.contenders, contest.ceiling]):
            if each.samples and not contest.over_restarts:
                groups[*where, each is not contest.baseline, each.arm.label][each] = contest
    return [_model_contest(group) for _, group in sorted(groups.items()) if len(group) > 1]


def _model_contest(group: dict[Contender, Contest]) -> ModelContest:
    ranked = sorted(group, key=lambda contender: -contender.areas.mean())
    contest = replace(group[ranked[0]], contenders=ranked, ceiling=None)
    return ModelContest(contest, {each: group[each].setting.model for each in ranked})
