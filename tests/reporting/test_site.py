import html
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

import alharness
from alharness.registry.discovery import Registry
from alharness.reporting.figures import curves_figure
from alharness.reporting.folder import write_site
from alharness.reporting.selection import featured, styles
from alharness.reporting.site import site_files
from alharness.results.contests import View, contests
from alharness.results.store import Store
from made_up import arm, curves, runs, store
from support import SMALL_ARGUMENTS, run, write


def files(folder):
    return dict(site_files(Registry(), Store(folder), View()))


def test_the_commands_on_a_page_make_the_same_runs(here):
    write("mine.toml", 'score_at = ["10%"]\n[parameters.model]\nlogreg = { c = 1.5 }')
    rules = ["--protocol", "mine.toml", *SMALL_ARGUMENTS]
    run("bench", *rules, "--sampler", "margin", "--sampler", "ee:alpha=0.5,explore=0.25")
    run("bench", *rules, "--augmenter", "eda:n=2", "--no-baselines", "--seeds", "3")
    Path("mine.toml").unlink()
    [page] = [text.decode() for name, text in files("results").items() if "/index" in name]
    assert "Put the data set&#39;s file in the place of toy." in page
    for command in re.findall(r"<pre[^>]*><code>(.*?)</code>", page, re.DOTALL):
        words = shlex.split(html.unescape(command).replace("\\\n", ""))
        run(*("toy.csv" if word == "toy" else word for word in words[1:]), "--out", "again")
    first, again = (
        alharness.load(folder).scores().drop(columns=["seconds", "protocol"])
        for folder in ("results", "again")
    )
    assert first.equals(again)


def test_the_same_records_give_the_same_files(tmp_path):
    store(tmp_path, [(arm(), curves(3)), (arm("rival"), curves(3, seed=1))])
    made = files(tmp_path)
    assert made == files(tmp_path)
    for figure in ("curves", "differences"):
        assert b"/Type3" not in made[f"toy_logreg_quick_f1/{figure}.pdf"]
        assert b"rival + none" in made[f"toy_logreg_quick_f1/{figure}.svg"]


@pytest.mark.filterwarnings("error")
def test_long_names_leave_room_for_the_figures(tmp_path):
    name = "a long name " * 30
    store(tmp_path, [(arm(s, dataset=name, model=name), curves(3)) for s in ("random", name)])
    assert sum(file.endswith(".pdf") for file in files(tmp_path)) == 2


def test_names_neither_escape_the_site_nor_share_a_page(tmp_path):
    store(tmp_path, [(arm(dataset=name), curves(2)) for name in ("../Toy", "toy", "新闻", "评论")])
    pages = [name for name in files(tmp_path) if name.endswith("/index.html")]
    assert len(pages) == 4
    assert all(re.fullmatch(r"[a-z0-9_-]+/index.html", name) for name in pages)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("preamble", [b"", rb"\usepackage{graphicx}"])
def test_the_latex_tables_compile(tmp_path, preamble):
    names = ["random", "least-confidence", r"a_b$%&#\input{x}", "[x]"]
    store(tmp_path, [(arm(name), curves(3, seed=i)) for i, name in enumerate(names)])
    tables = b"".join(text for name, text in files(tmp_path).items() if name.endswith(".tex"))
    paper = rb"\documentclass{article}%b\begin{document}%b\end{document}" % (preamble, tables)
    (tmp_path / "paper.tex").write_bytes(paper)
    command = ["pdflatex", "-halt-on-error", "paper.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert "Overfull" not in log


def test_a_crowded_chart_starts_with_distinct_curves_in_distinct_styles():
    rivals = [runs(arm(f"s{i}"), curves(3, i / 100, seed=i)) for i in range(1, 12)]
    placebo = runs(arm("s11", augmenter="repeat"), curves(3, 0.11, seed=11))
    [contest] = contests([runs(arm(), curves(3, -0.1)), placebo, *rivals])
    shown = featured(contest)
    assert " ".join(entry.arm.sampler.label for entry in shown) == "s11 s10 s9 s8 s7 s1 random"
    assert len({styles(contest)[entry].colour for entry in shown}) == 7
    assert len(set(styles(contest).values())) == 13


def test_a_new_report_replaces_the_last_and_nothing_else(tmp_path):
    site = tmp_path / "site"
    write(site / "CNAME", "example.org")
    write_site(site, {"index.html": b"old", "gone/index.html": b"old"})
    with (site / ".alharness-files").open("a") as listed:
        listed.write("../precious\n")
    write(tmp_path / "precious", "kept")
    write_site(site, {"index.html": b"new"})
    assert sorted(path.name for path in site.glob("[!.]*")) == ["CNAME", "index.html"]
    assert (tmp_path / "precious").exists()
    with pytest.raises(alharness.UsageError, match="CNAME is not from a report"):
        write_site(site, {"index.html": b"newer", "CNAME": b""})
    assert (site / "index.html").read_text() == "new"


@pytest.mark.parametrize("name", ["a", "power-margin", "a name of many words " * 9])
def test_a_papers_legend_is_whole_and_hides_no_curve(name):
    arms = [runs(arm(f"{i}{name}"), curves(3, -0.05 * i, seed=i)) for i in range(1, 9)]
    [contest] = contests([runs(arm(), curves(3)), *arms])
    figure = curves_figure(contest)
    figure.draw_without_rendering()
    [axes] = figure.axes
    legend = figure.legends[0].get_window_extent()
    assert legend.y1 < axes.xaxis.label.get_window_extent().y0
    assert all(figure.bbox.contains(*corner) for corner in legend.corners())
