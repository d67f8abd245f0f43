"""`explain` and `export --picks`, on arms whose faults are planted."""

import io
import sys
from pathlib import Path

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import f1_score

import alharness
from alharness.analysis.table import result_tables
from alharness.cli import alharness as command
from alharness.explaining.evidence import typical_seeds
from made_up import arm, results, runs
from support import TOPICS, first_run, run, simulate, toy_frame

cloudpickle.register_pickle_by_value(sys.modules[__name__])  # Workers cannot import it.

RULES = {"start": 12, "batch": 24, "budget": 84, "seeds": 4}
DATA = toy_frame(500)
DATA["text"] = "=<b> " + DATA.text + np.where(DATA.label == "film", " and so on and on", "")


class Longest:
    """It buys only texts on film."""

    def select(self, query):
        return np.argsort([-len(text) for text in query.pool.texts], kind="stable")[: query.n]


class AllFood:
    """It calls 30 texts of the pool food, which a third of them are."""

    def expand(self, query):
        texts = query.pool.texts[:30]
        return alharness.Extra(texts, [query.classes.index("food")] * 30, 0.5)


class Shouting:
    def augment(self, texts, labels, rng):
        return [[f"{text} wow"] for text in texts]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    place = tmp_path_factory.mktemp("explain")
    DATA.to_csv(place / "mine.csv", index=False)
    augmenters = {"food": AllFood(), "wow": Shouting()}
    choices = {"sampler": {"longest": Longest()}, "augmenter": augmenters, "dataset": DATA}
    alharness.bench(**choices, set=RULES, out=place / "results", jobs=1)
    return place


@pytest.fixture(scope="module")
def explanation(folder):
    plugins = [AllFood(), Shouting()]
    return alharness.explain(folder / "results", dataset=DATA, augmenter=plugins, seeds=4, jobs=1)


def of(frame, label):
    return frame[frame.arm == label]


def test_it_names_the_class_and_the_length_that_a_sampler_favours(explanation):
    bought = of(explanation.classes(), "longest + none").set_index(["round", "label"])
    assert bought.share[1:].xs("film", level="label").tolist() == [1, 1, 1]
    assert bought.texts[1, "film"] == 24
    assert of(explanation.lengths(), "longest + none").mean_words.tolist()[1:] == [15, 15, 15]
    found = " ".join(of(explanation.differences(), "longest + none").difference)
    assert 'It bought more texts of "film"' in found


def test_overlap_leaves_the_shared_start_out(explanation, folder):
    picks = alharness.picks(folder / "results", dataset=DATA).query("augmenter == 'none'")
    counts = picks[picks["round"] > 0].groupby(["seed", "id"]).size()
    shared = of(explanation.overlap(), "random + none").set_index("other").shared
    assert shared["longest + none"] == pytest.approx((counts == 2).sum() / (4 * 72))
    assert shared["random + wow"] == 1


def test_class_scores_and_calibration_are_those_of_the_last_model(explanation):
    f1, confidence = [], []
    for seed in range(4):
        test = first_run(RULES, seed, dataset=DATA)[1].test
        model = simulate(RULES, seed=seed, dataset=DATA).learner.classifier()
        probabilities = model.predict_proba(test.texts)
        f1.append(f1_score(test.labels, probabilities.argmax(axis=1), average=None))
        confidence.append(probabilities.max(axis=1).mean())
    scores = of(explanation.class_scores(), "random + none")
    assert scores.label.tolist() == sorted(TOPICS)
    assert scores.f1.tolist() == pytest.approx(np.mean(f1, axis=0))
    [row] = of(explanation.calibration(), "random + none").itertuples()
    assert row.confidence == pytest.approx(np.mean(confidence))
    assert row.error >= abs(row.confidence - row.accuracy) - 1e-9
    bands = of(explanation.length_scores(), "random + none")
    assert bands.accuracy @ bands.share_tested == pytest.approx(row.accuracy)


