import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import alharness
from alharness.errors import UsageError
from alharness.labelling.assessment import Assessment
from support import TOPICS, toy_frame, write

COLUMN = "column:name=hint"
START = "--classes", ",".join(TOPICS), "--next", "20"
PAID = """
from pathlib import Path
import alharness

class Paid:
    batch_size = 100

    def __init__(self, max_cost: float | None = None):
        self.max_cost = max_cost

    def estimate_cost(self, request):
        return 0.01 * len(request.texts)

    def label(self, request):
        Path("sent").touch()
        return [alharness.Answer(0, cost=0.01) for _ in request.texts]

@alharness.hookimpl
def alharness_labellers():
    return {"paid": Paid}
"""


def hinted(wrong, size=600):
    """Writes texts.csv with a column in which that share of the answers is random."""
    frame, rng = toy_frame(size), np.random.default_rng(1)
    hints = frame.label.mask(rng.random(size) < wrong, rng.choice(list(TOPICS), size))
    hints[::50] = ""
    frame[["text"]].assign(hint=hints).to_csv("texts.csv", index=False)
    return dict(frame.values)


@pytest.fixture
def paid(truth, label, monkeypatch):
    """Runs the command with a labeller that costs money, and with what the user types."""
    write("paid.py", PAID)
    monkeypatch.setenv("ALHARNESS_CACHE", str(Path("cache").resolve()))

    def run(*arguments, typed=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        return label(*START, "--plugin", "paid.py", *arguments)

    return run


def test_an_assistant_s_labels_improve_the_output_and_are_marked(labelling, answer, label):
    truth, right = hinted(0.1), {}
    with labelling(assistant=COLUMN) as opened:
        answer(*opened, truth, batches=1, size=80)
    for assistant in ("none", COLUMN):
        printed = label("--auto", "--assistant", assistant)
        rows = pd.read_csv("texts.csv.labelled.csv").query("label_source != 'person'")
        right[assistant] = (rows.label == rows.text.map(truth)).mean()
    assert right[COLUMN] > right["none"] + 0.03
    assert set(rows.label_source[rows.hint.notna()]) == {"both"}
    assert set(rows.label_source[rows.hint.isna()]) == {"model"}
    table = {line.split()[0]: line for line in printed.splitlines() if line.startswith("  ")}
    assert all(table[name].count("%") >= 3 for name in ("assistant", "classifier", "both"))
    assert alharness.classifier("texts.csv").predict(["a text"])[0] in TOPICS


def test_no_label_that_an_assistant_had_a_part_in_is_taken_for_a_person_s(
    labelling, answer, answers, label
):
    truth = hinted(0.1)
    with labelling(assistant=COLUMN) as opened:
        answer(*opened, truth, batches=1, size=80)
    label("--auto")
    assert answers("texts.csv.labelled.csv") == answers()
    rows = pd.read_csv("texts.csv.labelled.csv").replace({"label_source": {"both": "assistant"}})
    rows.drop(columns="label_by_model").to_csv("copy.csv", index=False)
    assert answers("copy.csv") == answers()


def test_the_assistant_s_answer_for_a_sealed_text_is_not_trained_on(labelling, answer, trained):
    truth = hinted(0.1)
    with labelling(assistant=COLUMN) as (session, trainer):
        answer(session, trainer, truth, size=40)
        list(Assessment(trainer, session.snapshot()).lines())
    assert len(trained) > 500
    assert trained.isdisjoint(map(session.text, session.sealed))


def test_a_check_s_own_answer_does_not_change_what_both_say_of_it(labelling, answer):
    truth = hinted(0.4)
    with labelling(assistant=COLUMN) as (session, trainer):
        answer(session, trainer, truth, batches=1, size=60)
        check, said = next(iter(session.snapshot().sealed)), set()
        for name in TOPICS:
            session.answer(session.source.keys[check], name)
            comparison = Assessment(trainer, snapshot := session.snapshot()).comparison
            said.update(comparison.predictions([check], trainer.probabilities(snapshot, [check])))
    assert len(said) == 1


def test_a_random_assistant_leaves_the_classifier_as_it_was(labelling, answer, label):
    truth = hinted(1)
    with labelling() as opened:
        answer(*opened, truth, batches=1, size=120)
    texts = toy_frame(20, seed=1).text
    alone = alharness.classifier("texts.csv").predict_proba(texts)
    label("--auto", "--assistant", COLUMN)
    pd.testing.assert_frame_equal(alharness.classifier("texts.csv").predict_proba(texts), alone)


def test_the_assistant_is_used_alone_if_it_beats_both(labelling, answer, label, monkeypatch):
    monkeypatch.setattr("alharness.labelling.joining._FACTORS", [1])  # Both then ignore it.
    truth = hinted(0, size=1000)
    rng = np.random.default_rng(1)
    frame = pd.read_csv("texts.csv").assign(hint=rng.choice(list(TOPICS), len(truth)))
    frame.to_csv("texts.csv", index=False)
    with labelling(assistant=COLUMN) as opened:
        answer(*opened, dict(frame.values), batches=1, size=160)
    assert "--auto uses the assistant" in label("--auto")
    rows = pd.read_csv("texts.csv.labelled.csv")
    assert set(rows.label_source) == {"person", "assistant"}
    assert (rows.label == rows.hint).all()


def test_people_are_not_shown_the_assistant_s_answers(labelling, answer, label):
    truth = hinted(0.1)
    slips = dict.fromkeys(list(truth)[::8], "food")
    with labelling() as opened:
        answer(*opened, truth | slips, batches=1, size=100)
    reviews = []
    for assistant in ("none", COLUMN):
        label("--review", "--next", "50", "--assistant", assistant)
        [review] = Path().glob("*review*")
        reviews.append(review.read_bytes())
        review.unlink()
    assert reviews[0] == reviews[1]
    label("--next", "20")
    sheet = pd.read_csv(next(Path().glob("*batch*")))
    assert list(sheet) == ["id", "text", "label"]
    assert sheet.label.isna().all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--assistant", "noisy"], "only simulates"),
        (["--assistant", "truth"], "only simulates"),
        (["--assistant", "column:name=hnit"], "no column 'hnit'"),
        (["--assistant", "column:name=text"], "none of the classes"),
        (["--assistant", COLUMN, "--label-column", "hint"], "read as people's labels"),
        (["--sampler", "disputed"], "needs an assistant"),
    ],
)
def test_an_assistant_that_cannot_serve_is_refused_and_not_remembered(label, arguments, message):
    hinted(0.1, size=100)
    with pytest.raises(UsageError, match=message):
        label(*START, *arguments)
    assert "--assistant" not in label(*START)


@pytest.mark.parametrize("typed", ["", "n\n", "\n"])
def test_nothing_is_sent_without_a_yes(paid, capsys, typed):
    with pytest.raises(UsageError, match="Nothing was sent"):
        paid("--assistant", "paid", typed=typed)
    assert "The estimated cost is $3.00" in capsys.readouterr().err
    assert not Path("sent").exists()


@pytest.mark.parametrize(("assistant", "typed"), [("paid", "y\n"), ("paid:max_cost=5", "")])
def test_a_yes_or_a_limit_sends_each_text_once(paid, assistant, typed):
    assert "300 answers" in paid("--assistant", assistant, typed=typed)
    Path("sent").unlink()
    assert "--assistant paid" in paid()
    assert not Path("sent").exists()


def test_a_limit_in_a_progress_file_starts_no_request(paid):
    paid()
    choices = {"event": "choices", "assistant": "paid:max_cost=5"}
    with Path("texts.csv.progress.jsonl").open("a") as progress:
        print(json.dumps(choices), file=progress)
    with pytest.raises(UsageError, match="Nothing was sent"):
        paid()
    with pytest.raises(UsageError, match="Nothing was sent"):
        alharness.classifier("texts.csv", plugin="paid.py")
    assert not Path("sent").exists()
