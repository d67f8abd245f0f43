"""Whether the tables would show the same figures and verdicts with the replay's scores."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from alharness.analysis.across_datasets import across_datasets
from alharness.analysis.comparisons import Verdict
from alharness.analysis.ranking import rankings
from alharness.analysis.statistics import area_under, summarise
from alharness.analysis.table import result_tables
from alharness.api import Floats
from alharness.errors import AlharnessError
from alharness.leaderboard.verifying.findings import Finding, Findings
from alharness.leaderboard.verifying.tolerances import Tolerance, off, scaled
from alharness.records import Arm
from alharness.store.files import ArmRecords
from alharness.store.folder import Store


class _Claim(NamedTuple):
    """The comparison that a verdict is about, in a form that does not depend on the scores."""

    subjects: frozenset[str]
    """The keys of the arms that it is about."""
    sources: frozenset[str]
    """The keys of all the arms whose scores enter it, if only by Holm's correction."""
    words: str


def check_conclusions(findings: Findings) -> None:
    """Add a fault or a doubt to each arm whose figures or verdicts the replay would change."""
    by_folder: defaultdict[Path, list[Finding]] = defaultdict(list)
    for finding in findings.arms:
        if finding.agreement.rounds_scored and finding.outcome != "failed":
            _check_figures(finding)
        by_folder[finding.folder].append(finding)
    for folder, together in by_folder.items():
        differing = [finding for finding in together if finding.agreement.largest_gap > 0]
        try:
            if differing:
                own = [finding.runs for finding in together]
                family = own if findings.is_of_a_study else Store(folder).latest()
                _check_verdicts(family, together, differing)
        except AlharnessError as error:
            for finding in differing:
                finding.doubts.append(f"its verdict cannot be worked out ({error})")


def _check_figures(finding: Finding) -> None:
    runs, tolerance = finding.runs, finding.agreement.tolerance
    rescored, budgets = finding.agreement.rescored(runs), np.array(runs.arm.protocol.budgets)
    for metric in sorted(runs.summary.scores, key=lambda name: name != finding.agreement.metric):
        recorded, replayed = (_curves(each, metric) for each in (runs, rescored))
        gap = float(area_under(budgets, recorded - replayed).mean())
        if abs(gap) > tolerance.aulc:
            reason = f"its AULC in {metric} is {off(gap)}, and may be off by {tolerance.aulc}"
            may_be_honest = tolerance.is_network or abs(gap) <= tolerance.two_texts / len(recorded)
            (finding.doubts if may_be_honest else finding.faults).append(reason)
            return
        for figure, gap, limit in _other_figures(runs.arm, recorded, replayed, tolerance):
            if abs(scaled(gap, metric)) > limit:
                finding.doubts.append(f"in {metric}, its {figure} is {off(gap)}")
                return


def _curves(runs: ArmRecords, metric: str) -> Floats:
    """Return a curve for each seed or, where there is only one, for each of its restarts."""
    scores = runs.summary.scores[metric]
    return scores.mean(axis=2) if len(scores) > 1 else scores[0].T


def _other_figures(
    arm: Arm, recorded: Floats, replayed: Floats, tolerance: Tolerance
) -> Iterator[tuple[str, float, float]]:
    """Yield the name, gap and limit of each figure in a table besides AULC."""
    limit = max(tolerance.mean, tolerance.two_texts / len(recorded))
    for budget, gap in zip(arm.protocol.budgets, (recorded - replayed).mean(axis=0), strict=True):
        yield f"mean at {arm.protocol.spell(budget)}", float(gap), limit
    theirs, ours = summarise(recorded[:, -1]), summarise(replayed[:, -1])
    limit = max(tolerance.best, tolerance.two_texts)
    yield "max at the last budget", theirs.max - ours.max, limit
    yield "std at the last budget", theirs.std - ours.std, limit


def _check_verdicts(
    stored: Sequence[ArmRecords], findings: Sequence[Finding], differing: Sequence[Finding]
) -> None:
    """Add a doubt for each verdict that changes when the replay's scores replace the records'."""
    models = {finding.runs.arm.model.label for finding in differing}
    arms = {runs.arm.key: runs for runs in stored if runs.arm.model.label in models}
    arms |= {finding.runs.arm.key: finding.runs for finding in differing}
    rescored = {f.runs.arm.key: f.agreement.rescored(f.runs) for f in differing}
    before, after = (dict(_verdicts(list(each.values()))) for each in (arms, arms | rescored))
    for claim, verdict in before.items():
        if (changed := after.get(claim, verdict)) == verdict:
            continue
        doubt = f"the replay changes the verdict on {claim.words} from {verdict} to {changed}"
        blamed = (
            _among(differing, claim.subjects)
            or _among(findings, claim.subjects)
            or _among(differing, claim.sources)
        )
        for finding in blamed:
            if finding.outcome == "verified":  # One reason is enough.
                finding.doubts.append(doubt)


def _among(findings: Sequence[Finding], keys: frozenset[str]) -> list[Finding]:
    return [finding for finding in findings if finding.runs.arm.key in keys]


def _verdicts(arms: Sequence[ArmRecords]) -> Iterator[tuple[_Claim, Verdict]]:
    """Yield each arm's verdicts: against the baseline, each other arm, and across data sets."""
    found = result_tables(arms)
    for table in found:
        sources = frozenset(row.arm.key for row in table.rows)
        where = f"in {table.metric_name} on {table.setting.dataset}"
        for each in table.comparisons:
            arm = each.row.arm
            yield _Claim(frozenset([arm.key]), sources, f"{arm.label} {where}"), each.verdict
        for pair in table.pairs:
            assert pair.other is not None
            # Which arm leads a pair depends on the scores, and must not decide the claim.
            each = pair if pair.row.arm.label < pair.other.arm.label else pair.mirrored()
            assert each.other is not None
            arm, other = each.row.arm, each.other.arm
            words = f"{arm.label} against {other.label} {where}"
            yield _Claim(frozenset([arm.key, other.key]), sources, words), each.verdict
    for ranking in rankings(found):
        keys = {
            ranked.label: frozenset(each.row.arm.key for each in ranked.comparisons.values())
            for ranked in ranking.arms
        }
        sources = frozenset[str]().union(*keys.values())
        for overall in across_datasets(ranking):
            words = f"{overall.ranked.label} in {ranking.first.metric_name} across data sets"
            yield _Claim(keys[overall.ranked.label], sources, words), overall.verdict