def test_free_labels_are_checked_against_the_truth(explanation):
    [added] = of(explanation.additions(), "random + food").itertuples()
    assert added.free_labels == 30
    assert 0.2 < added.free_labels_right < 0.5
    free = of(explanation.examples(), "random + food").query("kind == 'free label'")
    assert free.true_label.tolist() == DATA.set_index("text").label[free.text].tolist()
    first, second, *_ = of(explanation.differences(), "random + food").difference
    assert "30 free labels" in first
    assert 'for "food"' in second


def test_variants_are_set_beside_their_originals(explanation):
    variants = of(explanation.examples(), "random + wow").query("kind == 'variant'")
    assert variants.text.tolist() == [f"{text} wow" for text in variants.original] != []
    assert 'most often "wow"' in " ".join(of(explanation.differences(), "random + wow").difference)


def test_it_opens_with_sentences_and_shows_in_a_notebook(explanation):
    title, paragraph, *_ = str(explanation).split("\n\n")
    assert title.startswith("logreg on dataframe")
    assert "random + none over the curve" in " ".join(paragraph.split())
    assert "<b>" not in explanation._repr_markdown_().replace(r"\<b\>", "")
    assert explanation.plot()._repr_png_().startswith(b"\x89PNG")


def test_the_seeds_trained_again_show_the_gap_that_all_seeds_show():
    finals = [0.8, 0.8, 0.8, 0.8, 0.5, 0.5]
    arms = [runs(arm(), [[0.8] * 3] * 6), runs(arm("frail"), [[score] * 3 for score in finals])]
    [table] = result_tables(arms)
    assert sorted(finals[seed] for seed in typical_seeds(table.rows, 3)) == [0.5, 0.8, 0.8]


def test_the_command_goes_on_without_a_plugin_that_is_not_here(folder):
    arguments = ["--dataset", "mine.csv", "--arm", "longest+wow", "--seeds", "1", "--jobs", "1"]
    printed = " ".join(run("explain", *arguments, cwd=folder).stdout.split())
    assert "No model was trained again for longest + wow: the augmenter" in printed
    assert "longest + wow: what it bought, by round" in printed
    assert "longest + none" not in printed


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({}, "the data set dataframe is not here"),
        ({"dataset": toy_frame()}, "is not the data that it ran on"),
        ({"dataset": DATA, "arm": "longest"}, "Did you mean 'longest + "),
        ({"dataset": DATA, "seeds": -1}, "--seeds must be"),
    ],
)
def test_what_cannot_be_explained_is_refused(folder, choices, message):
    with pytest.raises(alharness.UsageError) as error:
        alharness.explain(folder / "results", jobs=1, **choices)
    assert message in str(error.value)


def test_export_gives_each_pick_its_text_and_label(folder, monkeypatch):
    monkeypatch.chdir(folder)
    printed = CliRunner().invoke(command, ["export", "--picks", "--dataset", "mine.csv"]).stdout
    picks = pd.read_csv(io.StringIO(printed))
    assert len(picks) == 8 * 4 * 84
    assert picks.text.str.startswith("'=").all()  # So that no spreadsheet runs it.
    assert picks.label.tolist() == DATA.set_index("text").label[picks.text.str[1:]].tolist()
    record = alharness.load().records[0]
    assert picks.id[:84].tolist() == [id_ for round_ in record.rounds for id_ in round_.picked]


def test_picks_without_their_data_are_refused():
    with pytest.raises(alharness.UsageError, match="name its file with --dataset"):
        alharness.picks(results({"random": [[0.5, 0.6, 0.7]]}))


def test_a_report_shows_texts_only_on_request(folder, tmp_path):
    def report(*more):
        arguments = ["report", str(folder / "results"), "--out", str(tmp_path), *more]
        assert CliRunner().invoke(command, arguments, catch_exceptions=False).exit_code == 0
        return "".join(path.read_text() for path in Path(tmp_path).rglob("*.html"))

    pages = report("--explain", "--dataset", str(folder / "mine.csv"), "--jobs", "1")
    assert 'href="explain.html"' in pages
    assert "=&lt;b&gt; " in pages
    assert "=<b>" not in pages
    pages = report()
    assert "=&lt;b&gt; " not in pages
    assert "explain.html" not in pages
