"""Tables and figures for papers."""

import io
import re
import shutil
import subprocess
import unicodedata
from dataclasses import replace

import numpy as np
import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure
from pypdf import PdfReader
from scipy.stats import ttest_ind

from alharness.analysis.ranking import rankings
from alharness.analysis.table import result_tables
from alharness.render.fonts import with_fonts
from alharness.render.latex import as_latex
from alharness.render.paper_table import paper_tables
from alharness.render.tables import ranking_table, text_table
from alharness.site.figures import curves_figure, differences_figure
from alharness.store.files import Timing
from browsing import table_page
from made_up import arm, curves, runs

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


def table_of(names, **how):
    arms = [runs(arm(name, **how), curves(3, seed=i)) for i, name in enumerate(["random", *names])]
    return as_latex(text_table(table_page(arms).table))


def compiled(folder, body, preamble=""):
    """The log, and what references will read."""
    paper = rf"\documentclass{{article}}{preamble}\begin{{document}}{body}\end{{document}}"
    (folder / "paper.tex").write_text(paper, "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    return done.stdout, (folder / "paper.aux").read_text("utf-8")


@needs_latex
def test_a_table_needs_no_package_and_has_a_label(tmp_path):
    log, labels = compiled(tmp_path, table_of(["least-confidence", r"a_b$%&#\input{x}", "[x]"]))
    assert "Overfull" not in log
    assert r"\newlabel{tab:logreg-on-toy-protocol-quick-f1}{{1}" in labels


@needs_latex
def test_any_name_compiles_and_any_length_fits_its_pages(tmp_path):
    names = ["ee:α=0.5", "Größe", "新闻", "привет", "🙂", "".join(map(chr, range(0xA1, 0x180)))]
    many = table_of([f"s{i}" for i in range(70)], dataset="评论")
    odd = table_of(names[:-1], dataset="新闻α")
    letters = table_of([names[-1][start : start + 8] for start in range(0, 224, 8)])
    log, labels = compiled(tmp_path, odd + many + letters, r"\usepackage{graphicx}")
    assert "too large" not in log
    assert r"ee:$\alpha$=0.5" in odd
    assert "Größe" in odd
    found = re.findall(r"\\newlabel\{(.*?)\}", labels)
    assert len(set(found)) == len(found) == (odd + many + letters).count(r"\caption") > 5


@needs_latex
def test_a_ranking_on_many_data_sets_is_cut_to_the_width_of_a_page(tmp_path):
    names = [f"long-data-set-{number}" for number in range(10)]
    arms = [
        runs(arm(sampler, dataset=name, data=name), curves(3, seed=len(sampler)))
        for name in names
        for sampler in ("random", "least-confidence")
    ]
    latex = as_latex(ranking_table(*rankings(result_tables(arms))))
    assert [latex.count(f"& {name} ") for name in names] == [1] * 10
    log, _ = compiled(tmp_path, latex.replace(r"\makebox[\linewidth]", r"\hbox to\linewidth"))
    assert "Overfull" not in log


def read_pdf(folder):
    return [page.extract_text() for page in PdfReader(folder / "paper.pdf").pages]


@needs_latex
def test_a_greek_name_can_be_read(tmp_path, capsys):
    log, _ = compiled(tmp_path, table_of(["λόγος"], dataset="σχόλια"))
    letters = "".join(filter(str.isalpha, unicodedata.normalize("NFKD", read_pdf(tmp_path)[0])))
    assert "σχoλια" in letters  # TeX has one letter for omicron and o.
    assert "Overfull" not in log
    assert not capsys.readouterr().err


@needs_latex
def test_for_a_chinese_name_the_command_and_the_pdf_name_the_engine(tmp_path, capsys):
    compiled(tmp_path, table_of(["a"], dataset="顾客意见"))
    assert "cannot set 顾客意见. Compile the tables with XeLaTeX" in capsys.readouterr().err
    assert "(use XeLaTeX)" in read_pdf(tmp_path)[0]


@needs_latex
def test_the_paper_s_table_fits_a_page_with_five_data_sets(tmp_path):
    datasets = ["ag-news", "banking77", "counterfactual", "imdb", "rotten-tomatoes"]
    samplers = ["random", "least-confidence", *(f"sampler-{i}" for i in range(6))]
    arms = [(s, "none") for s in samplers] + [("least-confidence", "label-names")]
    timing = Timing(machine="a laptop", device="cpu", seed=0, seconds=(1, 2, 1234))
    made = [
        replace(runs(arm(s, augmenter=a, dataset=d), curves(5, seed=i)), timing=timing)
        for d in datasets
        for i, (s, a) in enumerate(arms)
    ]
    [table] = paper_tables(*rankings(result_tables(made)))
    log, _ = compiled(
        tmp_path, as_latex(table).replace(r"\makebox[\linewidth]", r"\hbox to\linewidth")
    )
    assert "Overfull" not in log
    assert "too large" not in log
    [text] = read_pdf(tmp_path)
    assert "none" not in text
    own, usual = curves(5, seed=1)[:, -1], curves(5)[:, -1]
    start = [row[0] for row in table.rows].index("least-confidence")
    assert [row[1] for row in table.rows[start : start + 4]] == [
        f"{own.mean():.3f} ±{own.std(ddof=1):.3f}",
        f"max {own.max():.3f}",
        f"p {ttest_ind(own, usual, equal_var=False).pvalue:.3f}",
        "1,234 s",
    ]


def test_a_font_that_was_installed_after_the_first_figure_is_found(monkeypatch):
    """Matplotlib's own STIX stands for the new font: it has a letter that DejaVu Sans lacks."""
    fonts = font_manager.fontManager.ttflist
    [new] = (font.fname for font in fonts if font.fname.endswith("STIXGeneral.ttf"))
    before = [font for font in fonts if font.fname.endswith("DejaVuSans.ttf")]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", before)
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [new])
    figure = Figure()
    name = figure.text(0, 0, "の")
    with_fonts(figure)
    assert "STIXGeneral" in name.get_fontfamily()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("draw", [curves_figure, differences_figure])
