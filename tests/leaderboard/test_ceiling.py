"""The ceiling runs, resumes, is submitted and is verified like any arm, but never competes."""

import shutil

import numpy as np
import pytest

import alharness
from alharness.store.folder import Store
from leaderboard.board import bench, falsify, said, shift, submitted, verified
from made_up import arm, record, runs
from support import SMALL, first_run, outcome, plan, simulate


@pytest.fixture(scope="module")
def _with_ceiling(_benched, tmp_path_factory):
    folder = shutil.copytree(_benched, tmp_path_factory.mktemp("ceiling") / "work")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        bench(ceiling=True)
    return folder


@pytest.fixture
def with_ceiling(_with_ceiling, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(_with_ceiling, tmp_path / "work"))


def ceiling_files():
    records = [r for r in alharness.load().records if r.run.arm.ceiling]
    return [Store("results").path(record.run) for record in records]


def test_it_changes_no_other_arm():
    *others, ceiling = plan(ceiling=True).arms
    assert [each.arm for each in others] == [each.arm for each in plan().arms]
    assert ceiling.arm.label == "ceiling"
    assert ceiling.arm.identity != others[0].arm.identity


@pytest.mark.usefixtures("with_ceiling")
def test_it_scores_what_a_start_of_the_whole_pool_scores():
    [stored] = [r for r in alharness.load().records if r.run.arm.ceiling and r.run.seed == 0]
    whole = simulate(SMALL | {"start": "100%", "budget": "100%"}, dataset="toy.csv").rounds
    assert outcome(stored.rounds) == [outcome(whole)[0] | {"picked": ()}]
    assert stored.rounds[0].labels == len(first_run(dataset="toy.csv")[1].pool)


@pytest.mark.usefixtures("with_ceiling")
def test_only_its_missing_runs_are_made_again(capsys):
    before = alharness.load().leaderboard().ceiling[0]
    ceiling_files()[2].unlink()
    assert "without 1 of its seeds" in " ".join(alharness.load().render().split())
    assert bench(ceiling=True).leaderboard().ceiling[0] == before
    assert "10 runs, of which 9 stored already" in capsys.readouterr().err


@pytest.mark.usefixtures("with_ceiling")
def test_it_is_submitted_and_verified():
    assert "ceiling, logreg on toy: added" in submitted()
    assert said(verified("board")).endswith("4 arms: 4 verified.")
    assert "The ceiling, logreg trained on all" in alharness.load("board").render()


@pytest.mark.usefixtures("with_ceiling")
@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (shift(-0.05), "below the replay's"),
        (lambda record: record["rounds"][0].update(cost=100), "does not buy the whole pool"),
    ],
)
def test_a_false_one_fails(change, reason):
    falsify(ceiling_files(), change)
    assert reason in said(verified())


def made_up_results():
    whole_pool = record(arm(), curve=(0.8, 0.8, 0.8))
    last = whole_pool.rounds[-1].model_copy(update={"picked": (), "labels": 1000, "cost": 1000})
    of = arm().model_copy(update={"ceiling": True})
    ceiling = runs(of, [])
    ceiling.records.append(
        whole_pool.model_copy(update={"run": alharness.Run(arm=of, seed=0), "rounds": (last,)})
    )
    curves = {"random": (0.5, 0.6, 0.7), "fast": (0.6, 0.72, 0.8), "early": (0.77, 0.78, 0.79)}
    return alharness.Results([ceiling, *(runs(arm(name), [c]) for name, c in curves.items())])


def test_tables_give_the_labels_that_reach_95_percent_of_it():
    results = made_up_results()
    costs = results.leaderboard().groupby("sampler").cost_to_ceiling.first().to_dict()
    assert costs == pytest.approx({"fast": 250, "early": 100, "random": np.nan}, nan_ok=True)
    rows = [line.split() for line in results.render().splitlines() if " + none " in line]
    assert [row[-1] for row in rows[:3]] == ["<=100", "250", ">300"]


def test_it_is_a_line_in_the_curves_and_no_baseline():
    results = made_up_results()
    [axes] = results.plot().axes
    assert list(axes.lines[-1].get_ydata()) == [0.8, 0.8]
    with pytest.raises(alharness.UsageError, match="no arm 'ceiling'"):
        results.render(baseline="ceiling")


def test_it_is_refused_where_the_remainder_is_scored():
    with pytest.raises(alharness.UsageError, match="leaves nothing for f1_remainder"):
        plan(SMALL | {"also_report": "f1_remainder"}, ceiling=True)
