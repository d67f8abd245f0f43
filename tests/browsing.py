"""Single pages from made-up arms, without the figures that make a whole report slow."""

from dataclasses import replace
from pathlib import Path

from alharness.analysis.table import result_tables
from alharness.records import Component
from alharness.registry.discovery import Registry
from alharness.render.styles import Palette
from alharness.site.front_page import FrontPage
from alharness.site.pages import render
from alharness.site.table_page import TablePage
from alharness.store.files import ArmRecords
from made_up import arm, curves, record, runs


def table_page(arms):
    [table] = result_tables(arms)
    return TablePage(table, Registry(), Palette([table]))


def table_html(arms):
    alone = {"files": [], "neighbours": {}, "models": None, "is_explained": False}
    return render("table.html", page=table_page(arms), **alone)


def front_html(arms, *, submitted=True):
    """The front page of a leaderboard or, if the arms were not submitted, of a user's report."""
    found = result_tables([replace(each, file=Path("x")) for each in arms] if submitted else arms)
    return render(
        "front.html", page=FrontPage(found, Registry()), folders=dict.fromkeys(found, "x")
    )


def rows(page, table):
    """The text of each visible row's cells."""
    read = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    found = page.locator(table).first.locator("tbody tr:visible").evaluate_all(read)
    return [[" ".join(cell.split()) for cell in row] for row in found]


def ceiling(score):
    made = arm(data="toy", ceiling=True)
    whole_pool = {"picked": (), "labels": 1000, "cost": 1000}
    records = [record(arm(), seed, [score] * 3) for seed in range(5)]
    return ArmRecords(
        made,
        [
            each.model_copy(
                update={
                    "run": each.run.model_copy(update={"arm": made}),
                    "rounds": [each.rounds[-1].model_copy(update=whole_pool)],
                }
            )
            for each in records
        ],
        5,
    )


def crowd(dataset="toy"):
    where, first = {"dataset": dataset, "data": dataset}, Component(name="herd", label="maxherding")
    others = [
        arm(f"least-confidence-{i}", augmenter="label-names", first=first, **where)
        for i in range(30)
    ]
    others += [arm("margin", **where), arm("margin", augmenter="eda", **where)]
    lifted = [runs(each, curves(5, 0.05, seed=i)) for i, each in enumerate(others, len(dataset))]
    return [runs(arm(**where), curves(5)), runs(arm("poor", **where), curves(5, -0.1, 1)), *lifted]


def address(page):
    """The page's address now. Playwright's own `url` learns of a change only a little later."""
    return page.evaluate("location.href")
