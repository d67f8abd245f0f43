"""What each part of a combination adds: the arm against the same arm without that part."""

from alharness.analysis.assistants import assistant_results
from alharness.analysis.comparisons import Comparison, compare
from alharness.analysis.row import ResultRow
from alharness.analysis.table import ResultTable

Parts = dict[str, Comparison | None]
"""The test of each part of an arm, by role. It is None if the arm has not run without it."""


def what_parts_add(table: ResultTable) -> dict[ResultRow, Parts]:
    """Test each part of the arms that differ from the baseline in two roles or more.

    Holm's method corrects for all these tests together.
    """
    if table.baseline is None:
        return {}
    usual = table.baseline.arm.plugins
    by_plugins = {frozenset(row.arm.plugins.items()): row for row in table.methods}
    found: dict[ResultRow, Parts] = {}
    without: dict[tuple[ResultRow, str], ResultRow] = {}
    for row in table.methods:
        plugins = row.arm.plugins
        roles = [role for role in plugins if plugins[role] != usual[role]]
        if len(roles) > 1:
            found[row] = dict.fromkeys(roles)
            for role in roles:
                if other := by_plugins.get(frozenset((plugins | {role: usual[role]}).items())):
                    without[row, role] = other
    comparisons = compare(table, [(whole, other) for (whole, _), other in without.items()])
    # A pair that shows what an assistant saves must not get a second verdict here.
    gains = {(each.gain.row, each.gain.other): each.gain for each in assistant_results(table)}
    for (row, role), comparison in zip(without, comparisons, strict=True):
        found[row][role] = gains.get((row, comparison.other), comparison)
    return found
