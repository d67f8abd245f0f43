from itertools import chain

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from alharness.labelling.assessment import Assessment, StoppingAdvice, agreement
from alharness.labelling.estimate import Estimate
from alharness.labelling.journal import Journal
from alharness.labelling.session import Checks, Session, Snapshot
from alharness.labelling.source import Source
from support import toy_frame


def test_checks_are_a_quarter_of_the_questions_and_never_trained_on(
    truth, labelling, answer, trained
):
    with labelling() as (session, trainer):
        answer(session, trainer, truth, batches=4)
        list(Assessment(trainer, session.snapshot()).lines())
    snapshot = session.snapshot()
    checks = {session.source.texts[at] for at in snapshot.checks.answered | snapshot.set_aside}
    assert len(session.known) == 48
    assert 10 <= len(checks) <= 18
    assert len(trained) == 48 - len(checks)
    assert not checks & trained


@pytest.mark.parametrize("right", [0, 17, 20])
def test_among_endless_texts_the_interval_is_scipy_s(right):
    snapshot = Snapshot({}, [], 0, Checks(dict.fromkeys(range(20), 0), [], 0, {}), left=10**12)
    share = Estimate(snapshot, (np.arange(20) >= right).astype(int)).accuracy
    assert (share.low, share.high) == pytest.approx(stats.binomtest(right, 20).proportion_ci())


def answer_at_random(session, n, truth, blank):
    session.ask_at_random(n)
    for key in session.pending:
        if (number := int(session.text(key))) not in blank:
            session.answer(key, session.classes[truth[number]])


@pytest.mark.parametrize("case", ["plain", "blanks", "few left", "more rows"])
def test_each_interval_holds_the_truth(here, case):
    """The model is fixed: it finds half of a rare class, and errs most on the last texts."""
    rng = np.random.default_rng(0)
    truth = (rng.random(900) < 0.15).astype(int)
    errs = rng.random(900) < np.where(truth, 0.5, np.linspace(0, 1, 900) ** 3 * 0.6)
    blank = set(np.flatnonzero(errs)[::2].tolist()) if case == "blanks" else set()
    sources = []
    for size in (500, 900):
        pd.DataFrame({"text": map(str, range(size))}).to_csv("texts.csv", index=False)
        sources.append(Source(here / "texts.csv"))
    steps = {"few left": [(1, 840)], "more rows": [(0, 460), (1, 100)]}.get(case, [(1, 400)])
    held = []
    for seed in range(100):
        journal = Journal(here / "none", None)
        journal.seed, journal.classes = seed, ("common", "rare")
        for source, n in steps:
            answer_at_random(session := Session(sources[source], journal), n, truth, blank)
        numbers, snapshot = np.array(session.source.texts, int), session.snapshot()
        predicted = (truth ^ errs)[numbers[list(chain(*snapshot.examined))]]
        estimate, known = Estimate(snapshot, predicted), session.known
        left = numbers[[key not in known for key in session.source.keys]]
        claims = [(estimate.accuracy, left)]
        for label in (0, 1):
            claims.append((estimate.recall(label), left[truth[left] == label]))
            claims.append((estimate.precision(label), left[(truth ^ errs)[left] == label]))
        held.append(
            [not (s and len(of)) or s.low <= 1 - errs[of].mean() <= s.high for s, of in claims]
        )
        assert estimate.accuracy.high - estimate.accuracy.low < 0.6
    assert np.mean(held, axis=0).min() >= 0.93


def test_no_claim_is_made_for_new_rows_until_checks_cover_them(truth, labelling, answer, label):
    with labelling() as opened:
        answer(*opened, truth, batches=1, size=150)
    assert "Estimated accuracy on the 150 texts left" in label("--auto")
    others = {f"words of another kind {n}": "food" for n in range(1400)}
    pd.DataFrame({"text": [*truth, *others]}).to_csv("texts.csv", index=False)
    printed = label("--auto")
    assert "the file has gained texts" in printed
    assert "%" not in printed
    with labelling() as (session, trainer):
        answer(session, trainer, truth | others, batches=1, size=120)
    checked = [session.source.texts[at] for at in session.snapshot().checks.answered]
    assert 0.7 < np.mean([text in others for text in checked]) < 1
    assert "Estimated accuracy" in label("--auto")


def test_many_blanks_leave_an_interval_but_no_single_figure(truth, labelling, answer):
    with labelling() as (session, trainer):
        answer(session, trainer, dict(list(truth.items())[:180]), batches=1, size=200)
        assessment = Assessment(trainer, session.snapshot())
        assert assessment.estimate().accuracy.likely is None
        assert "open questions" in next(assessment.lines())


def test_a_sheet_that_is_not_filled_in_yet_takes_no_check_away(truth, labelling, answer):
    with labelling() as (session, trainer):
        answer(session, trainer, truth, batches=1, size=80)
        before = session.snapshot().checks
        session.ask(40, picked=[])
        assert session.snapshot().checks == before


def test_a_class_with_few_checks_is_said_to_be_unknown(labelling, answer, label):
    frame = toy_frame(600, shares=[0.03, 0.47, 0.5])
    frame[["text"]].to_csv("texts.csv", index=False)
    with labelling() as opened:
        answer(*opened, dict(frame.values), batches=1, size=160)
    printed = label("--auto")
    assert "not known yet for film" in printed
    assert next(line for line in printed.split("\n") if line.startswith("  food")).count("%") == 6


def test_a_model_that_is_stuck_on_one_class_is_not_settled():
    stuck = np.zeros(100, int)
    assert agreement(stuck, stuck, [0, 1]) == 0.5
    assert agreement(np.array([0, 0, 1, 1]), np.array([0, 1, 1, 1]), [0, 1]) == pytest.approx(
        11 / 15
    )


def test_stopping_takes_settled_predictions_and_enough_checks_that_gain_nothing():
    assert StoppingAdvice(100, agreement=0.99, checks=50, turned_right=2, turned_wrong=1).may_stop
    assert not StoppingAdvice(
        100, agreement=0.8, checks=50, turned_right=2, turned_wrong=1
    ).may_stop
    assert not StoppingAdvice(
        100, agreement=0.99, checks=50, turned_right=6, turned_wrong=1
    ).may_stop
    assert not StoppingAdvice(
        100, agreement=0.99, checks=9, turned_right=0, turned_wrong=0
    ).may_stop


def test_the_advice_turns_once_the_model_has_learnt_the_task(labelling, answer, label):
    frame = toy_frame(900)
    frame["text"] += " " + frame.label * 2
    frame[["text"]].to_csv("texts.csv", index=False)
    for size, advice in (16, "More labels still pay"), (360, "More labels pay little"):
        with labelling() as opened:
            answer(*opened, dict(frame.values), batches=1, size=size)
        assert advice in label("--auto")
