"""All the files of a report, by their paths in the site."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from alharness.analysis.across_models import across_models
from alharness.analysis.table import ResultTable, View, result_tables
from alharness.errors import UsageError
from alharness.explaining import tables as explanation_tables
from alharness.explaining.evidence import Evidence
from alharness.explaining.figures import draw_apart
from alharness.records import digest
from alharness.registry.discovery import Registry
from alharness.render.across_tables import datasets_table, models_table
from alharness.render.curves import as_file
from alharness.render.formats import TABLE_FORMATS, as_csv
from alharness.render.frames import leaderboard_frame
from alharness.render.paper_table import paper_tables
from alharness.render.styles import Palette
from alharness.render.sweeps import sweep_figure
from alharness.render.tables import TextTable, ranking_table, text_table
from alharness.site.figures import curves_figure, differences_figure
from alharness.site.front_page import FrontPage
from alharness.site.pages import render
from alharness.site.table_page import TablePage, file_name
from alharness.store.files import ArmRecords
from alharness.store.versions import timed_on_one_machine

Files = Iterator[tuple[str, bytes]]


def site_files(
    registry: Registry, arms: Sequence[ArmRecords], view: View, evidence: Sequence[Evidence] = ()
) -> Files:
    """Yield each file's path and content. A table with evidence gets a page that explains it."""
    tables = result_tables(timed_on_one_machine(arms), view)
    found = [table for table in tables if any(row.samples for row in table.rows)]
    if not found:
        raise UsageError("No run in the folder has finished yet.")
    folders, front, palette = _folders(found), FrontPage(found, registry), Palette(found)
    yield ".nojekyll", b""
    yield "index.html", render("front.html", page=front, folders=folders)
    yield from _for_papers("paper", [each for r in front.rankings for each in paper_tables(r)])
    yield from _for_papers("ranking", list(map(ranking_table, front.rankings)))
    yield from _for_papers("across", list(map(datasets_table, front.rankings)))
    models = across_models(found)
    for table, folder in folders.items():
        page = TablePage(table, registry, palette)
        files = dict(_downloads(page))
        explained = _explain_files(page, evidence)
        html = render(
            "table.html",
            page=page,
            files=list(files),
            is_explained=bool(explained),
            neighbours=_neighbours(table, folders),
            models=next(
                (models_table(m, False) for m in models if table.baseline in m.names), None
            ),
        )
        files |= explained | {"index.html": html}
        yield from ((f"{folder}/{name}", content) for name, content in files.items())


def _downloads(page: TablePage) -> Files:
    table = page.table
    yield from _for_papers("table", [text_table(table)])
    yield "table.csv", as_csv(leaderboard_frame([table], pairs=False)).encode()
    figures = {"curves": curves_figure(page), "differences": differences_figure(page)}
    figures |= {name: sweep_figure(table, sweep) for name, sweep in page.sweeps.items()}
    for name, figure in figures.items():
        if figure:
            yield f"{name}.pdf", as_file(figure, "pdf")
            figure.set_layout_engine(None)  # Laying it out again would take as long as drawing it.
            yield f"{name}.svg", as_file(figure, "svg")


def _for_papers(name: str, tables: Sequence[TextTable]) -> Files:
    for suffix, format in (("tex", "latex"), ("md", "markdown")):
        yield f"{name}.{suffix}", ("\n\n".join(map(TABLE_FORMATS[format], tables)) + "\n").encode()


def _folders(tables: Sequence[ResultTable]) -> dict[ResultTable, str]:
    """Name each table's folder, in such a way that new arms do not change the name."""
    words = {
        table: [table.setting.dataset, table.setting.learner, table.setting.protocol, table.metric]
        for table in tables
    }
    plain = {table: "_".join(map(file_name, names)) for table, names in words.items()}
    uses = Counter(plain.values())
    return {
        table: name if uses[name] == 1 else f"{name}_{digest(words[table])}"
        for table, name in plain.items()
    }


def _neighbours(table: ResultTable, folders: dict[ResultTable, str]) -> dict[str, dict[str, str]]:
    """Return, under their headings, the names and folders of the pages that this one links to."""
    models, datasets, like_this = {}, {}, replace(table.setting, dataset="")
    for other, folder in folders.items():
        setting = other.setting
        if other is table:
            continue
        if setting.dataset == table.setting.dataset:
            metric = "" if other.metric == table.metric else f", {other.metric_name}"
            models[f"{setting.learner}, {setting.protocol}{metric}"] = folder
        elif other.metric == table.metric and replace(setting, dataset="") == like_this:
            datasets[setting.dataset] = folder
    return {"Other models on this data set": models, "This model on other data sets": datasets}


def _explain_files(page: TablePage, evidence: Sequence[Evidence]) -> dict[str, bytes]:
    """Return the files that show what `explain` found for this table, if it was asked."""
    for each in evidence:
        if (each.table.setting, each.table.metric) == (page.table.setting, page.table.metric):
            figures = enumerate(draw_apart(each, page.palette), 1)
            panels = {f"explain-{number}.svg": as_file(figure, "svg") for number, figure in figures}
            shown = {"panels": list(panels), "styles": page.palette.of(each.table)}
            html = render("explain.html", evidence=each, tables=explanation_tables, **shown)
            return {"explain.html": html, **panels}
    return {}
