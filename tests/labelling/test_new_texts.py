import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import f1_score

from alharness.api import NO_ANSWER
from alharness.labelling.intervals import accuracy, macro_f1
from alharness.labelling.review import reviewable
from support import toy_frame

PROGRESS = Path("texts.csv.progress.jsonl")


@pytest.fixture
def big(here):
    frame = toy_frame(1200)
    frame[["text"]].to_csv("texts.csv", index=False)
    return dict(frame.values)


def test_a_sealed_text_is_never_trained_on_and_stays_a_check_when_it_is_picked(
    truth, labelling, answer, trained
):
    for _ in range(4):
        with labelling() as (session, trainer):
            answer(session, trainer, truth, batches=1, size=50)
    snapshot = session.snapshot()
    assert len(session.sealed) == len(snapshot.sealed) == 30
    assert snapshot.set_aside
    assert snapshot.set_aside.items() <= snapshot.sealed.items()
    assert trained.isdisjoint(map(session.text, session.sealed))
    assert reviewable(session).isdisjoint(session.sealed)


def test_the_seal_stays_when_the_file_grows(truth, labelling, answer):
    with labelling() as (before, trainer):
        answer(before, trainer, truth)
    more = [f"a new text {n}" for n in range(300)]
    pd.DataFrame({"text": [*more, *truth]}).to_csv("texts.csv", index=False)
    with labelling() as (after, _):
        assert after.sealed & set(before.source.keys) == before.sealed
        assert after.sealed > before.sealed


def test_macro_f1_waits_for_five_checks_of_each_class(big, labelling, answer, label):
    with labelling() as opened:
        answer(*opened, big, batches=1, size=44)
    printed = label("--auto")
    assert "On new texts like these" in printed
    assert "Macro-F1 is not known yet" in printed
    with labelling() as opened:
        answer(*opened, big, batches=1, size=160)
    assert ", macro-F1 " in label("--auto")
    label("--export", "model")
    assert "macro-F1 " in Path("model/README.md").read_text()


def test_progress_from_before_seals_says_so_and_gains_sealed_checks(big, labelling, answer, label):
    with labelling() as opened:
        answer(*opened, big, batches=2, size=50)
    entries = [json.loads(line) for line in PROGRESS.read_text().splitlines()]
    entries[0]["format"] = 2
    old = (json.dumps(each, separators=",:") for each in entries if each["event"] != "sealed")
    PROGRESS.write_text("\n".join(old) + "\n")
    printed = label("--auto")
    assert "Estimated accuracy on the 1,1" in printed
    assert "there are 0. The checks of an earlier release were not sealed" in printed
    with labelling() as (session, trainer):
        trained = session.snapshot().training
        answer(session, trainer, big, batches=2, size=150)
    snapshot = session.snapshot()
    assert trained.items() <= snapshot.training.items()
    assert {snapshot.sealed[at] for at in snapshot.sealed.keys() & trained} == {NO_ANSWER}
    assert "On new texts like these" in label("--auto")


def test_picks_that_an_output_holds_are_not_missing_from_its_checks(big, labelling, answer, label):
    with labelling() as opened:
        answer(*opened, big, batches=2, size=100)
    label("--auto")
    with labelling("texts.csv.labelled.csv", seed=1) as (session, trainer):
        answer(session, trainer, big, batches=1, size=200)
    assert NO_ANSWER in session.snapshot().sealed.values()


def test_the_figures_are_those_of_scipy_and_scikit_learn():
    truth = np.arange(60) % 3
    predicted = np.where(np.arange(60) % 7 == 0, NO_ANSWER, np.where(np.arange(60) < 9, 0, truth))
    share, test = accuracy(truth, predicted), stats.binomtest((truth == predicted).sum(), 60)
    assert (share.low, share.high) == pytest.approx(test.proportion_ci())
    expected = f1_score(truth, predicted, labels=[0, 1, 2], average="macro")
    assert macro_f1(truth, predicted).likely == pytest.approx(expected)


@pytest.mark.parametrize(("classes", "errs", "blank"), [(2, 0.03, 0), (8, 0.3, 0), (3, 0.3, 0.5)])
def test_each_interval_holds_the_truth(classes, errs, blank):
    """`blank` is the share of the model's mistakes that get no answer."""
    rng = np.random.default_rng(0)
    shares = np.linspace(1, 3, classes)
    truth = rng.choice(classes, 50_000, p=shares / shares.sum())
    predicted = np.where(rng.random(len(truth)) < errs, (truth + 1) % classes, truth)
    answers = np.where((truth != predicted) & (rng.random(len(truth)) < blank), NO_ANSWER, truth)
    true = np.mean(truth == predicted), f1_score(truth, predicted, average="macro")
    held = []
    for sample in rng.integers(len(truth), size=(100, 15 * classes)):
        found = (each(answers[sample], predicted[sample]) for each in (accuracy, macro_f1))
        held.append([s.low <= t <= s.high < s.low + 0.6 for s, t in zip(found, true, strict=True)])
    assert np.mean(held, axis=0).min() >= 0.93


@pytest.mark.parametrize("task", [["--auto"], ["--apply", "copy.csv"]])
def test_the_confidence_is_as_high_as_the_accuracy(big, labelling, answer, label, task):
    with labelling(model="logreg:c=0.5") as (session, trainer):
        answer(session, trainer, big, batches=2, size=200)
        raw = trainer.probabilities(session.snapshot(), range(1200)).max(axis=1).mean()
    Path("copy.csv").write_bytes(Path("texts.csv").read_bytes())
    label(*task, "--out", "out.csv")
    rows = pd.read_csv("out.csv").query("label_source == 'model'")
    right = (rows.label == rows.text.map(big)).mean()
    assert raw < right - 0.15
    assert rows.label_confidence.mean() == pytest.approx(right, abs=0.05)
