import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from alharness import UsageError
from alharness.labelling.auto import write_labelled
from alharness.labelling.estimate import Estimate
from alharness.labelling.opening import opened
from alharness.labelling.sheets import write_batch
from alharness.labelling.source import Source
from alharness.loop.learner import Strategy
from alharness.registry.choice import choose
from alharness.registry.discovery import Registry
from alharness_plugins.models.logreg import LogReg
from support import TOPICS, run, toy_frame

FIXTURES = Path(__file__).parents[1] / "fixtures"
PROGRESS = Path("texts.csv.progress.jsonl")
REGISTRY = Registry()


def session(classes=tuple(TOPICS), file="texts.csv", seed=0, model="logreg"):
    names = {"sampler": "margin", "augmenter": "none", "model": model}
    strategy = Strategy(*(choose(REGISTRY, kind, name) for kind, name in names.items()))
    return opened(Source(Path(file), None, None), strategy, classes, seed)


def answer(labelling, truth, batches=3, size=12):
    for _ in range(batches):
        labelling.ask(size)
        for key in labelling.pending:
            labelling.answer(key, truth[labelling.text(key)])


def fill(path, truth):
    sheet = pd.read_csv(path, dtype=str)
    return sheet.assign(label=sheet.text.map(truth))


def test_checks_are_a_quarter_of_the_questions_and_never_trained_on(truth):
    trained = set()

    class Spy(LogReg):
        def fit(self, texts, labels, *, n_classes, rng):
            trained.update(texts)
            super().fit(texts, labels, n_classes=n_classes, rng=rng)

    with session(model=Spy) as labelling:
        answer(labelling, truth, batches=4)
        estimate = labelling.estimate()
        checks = {
            labelling.text(k) for k, role in labelling.journal.roles.items() if role == "check"
        }
        assert len(labelling.known) == 48
    assert 10 <= len(checks) == estimate.checks <= 13
    assert len(trained) == 48 - len(checks)
    assert not checks & trained


def test_the_estimate_is_unbiased_for_the_texts_that_are_left(truth):
    errors = []
    for seed in range(40):
        with session(seed=seed) as labelling:
            answer(labelling, truth, batches=4, size=30)
            rest = [
                labelling.text(key) for key in labelling.source.keys if key not in labelling.known
            ]
            predicted = np.array(labelling.classes)[labelling.predict(rest).argmax(axis=1)]
            estimate = labelling.estimate()
        errors.append(
            estimate.right / estimate.checks - np.mean(predicted == [truth[t] for t in rest])
        )
        PROGRESS.unlink()
    assert abs(np.mean(errors)) < 0.02


@pytest.mark.parametrize("right", [0, 17, 20])
def test_the_interval_is_scipy_s(right):
    assert Estimate(right, 20).interval == pytest.approx(stats.binomtest(right, 20).proportion_ci())


def test_every_text_is_asked_once_to_the_end(here):
    frame = toy_frame(25)
    pd.concat([frame, frame])[["text"]].to_csv("texts.csv", index=False)
    with session() as labelling:
        answer(labelling, dict(frame.values), batches=5, size=7)
        assert len(labelling.known) == 25
        assert write_labelled(labelling, Path("out.csv")) == {"person": 50}
    assert PROGRESS.read_text().count("answered") == 25


def test_answers_follow_their_texts_when_rows_move(truth):
    with session() as labelling:
        answer(labelling, truth)
        before = labelling.known
    pd.concat([toy_frame(5, seed=9), toy_frame()])[["text"]][::-1].to_csv("texts.csv", index=False)
    with session(classes=()) as labelling:
        assert labelling.known == before


def test_labels_in_the_file_train_and_name_the_classes_but_check_nothing(here):
    frame = toy_frame()
    frame.loc[60:, "label"] = ""
    frame.loc[0, "label"] = frame.label[0].upper()
    frame.loc[299, "text"] = ""
    frame.assign(row=range(300)).to_csv("texts.csv", index=False)
    with session(classes=()) as labelling:
        assert labelling.classes == tuple(TOPICS)
        assert write_labelled(labelling, Path("out.csv")) == {"person": 60, "model": 239, "": 1}
        assert "unknown" in str(labelling.estimate())
    with session(classes=(), file="out.csv") as again:
        assert len(again.known) == 60
    with pytest.raises(UsageError, match=r"(?i)label 'travel', which is not one of the classes"):
        session(classes=("film", "food")).__enter__()


def test_a_line_cut_short_by_a_crash_costs_no_other_answer(truth):
    with session() as labelling:
        answer(labelling, truth, batches=1)
    PROGRESS.write_bytes(PROGRESS.read_bytes()[:-9])
    with session() as labelling:
        [key] = labelling.pending
        labelling.answer(key, "film")
    with session() as labelling:
        assert len(labelling.known) == 12


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [('"asked"', '"asked', "Line 3 of .* is damaged"), ('"format":1', '"format":2', "a newer")],
)
def test_a_progress_file_that_cannot_be_read_is_left_alone(truth, old, new, message):
    with session() as labelling:
        answer(labelling, truth, batches=1)
    PROGRESS.write_text(content := PROGRESS.read_text().replace(old, new))
    with pytest.raises(UsageError, match=message):
        session().__enter__()
    assert PROGRESS.read_text() == content


