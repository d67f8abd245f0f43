"""Single pages from made-up arms, without the figures that make a whole report slow."""

from alharness.analysis.table import result_tables
from alharness.registry.discovery import Registry
from alharness.site.front_page import FrontPage
from alharness.site.pages import render
from alharness.site.table_page import TablePage


def table_page(arms):
    [table] = result_tables(arms)
    return TablePage(table, Registry())


def table_html(arms):
    alone = {"files": [], "folders": {}, "is_explained": False}
    return render("table.html", page=table_page(arms), **alone)


def front_html(arms):
    found = result_tables(arms)
    return render(
        "front.html", page=FrontPage(found, Registry()), folders=dict.fromkeys(found, "x")
    )


def rows(page, table):
    """The text of each visible row's cells."""
    read = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    found = page.locator(table).first.locator("tbody tr:visible").evaluate_all(read)
    return [[" ".join(cell.split()) for cell in row] for row in found]
