"""Labellers and assistants from a command to its tables, pages and replay."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import alharness
from support import run, toy_frame, write

STUDY = """
dataset = "toy.csv"
seeds = 5
jobs = 1
set = { start = 30, batch = 15, budget = 60 }

[[grid]]
assistant = ["column:name=llm", "noisy:rate=0.1", "column:name=constant"]

[[grid]]
labeller = "column:name=unsure"
sampler = "margin"
ceiling = true
"""


@pytest.fixture(scope="module")
def studied(tmp_path_factory):
    folder, frame = tmp_path_factory.mktemp("labellers"), toy_frame(600)
    rows, rng = np.arange(len(frame)), np.random.default_rng(0)
    # Each class has so many words that a few labels cannot teach them all.
    words = [f"{c}{a}{b}" for c in ("", "x") for a in "abcdefghij" for b in "abcdefghij"]
    frame["text"] = [
        " ".join(label + word for word in rng.choice(words, 2)) for label in frame.label
    ]
    llm, unsure = frame.label.where(rows % 20 > 0, "film"), frame.label.where(rows % 4 > 0, "")
    frame.assign(llm=llm, unsure=unsure, constant="food").to_csv(folder / "toy.csv", index=False)
    return folder, alharness.bench(write(folder / "study.toml", STUDY), out=folder / "results")


@pytest.fixture
def results(studied, monkeypatch):
    monkeypatch.chdir(studied[0])
    return studied[1]


def paragraph(results, assistant):
    printed = " ".join(results.render("markdown").split())
    return re.search(f"Assistant {assistant}: (.*?)(Assistant |###|$)", printed)[1]


def test_each_labeller_has_its_own_table_and_baseline_and_both_roles_have_columns(results):
    table = results.leaderboard().query("labels == 60")
    baselines = table.query("verdict == 'baseline'")
    assert sorted(baselines.labeller) == ["column:name=unsure", "truth"]
    assert set(baselines.assistant) == {"none"}
    assert {"labeller", "assistant"} <= set(results.scores())
    assert re.search(r"abstained on up to 2\d%", results.render())


def test_the_words_give_the_saving_its_price_and_the_assistant_s_own_score(results):
    said = paragraph(results, "column:name=llm")
    assert "saves at least 30 labels" in said
    assert "begins above the baseline's final score" in results.render("markdown")
    assert f"less than {30 / 420:.1%} of one by the labeller" in said
    assert float(re.search(r"By itself it scores ([\d.]+),", said)[1]) == pytest.approx(
        0.96, abs=0.02
    )
    assert "Simply asking the assistant beats the classifier" in said


def test_a_useless_assistant_is_left_out_and_changes_no_score(results):
    said = paragraph(results, "column:name=constant")
    assert "not shown to save" in said
    assert "left out of 100%" in said
    assert "The classifier beats" in said
    scores = results.scores().query("labeller == 'truth'").groupby("assistant").f1.agg(list)
    assert scores["column:name=constant"] == scores["none"]


def test_a_simulated_assistant_is_marked_listed_last_and_never_ranked(results):
    table = results.leaderboard().query("labels == 60 and labeller == 'truth'")
    assert table.assistant.tolist()[-1] == "noisy:rate=0.1"
    assert "simulated from the true labels" in " ".join(results.render().split())
    ranks = results.leaderboard(across="datasets").query("labeller == 'truth'")
    assert ranks[ranks.mean_rank.isna()].assistant.tolist() == ["noisy:rate=0.1"]


def test_the_curves_and_the_page_show_the_assistant_alone(results):
    names = [text.get_text() for axes in results.plot().axes for text in axes.texts]
    assert "column:name=llm alone" in names
    run("report", "--out=site")
    pages = "".join(page.read_text() for page in Path("site").glob("*/index.html"))
    for part in ("saves at least", "column:name=llm alone", "--assistant column:name=llm"):
        assert part in pages


def test_explain_trains_with_the_same_answers(results):
    explained = alharness.explain(results, seeds=5, jobs=1).calibration()
    assert "random + none with column:name=llm" in set(explained.arm)
    assert set(explained.labeller) == {"truth", "column:name=unsure"}


def test_runs_verify_unless_the_answers_or_the_assistant_s_score_differ(results, tmp_path):
    run("verify", "results", "--all", "--jobs=1")
    [path, *_] = (p for p in Path("results").rglob("seed-0.json") if "name=llm" in p.read_text())
    honest = path.read_text()
    record = json.loads(honest)
    record["assistant"]["scores"]["f1"] -= 0.2
    path.write_text(json.dumps(record))
    said = run("verify", str(path.parent), "--jobs=1", status=1).stdout
    path.write_text(honest)
    assert "misstates its assistant's own score" in " ".join(said.split())

    pd.read_csv("toy.csv").assign(llm="film").to_csv(tmp_path / "toy.csv", index=False)
    said = run("verify", str(path.parent.resolve()), "--jobs=1", status=1, cwd=tmp_path).stdout
    assert "columns are not those that it ran with" in " ".join(said.split())


def test_a_leaderboard_takes_only_answers_that_anyone_can_replay(here):
    class Private:
        def label(self, request):
            return [0] * len(request.texts)

    toy_frame(900).to_csv("toy.csv", index=False)
    alharness.bench(
        dataset="toy.csv", protocol="compact", assistant=Private, baselines=False, jobs=1
    )
    assert "no one could replay" in run("submit", "--to=board", status=2).stderr
