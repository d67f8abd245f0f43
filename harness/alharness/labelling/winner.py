"""Takes the choices of a benchmark's best arm, of those that are better than the baseline."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

from alharness.analysis.comparisons import Comparison
from alharness.analysis.table import ResultTable, nearest_baseline_first, result_tables
from alharness.errors import UsageError
from alharness.labelling.choices import LABELLING_ROLES
from alharness.notices import counted, listed, notice
from alharness.records import Arm
from alharness.registry import parameters
from alharness.registry.discovery import Registry
from alharness.registry.identity import off_default
from alharness.roles import RANDOM_START, ROLES, Role
from alharness.store.folder import Store
from alharness.study.datasets import name_of


def winning_choices(
    folder: Path, file: Path, registry: Registry, told: dict[str, object]
) -> dict[str, object]:
    """Return the best arm's plugins for the roles that the user has left open.

    They come from records that anyone may have written, so `strategy_for` must check them.
    """
    tables = _relevant_tables(
        result_tables(Store(folder).latest()), name_of(str(file)), told.get("model")
    )
    arms: defaultdict[tuple[str, str], list[Comparison]] = defaultdict(list)
    for comparison in (each for table in tables for each in table.comparisons):
        if _may_win(comparison):
            arms[comparison.table.setting.learner, comparison.row.arm.label].append(comparison)
    if not arms:
        raise UsageError(f"{folder} has no finished arm that label could follow.")
    datasets = [{each.table.setting.dataset for each in arm} for arm in arms.values()]
    if not (common := set.intersection(*datasets)):
        raise UsageError(f"The arms in {folder} share no data set. Run bench with all on one.")
    candidates = [[e for e in arm if e.table.setting.dataset in common] for arm in arms.values()]
    leader = min(candidates, key=_rank)
    if not (winners := list(filter(_is_better, candidates))):
        notice(
            f"No arm in {folder} has the verdict better, so label keeps its choices. The one "
            f"that is ahead, {_title(leader)}, has: {_verdicts(leader)}."
        )
        return {}
    best = min(winners, key=_rank)
    arm = best[0].row.arm
    notice(
        f"Best of {counted(len(arms), 'arm')} in {folder}, by the area under the curve of "
        f"{best[0].table.metric_name}: {_title(best)}. Its verdict with "
        f"protocol {best[0].table.setting.protocol}: {_verdicts(best)}."
    )
    if leader is not best:
        notice(f"{_title(leader)} has a larger area, but is not taken: {_verdicts(leader)}.")
    if any(each.table.rows[0].arm.policy.label != arm.policy.label for each in best):
        notice("An arm with another policy is ahead, but label cannot follow a policy.")
    start = arm.protocol.settings.get("start")
    open_roles = [role for role in LABELLING_ROLES if role not in told]
    return {
        **{role: _written(registry, arm, role) for role in open_roles},
        "start": start if arm.first and type(start) is int and start > 0 else None,
    }


def _relevant_tables(
    everything: Sequence[ResultTable], dataset: str, model: object
) -> list[ResultTable]:
    """Return the latest protocol's tables, for this file and model if there are any."""
    tables = [
        table
        for table in everything
        if table.protocol.unit == "labels" and table.metric == table.protocol.metrics[0]
    ]
    preferences: list[Callable[[Arm], bool]] = [
        lambda arm: arm.dataset.name == dataset,
        lambda arm: arm.model.label == model,
    ]
    for is_preferred in preferences:
        tables = [table for table in tables if is_preferred(table.rows[0].arm)] or tables
    by_recency = sorted(
        tables, key=lambda c: (max(each.runs.asked_at for each in c.rows), len(c.rows))
    )
    return [c for c in tables if c.setting.protocol == by_recency[-1].setting.protocol]


def _may_win(comparison: Comparison) -> bool:
    """Tell whether `label` could follow this arm.

    It cannot follow a policy or another labeller, and should not follow a placebo's equal.
    """
    arm = comparison.row.arm
    return bool(comparison.row.samples) and not (
        comparison.row.is_placebo
        or (arm.augmenter.is_placebo and arm.augmenter.name != "none")
        or arm.policy.label != arm.protocol.baseline["policy"]
        or comparison.unless_placebo
        or arm.labeller
        or arm.assistant
    )


def _is_better(comparisons: Sequence[Comparison]) -> bool:
    """Tell whether an arm is better than the baseline on some data set, and worse on none."""
    verdicts = {each.verdict for each in comparisons}
    return "better" in verdicts and "worse" not in verdicts


def _title(comparisons: Sequence[Comparison]) -> str:
    arm = comparisons[0].row.arm
    return f"{arm.label}, with {arm.model.label}"


def _verdicts(comparisons: Sequence[Comparison]) -> str:
    return listed([f"{e.verdict} on {e.table.setting.dataset}" for e in comparisons], "and")


def _rank(comparisons: Sequence[Comparison]) -> tuple[float, tuple[int, str]]:
    area = fmean(each.row.aulc for each in comparisons)
    return -round(area, 9), nearest_baseline_first(comparisons[0].row.arm)


def _written(registry: Registry, arm: Arm, role: Role) -> str:
    """Write the arm's plugin in this role as an option takes it."""
    if (recorded := arm.components.get(role)) is None:
        return RANDOM_START
    if recorded.name not in registry.offers(ROLES[role].kind):
        raise UsageError(
            f"The best arm's {role}, {recorded.name}, is not installed. Install it, name its "
            f"file with --plugin, or choose another with --{role}."
        )
    declared = parameters.parameters_of(registry.find(ROLES[role].kind, recorded.name).target)
    values = off_default(declared, recorded.parameters)
    # A parameter that the plugin has since dropped is missed only if the run had set it.
    kept = {k: v for k, v in values.items() if k in declared or f"{k}=" in recorded.label}
    return parameters.spell(recorded.name, kept)