def test_format_1_progress_opens_whole(here):
    """The fixture is never remade: every later release must open it."""
    shutil.copytree(FIXTURES / "labelling-1", here, dirs_exist_ok=True)
    with session(classes=()) as labelling:
        known = {labelling.text(key): labelling.classes[c] for key, c in labelling.known.items()}
        assert known == json.loads(Path("answers.json").read_text())
        assert len(labelling.pending) == 1


def test_batches_go_to_a_spreadsheet_and_come_back(truth):
    arguments = ["label", "texts.csv", "--classes", "film,food,travel", "--next", "20"]
    assert "Wrote 20 texts to texts.csv.batch-1.csv" in run(*arguments).stdout
    sheet = fill("texts.csv.batch-1.csv", truth)
    sheet.loc[:2, "label"] = ["", "?", f" {sheet.label[2].upper()}"]
    sheet[::-1].to_csv("texts.csv.batch-1.csv", sep=";", index=False, encoding="utf-16")
    assert "Took 19 answers" in run(*arguments).stderr
    second = fill("texts.csv.batch-2.csv", truth)
    assert len(second) == 20
    assert set(second.id) & set(sheet.id) == {sheet.id[0]}
    second.to_excel("texts.csv.batch-2.xlsx", index=False)
    with session() as labelling:
        assert len(labelling.known) == 38
        assert all(
            labelling.classes[c] == truth[labelling.text(k)] for k, c in labelling.known.items()
        )


def test_a_mistyped_label_is_named_and_a_correction_is_taken(truth):
    with session() as labelling:
        path, _ = write_batch(labelling, 5)
        assert write_batch(labelling, 5) == (path, 5)
    sheet = fill(path, truth)
    sheet.assign(label=["fod", *sheet.label[1:]]).to_csv(path, index=False)
    with pytest.raises(UsageError, match=f"row of {sheet.id[0]}, has the label 'fod'.*mean 'food'"):
        session().__enter__()
    for label in ("food", "film"):
        sheet.assign(label=label).to_csv(path, index=False)
        with session() as labelling:
            assert list(labelling.journal.answers.values()) == [label] * 5


def test_output_stays_text_and_replaces_nobody_s_work(here):
    texts = ["=1+1", "@user hello there", "-5", "plain, with\na line break"]
    pd.DataFrame({"text": texts, "label": ["=a", "b", "", ""]}).to_csv("texts.csv", index=False)
    with session(classes=()) as labelling:
        for name in ("out.csv", "out.csv", "out.jsonl"):
            write_labelled(labelling, Path(name))
        sheet = pd.read_csv("out.csv")
        assert sheet.text.tolist() == ["'=1+1", "'@user hello there", *texts[2:]]
        assert sheet.label[0] == "'=a"
        assert pd.read_json("out.jsonl", lines=True).text.tolist() == texts
        Path("out.csv").write_text("edited by hand")
        for name in ("out.csv", "texts.csv"):
            with pytest.raises(UsageError, match="may hold your work"):
                write_labelled(labelling, Path(name))


def test_an_editor_that_drops_the_last_line_end_costs_no_answer(truth):
    with session() as labelling:
        answer(labelling, truth, batches=1)
    PROGRESS.write_text(PROGRESS.read_text().rstrip())
    with session() as labelling:
        answer(labelling, truth, batches=1)
    with session() as labelling:
        assert len(labelling.known) == 24


def test_answers_that_match_no_text_are_announced(truth, capsys):
    with session() as labelling:
        answer(labelling, truth, batches=1)
    pd.DataFrame({"text": [text.upper() for text in truth]}).to_csv("texts.csv", index=False)
    with session():
        assert "12 answers cannot be used" in capsys.readouterr().err


def test_a_batch_file_s_name_is_never_used_twice_and_none_is_passed_over(truth):
    with session() as labelling:
        path, _ = write_batch(labelling, 4)
    fill(path, truth).to_csv(path, index=False)
    with session() as labelling:
        labelling.undo()
        path.rename(path.with_suffix(".ods"))
        assert write_batch(labelling, 4)[0].name == "texts.csv.batch-2.csv"
    with pytest.raises(UsageError, match=r"batch-1\.ods.*Save it as"):
        session().__enter__()


def test_one_class_is_too_little_to_label_the_rest(truth):
    with session() as labelling:
        answer(labelling, dict.fromkeys(truth, "film"), batches=1)
        with pytest.raises(UsageError, match="at least two classes"):
            write_labelled(labelling, Path("out.csv"))
