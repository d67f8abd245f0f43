"""A user's own study, with its uneven seeds and its own columns."""

import re
from pathlib import Path

import numpy as np
import pytest

import alharness
from alharness.analysis.ranking import rankings
from alharness.analysis.table import result_tables
from alharness.render.paper_table import paper_tables
from alharness.results import Results
from made_up import arm, curves, runs
from support import SMALL, run, toy_frame


def uneven():
    """The first five seeds are easy for every arm, and `few` has only those."""
    luck = np.array([0.05] * 5 + [-0.05] * 7)[:, None]
    return [
        runs(arm(), curves(12) + luck),
        runs(arm("many"), curves(12, 0.02, seed=1) + luck),
        runs(arm("few"), curves(5, seed=2) + luck[:5]),
    ]


def test_an_arm_with_fewer_seeds_is_compared_on_those_that_it_has():
    [table] = result_tables(uneven())
    many, few = (
        next(c for c in table.comparisons if n in c.row.arm.label) for n in ("many", "few")
    )
    assert few.row.aulc > many.row.aulc
    assert table.rows[0] is many.row
    assert few.final.welch.delta == pytest.approx(few.final.paired.delta)
    assert abs(few.final.welch.delta) < 0.01


def test_it_is_marked_in_tables_legends_and_sentences():
    results = Results(uneven())
    said = " ".join(results.render().split())
    assert "few + none 5/12" in said
    assert said.partition("Verdict:")[2].count("few + none (5 of 12 seeds)") == 1
    legend = [text.get_text() for text in results.plot().axes[0].get_legend().get_texts()]
    assert {"few + none (5 of 12 seeds)", "many + none"} <= set(legend)


def test_the_paper_s_table_gives_its_difference_on_those_seeds():
    [table] = paper_tables(*rankings(result_tables(uneven())))
    start = [row[0] for row in table.rows].index("few")
    delta = (curves(5, seed=2) - curves(12)[:5])[:, -1].mean()
    assert table.rows[start + 1][1].endswith("(5)")
    assert table.rows[start + 2][1].startswith(f"{delta:+.3f}, p ")


def test_explain_sets_it_beside_the_same_seeds_of_the_baseline(here):
    study = {"dataset": "toy.csv", "set": SMALL, "jobs": 1}
    alharness.bench(sampler="margin", seeds=2, **study)
    alone = alharness.explain(seeds=2, jobs=1).render()
    alharness.bench(seeds=8, **study)
    among_more = alharness.explain(seeds=2, jobs=1).render()
    ends = [
        re.search(r"ends\sat\s(\S+)\sagainst\s([\d.]{5})", e).groups() for e in (alone, among_more)
    ]
    assert ends[0] == ends[1]
    assert "margin + none (2 of 8 seeds)" in among_more


@pytest.fixture
def survey(here):
    """A file whose labels only an option can find, which lies where no command would look."""
    frame = toy_frame().rename(columns={"label": "how felt"})
    frame["size"] = np.where(frame.index % 2, "small", "large")
    Path("data").mkdir()
    frame.to_csv("data/survey.csv", index=False)
    study = {"dataset": "data/survey.csv", "sampler": "margin", "set": SMALL, "jobs": 1}
    alharness.bench(label_column="how felt", **study)
    return study


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (["explain"], "trained again"),
        (["verify", "results"], "verified"),
        (["report", "--explain", "--out", "site"], "Open site"),
    ],
)
def test_a_named_file_is_read_by_the_recorded_columns(survey, command, said):
    done = run(*command, "--dataset", "data/survey.csv", "--jobs", "1")
    assert said in done.stdout + done.stderr


def test_a_named_file_that_cannot_be_read_is_reported_with_its_cause(survey):
    Path("empty.csv").touch()
    for name, cause in {"empty.csv": "empty.csv: ", "absent.csv": "absent.csv"}.items():
        with pytest.raises(alharness.UsageError, match=cause):
            alharness.explain(dataset=name, jobs=1)
    with pytest.raises(alharness.UsageError, match="typo"):
        alharness.explain(dataset="data/survey.csv", label_column="typo", jobs=1)


def test_two_label_columns_of_one_file_are_named_by_their_columns(survey):
    alharness.bench(label_column="size", **survey)
    assert set(alharness.load().scores().dataset) == {"survey (how felt)", "survey (size)"}
