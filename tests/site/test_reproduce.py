"""The commands that a page prints, run as they stand."""

import html
import re
import shlex
import subprocess
import tomllib
from pathlib import Path

import pytest

import alharness
from alharness.records import Component, DataOrigin
from alharness.store.files import ArmRecords
from alharness.store.folder import Store
from browsing import front_html, table_html, table_page
from made_up import arm, curves, runs
from support import COMMAND, SMALL, plan, run, toy_frame, write

ROOT = Path(__file__).parents[2]
SIZES = [f"--set={key}={value}" for key, value in SMALL.items()]


def printed(page, pattern):
    return html.unescape(re.search(f"{pattern}.*?<code>(.*?)</code>", page, re.DOTALL)[1])


def typed(commands, out):
    shell = f'alharness() {{ {shlex.join(COMMAND)} "$@" --jobs 1 --out {out}; }}\n{commands}'
    subprocess.run(["bash", "-ec", shell], check=True, stdout=subprocess.DEVNULL)


def scores(folder):
    return alharness.load(folder).scores().filter(regex="^(?!.*seconds$|protocol$)")


def planned(**choices):
    return [ArmRecords(each.arm, [], each.seeds) for each in plan(**choices).arms]


def test_each_kind_of_command_makes_the_same_runs_on_a_user_s_file(here):
    """The file has a named data set's name, and columns that the reader would not have chosen."""
    frame, decoy = toy_frame().add_prefix("my "), toy_frame(seed=1)
    Path("private").mkdir()
    frame.join(decoy).to_csv("private/imdb.csv", index=False)
    write("mine.toml", 'score_at = ["10%"]\n[parameters.model]\nlogreg = { c = 1.5 }')
    bench = ["bench", "--protocol", "mine.toml", "--dataset", "private/imdb.csv", *SIZES]
    bench += ["--text-column", "my text", "--text-column", "text", "--label-column", "my label"]
    run(*bench, "--jobs", "1", "--sampler", "ee:alpha=0.5,explore=0.25", "--ceiling")
    other = ["--first", "coreset", "--augmenter", "aeda", "--no-baselines", "--seeds", "3"]
    run(*bench, "--jobs", "1", *other)
    Path("mine.toml").unlink()
    assert not any("private" in path.read_text() for path in Path("results").rglob("*.json"))

    page = table_html(Store("results").latest()).decode()
    assert "Put imdb.csv in the folder where you run." in page
    Path("private/imdb.csv").rename("imdb.csv")
    typed(printed(page, "<summary>coreset then random . aeda"), "again")
    first, again = scores("results"), scores("again")
    its_own = "first == 'coreset' and augmenter == 'aeda'"
    assert again.query(its_own).values.tolist() == first.query(its_own).values.tolist()
    assert any(each.arm.is_baseline for each in Store("again").latest())
    typed(printed(page, 'id="all-arms"'), "all")
    assert scores("all").equals(first)
    assert len(alharness.picks("results").text.unique()) > 30  # From the record's own columns.


def test_the_command_for_a_plugin_s_metric_needs_no_protocol_file(here):
    source = """
        import alharness

        @alharness.hookimpl
        def alharness_metrics():
            return {"sureness": lambda truth, probabilities: probabilities.max(axis=1).mean()}
    """
    plugin = write("metric.py", source)
    alharness.bench(dataset="toy.csv", plugin=plugin, set=SMALL | {"metric": "sureness"}, jobs=1)
    page = table_html(Store("results").latest()).decode()
    assert "the plugin that offers the metric sureness" in page
    typed(printed(page, 'id="all-arms"').strip() + f" --plugin {plugin}", "again")
    assert scores("again").equals(scores("results"))


def test_the_advice_can_be_tried_on_a_visitor_s_file(here):
    winner = arm("margin", augmenter="label-names", first=Component(name="kmeans", label="kmeans"))
    page = front_html([runs(arm(), curves(5)), runs(winner, curves(5, 0.1, seed=1))])
    install, bench = printed(page.decode(), "try them on your own file").split("\n", 1)
    Path("toy.csv").rename("yours.csv")
    typed(f"{bench.strip()} {shlex.join(SIZES)}", "tried")
    tried = {each.arm.label for each in Store("tried").latest()}
    assert install == "pip install ."
    assert {"kmeans then margin + label-names", "random + none"} <= tried


def test_the_install_command_names_the_extras():
    pytest.importorskip("skactiveml")
    assert table_page(planned(sampler=["margin"])).commands.install == "pip install ."
    page = table_html(planned(sampler=["margin", "skactiveml"])).decode()
    assert printed(page, 'id="install"').strip() == "pip install '.[skactiveml]'"
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert "skactiveml" in project["optional-dependencies"]


def test_where_data_came_from_is_recorded_but_makes_no_other_arm(here):
    [from_file] = planned(dataset="toy.csv", label_column="label")
    [from_python] = planned(dataset={"toy": toy_frame()})
    assert from_file.arm.dataset.origin == DataOrigin(file="toy.csv", label_column="label")
    assert from_file.arm.identity == from_python.arm.identity
    [need] = table_page([from_python]).commands.needs
    assert "from Python" in need
    assert "./toy.csv" in need


def test_the_page_names_every_file_that_a_plugin_needs(here):
    source = """
        from pathlib import Path

        def vary(text):
            return text + Path("words.txt").read_text()
    """
    write("aug.py", source)
    write("words.txt", " more")
    alharness.bench(dataset="toy.csv", augmenter="function:call=aug.py:vary", set=SMALL, jobs=1)
    needs = list(table_page(Store("results").latest()).commands.needs)
    assert "The plugins also need aug.py and words.txt, in the folder where you run." in needs