def test_a_chinese_name_is_no_row_of_boxes(draw):
    if not any("CJK" in font.name for font in font_manager.fontManager.ttflist):
        pytest.skip("needs a Chinese font")
    arms = [runs(arm(name, dataset="新闻"), curves(3)) for name in ("random", "边际")]
    draw(table_page(arms)).savefig(io.BytesIO(), format="pdf")  # A missing glyph would warn.


def test_the_curves_show_the_winner_behind_noisier_arms():
    luck = np.array([[0.1], [-0.1], [0], [0.1], [-0.1]])
    noisy = [curves(5, 0.05, seed=i) + luck for i in range(8)]
    arms = [runs(arm(f"noisy{i}"), scores) for i, scores in enumerate(noisy)]
    arms += [runs(arm(), curves(5)), runs(arm("last"), curves(5, -0.1, seed=1))]
    page = table_page([*arms, runs(arm("winner"), curves(5, 0.02, seed=2))])
    names = [text.get_text() for text in curves_figure(page).legends[0].get_texts()]
    assert (len(names), names[-3:]) == (7, ["winner + none", "random + none", "last + none"])


def test_two_seeds_flatten_no_figure():
    arms = [runs(arm(), curves(5)), runs(arm("two"), [[0.5, 0.6, 0.7], [0.8, 0.9, 0.95]])]
    low, high = curves_figure(table_page(arms)).axes[0].get_ylim()
    assert 0.55 < low < high < 0.9
    assert np.ptp(differences_figure(table_page(arms)).axes[0].get_xlim()) < 0.1


@pytest.mark.parametrize("name", ["a", "power-margin", "a name of many words " * 9])
def test_the_legend_is_whole_and_hides_no_curve(name):
    arms = [runs(arm(f"{i}{name}"), curves(3, -0.05 * i, seed=i)) for i in range(1, 9)]
    figure = curves_figure(table_page([runs(arm(), curves(3)), *arms]))
    figure.draw_without_rendering()
    [axes] = figure.axes
    legend = figure.legends[0].get_window_extent()
    assert legend.y1 < axes.xaxis.label.get_window_extent().y0
    assert all(figure.bbox.contains(*corner) for corner in legend.corners())
