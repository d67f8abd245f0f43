"""Lays the comparisons across data sets and across models out as tables of text."""

from collections.abc import Iterator

from alharness.analysis import across
from alharness.analysis.across_models import ModelContest
from alharness.analysis.contests import Contender
from alharness.analysis.ranking import Ranking
from alharness.analysis.standings import Comparison
from alharness.notices import listed
from alharness.render.remarks import TEST_NAMES, caveats_across
from alharness.render.tables import TextTable, difference_cell, number_cell, p_cell, score_cells

_TEST_COLUMNS = ("Δ AULC ± 95%", "p Holm", "verdict")


def datasets_table(ranking: Ranking) -> TextTable:
    overalls = across.across_datasets(ranking)
    return TextTable(
        title=f"{ranking.title}, across data sets",
        caption=across.RULE,
        header=["arm", "data sets", *_TEST_COLUMNS, "test"],
        rows=[
            [
                each.place.label,
                str(len(each.place.counted if each.place.is_baseline else each.datasets)),
                difference_cell(each.difference),
                p_cell(each.p_holm),
                each.verdict,
                each.test or "",
            ]
            for each in overalls
        ],
        remarks=[*caveats_across(ranking), across.conclusion(overalls)],
        text_columns=(0, 4, 5),
    )


def models_table(models: ModelContest, pairs: bool) -> TextTable:
    contest, names = models.contest, models.names
    setting, leader = contest.setting, contest.contenders[0]
    caption = (
        f"p Holm comes from {TEST_NAMES[contest.test]} on AULC, corrected for all pairs of models."
    )

    def scores(each: Contender) -> list[str]:
        return [names[each], *score_cells(contest, each), number_cell(each.areas.mean())]

    if pairs:
        header = ["models", *_TEST_COLUMNS]
        rows = [
            [f"{names[pair.contender]} vs {names[pair.other]}", *_test_cells(pair)]
            for pair in models.pairs
            if pair.other
        ]
    else:
        end = "the ceiling" if leader.arm.ceiling else contest.protocol.spell(contest.budgets[-1])
        caption = f"Mean, max and std at {end}. Δ AULC is against the first model. {caption}"
        header = ["model", "seeds", "mean", "max", "std", "AULC", *_TEST_COLUMNS]
        rows = [[*scores(leader), "", "", ""]]
        rows += [[*scores(each.contender), *_test_cells(each)] for each in models.against_leader]
    return TextTable(
        title=(
            f"{models.arm_label} on {setting.dataset}, protocol {setting.protocol}: "
            f"{contest.metric_name}, across models"
        ),
        caption=caption,
        header=header,
        rows=rows,
        remarks=[f"Verdict, {contest.scope}: {' '.join(_verdicts(models))}"],
        text_columns=(0, len(header) - 1),
    )


def _test_cells(comparison: Comparison) -> list[str]:
    area = comparison.area
    return [difference_cell(area.chosen), p_cell(area.p_holm), comparison.verdict]


def _verdicts(models: ModelContest) -> Iterator[str]:
    leader = models.names[models.contest.contenders[0]]
    sentences = {
        "worse": ("{leader} is better than {others}.", "and"),
        "equivalent": ("{leader} is equivalent to {others}.", "and"),
        "no evidence": ("There is no evidence that {leader} differs from {others}.", "or"),
    }
    behind = models.against_leader
    for verdict, (sentence, conjunction) in sentences.items():
        if others := [models.names[each.contender] for each in behind if each.verdict == verdict]:
            yield sentence.format(leader=leader, others=listed(others, conjunction))
