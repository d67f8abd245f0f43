"""Single pages from made-up arms, without the figures that make a whole report slow."""

from alharness.analysis.contests import contests
from alharness.registry.discovery import Registry
from alharness.site.contest_page import ContestPage
from alharness.site.front_page import FrontPage
from alharness.site.pages import render


def contest_page(arms):
    [contest] = contests(arms)
    return ContestPage(contest, Registry())


def contest_html(arms):
    alone = {"files": [], "folders": {}, "is_explained": False}
    return render("contest.html", page=contest_page(arms), **alone)


def front_html(arms):
    found = contests(arms)
    return render(
        "front.html", page=FrontPage(found, Registry()), folders=dict.fromkeys(found, "x")
    )


def rows(page, table):
    """The text of each visible row's cells."""
    read = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    found = page.locator(table).first.locator("tbody tr:visible").evaluate_all(read)
    return [[" ".join(cell.split()) for cell in row] for row in found]
