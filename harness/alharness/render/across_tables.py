"""Lays the comparisons across data sets and across models out as tables of text."""

from collections.abc import Iterator

from alharness.analysis.across_datasets import across_datasets
from alharness.analysis.across_models import ModelTable
from alharness.analysis.comparisons import Comparison
from alharness.analysis.ranking import Ranking
from alharness.analysis.row import ResultRow
from alharness.notices import listed
from alharness.render.remarks import ACROSS_RULE, TEST_NAMES, caveats_across, scope, verdict_across
from alharness.render.tables import TextTable, difference_cell, number_cell, p_cell, score_cells

_TEST_COLUMNS = ("Δ AULC ± 95%", "p Holm", "verdict")


def datasets_table(ranking: Ranking) -> TextTable:
    overalls = across_datasets(ranking)
    return TextTable(
        title=f"{ranking.title}, across data sets",
        caption=ACROSS_RULE,
        header=["arm", "data sets", *_TEST_COLUMNS, "test"],
        rows=[
            [
                each.ranked.label,
                str(len(each.ranked.counted if each.ranked.is_baseline else each.datasets)),
                difference_cell(each.difference),
                p_cell(each.p_holm),
                each.verdict,
                each.test or "",
            ]
            for each in overalls
        ],
        remarks=[*caveats_across(ranking), verdict_across(overalls)],
        text_columns=(0, 4, 5),
    )


def models_table(models: ModelTable, pairs: bool) -> TextTable:
    table, names = models.table, models.names
    setting, leader = table.setting, table.rows[0]
    caption = (
        f"p Holm comes from {TEST_NAMES[table.test]} on AULC, corrected for all pairs of models."
    )

    others = "".join(f", {plugin}" for plugin in setting.besides_model)

    def scores(each: ResultRow) -> list[str]:
        return [names[each], *score_cells(table, each), number_cell(each.aulc)]

    if pairs:
        header = ["models", *_TEST_COLUMNS]
        rows = [
            [f"{names[pair.row]} vs {names[pair.other]}", *_test_cells(pair)]
            for pair in table.pairs
            if pair.other
        ]
    else:
        end = "the ceiling" if leader.arm.ceiling else table.protocol.spell(table.budgets[-1])
        caption = f"Mean, max and std at {end}. Δ AULC is against the first model. {caption}"
        header = ["model", "seeds", "mean", "max", "std", "AULC", *_TEST_COLUMNS]
        rows = [[*scores(leader), "", "", ""]]
        rows += [[*scores(each.row), *_test_cells(each)] for each in models.against_leader]
    return TextTable(
        title=(
            f"{models.arm_label} on {setting.dataset}, protocol {setting.protocol}{others}: "
            f"{table.metric_name}, across models"
        ),
        caption=caption,
        header=header,
        rows=rows,
        remarks=[f"Verdict, {scope(table)}: {' '.join(_verdicts(models))}"],
        text_columns=(0, len(header) - 1),
    )


def _test_cells(comparison: Comparison) -> list[str]:
    area = comparison.area
    return [difference_cell(area.chosen), p_cell(area.p_holm), comparison.verdict]


def _verdicts(models: ModelTable) -> Iterator[str]:
    leader = models.names[models.table.rows[0]]
    sentences = {
        "worse": ("{leader} is better than {others}.", "and"),
        "equivalent": ("{leader} is equivalent to {others}.", "and"),
        "no evidence": ("There is no evidence that {leader} differs from {others}.", "or"),
    }
    behind = models.against_leader
    for verdict, (sentence, conjunction) in sentences.items():
        if others := [models.names[each.row] for each in behind if each.verdict == verdict]:
            yield sentence.format(leader=leader, others=listed(others, conjunction))
