"""All the files of a report, by their paths in the site."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from alharness.analysis.contests import Contest, View, contests
from alharness.analysis.frames import leaderboard_frame
from alharness.errors import UsageError
from alharness.explaining.evidence import Evidence
from alharness.records import digest
from alharness.registry.discovery import Registry
from alharness.render.across_tables import datasets_table
from alharness.render.curves import as_file
from alharness.render.formats import TABLE_FORMATS, as_csv
from alharness.render.tables import TextTable, contest_table, ranking_table
from alharness.site.contest_page import ContestPage
from alharness.site.explain_page import explain_files
from alharness.site.figures import curves_figure, differences_figure
from alharness.site.front_page import FrontPage
from alharness.site.pages import render
from alharness.store.files import ArmRecords

Files = Iterator[tuple[str, bytes]]


def site_files(
    registry: Registry, arms: Sequence[ArmRecords], view: View, evidence: Sequence[Evidence] = ()
) -> Files:
    """The contests that come with evidence get a page that explains them."""
    found = [
        c for c in contests(arms, view) if any(contender.samples for contender in c.contenders)
    ]
    if not found:
        raise UsageError("No run in the folder has finished yet.")
    folders, front = _folders(found), FrontPage(found, registry)
    yield ".nojekyll", b""
    yield "index.html", render("front.html", page=front, folders=folders)
    yield from _for_papers("ranking", list(map(ranking_table, front.rankings)))
    yield from _for_papers("across", list(map(datasets_table, front.rankings)))
    for contest, folder in folders.items():
        page = ContestPage(contest, registry)
        files = dict(_downloads(page))
        explained = explain_files(contest, evidence)
        context = {"files": list(files), "folders": folders, "is_explained": bool(explained)}
        files |= explained | {"index.html": render("contest.html", page=page, **context)}
        yield from ((f"{folder}/{name}", content) for name, content in files.items())


def _downloads(page: ContestPage) -> Files:
    contest = page.contest
    yield from _for_papers("table", [contest_table(contest)])
    yield "table.csv", as_csv(leaderboard_frame([contest], pairs=False)).encode()
    figures = {"curves": curves_figure(page), "differences": differences_figure(page)}
    for name, figure in figures.items():
        if figure:
            yield f"{name}.pdf", as_file(figure, "pdf")
            figure.set_layout_engine(None)  # Laying it out again would take as long as drawing it.
            yield f"{name}.svg", as_file(figure, "svg")


def _for_papers(name: str, tables: Sequence[TextTable]) -> Files:
    for suffix, format in (("tex", "latex"), ("md", "markdown")):
        yield f"{name}.{suffix}", ("\n\n".join(map(TABLE_FORMATS[format], tables)) + "\n").encode()


def _folders(contests: Sequence[Contest]) -> dict[Contest, str]:
    """Names that are safe in any address and file system, and stay the same as arms are added."""
    parts = {
        c: [c.setting.dataset, c.setting.model, c.setting.protocol, c.metric] for c in contests
    }
    plain = {
        contest: "_".join(
            re.sub(r"[^a-z0-9]+", "-", n.lower())[:30].strip("-") or "x" for n in names
        )
        for contest, names in parts.items()
    }
    uses = Counter(plain.values())
    return {
        c: name if uses[name] == 1 else f"{name}_{digest(parts[c])}" for c, name in plain.items()
    }
