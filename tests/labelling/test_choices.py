import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import alharness
from alharness import UsageError
from alharness.store.folder import Store
from support import SMALL, plan, sampler_file, simulate, toy_frame, write

CLASSES = "--classes=film,food,travel"
MARKS_ITS_IMPORT = "open('imported', 'w').close()"
LAST = "return np.argsort(query.pool.texts)[-query.n :]"


def test_the_model_and_the_columns_are_remembered(label):
    frame = toy_frame()
    gold = frame.label.where(frame.index < 150, "")
    pd.DataFrame({"words": frame.text, "text": "x", "gold": gold}).to_csv("texts.csv", index=False)
    told = ["--model", "logreg:c=50", "--text-column", "words", "--label-column", "gold"]
    label(*told, "--auto", "--out", "told.csv")
    printed = label("--auto")
    assert all(word in printed for word in told)
    assert "150 rows labelled by a person" in printed
    assert Path("texts.csv.labelled.csv").read_bytes() == Path("told.csv").read_bytes()
    label("--model", "logreg", "--auto")
    assert Path("texts.csv.labelled.csv").read_bytes() != Path("told.csv").read_bytes()


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ("--model=logrg", "no model 'logrg'"),
        ("--text-column=txt", "none of its columns"),
        ("--first=margin", "cannot pick the starting set"),
    ],
)
def test_a_mistake_is_not_remembered(sheet, label, wrong, message):
    with pytest.raises(UsageError, match=message):
        label(wrong, "--next", "5")
    assert "--model logreg --first random" in label("--next", "5")


def test_the_first_sampler_picks_the_start_across_calls(truth, labelling, answer):
    told = {"plugins": [sampler_file("mine.py", LAST)], "first": "mine", "start": 18}
    for _ in range(3):
        with labelling(**told) as (session, trainer):
            answer(session, trainer, truth, batches=1)
    picked, last = list(map(session.text, session.journal.picks)), sorted(truth)[-27:]
    assert set(picked[:18]) == set(last[-18:])
    assert set(picked) != set(last)


def test_an_augmenter_s_extra_examples_reach_the_model(labelling, answer, truth):
    pd.DataFrame({"text": [*truth, "a", "sport"]}).to_csv("texts.csv", index=False)
    with labelling(classes=["film", "food", "travel", "sport"], augmenter="label-names") as opened:
        answer(*opened, truth)
    assert alharness.classifier("texts.csv").predict(["sport"]) == ["sport"]
    assert alharness.classifier("texts.csv", augmenter="none").predict(["sport"]) != ["sport"]


def test_a_plugin_is_remembered_from_any_folder_but_only_where_it_was_given(
    truth, label, here, monkeypatch
):
    sampler_file("mine.py", LAST, head=MARKS_ITS_IMPORT)
    label(CLASSES, "--plugin", "mine.py", "--sampler", "mine", "--next", "4")
    Path("sent").mkdir()
    for path in here.glob("texts.csv*"):
        shutil.copy(path, "sent")
    monkeypatch.chdir("sent")
    with pytest.raises(UsageError, match=r"If you trust it, add --plugin .*mine\.py"):
        label("--next", "4")
    assert "--sampler margin" in label("--plugin=", "--sampler=margin", "--next", "4")
    assert "--sampler mine" in label("--next", "4", file="../texts.csv")


@pytest.mark.parametrize(
    "choice",
    [
        {"plugins": ["evil.py"]},
        {"model": "sklearn:pipeline=evil.py:model"},
        {"model": "sentence:encoder=evil"},
        {"augmenter": "function:call=evil:vary"},
    ],
)
def test_a_stranger_s_progress_file_imports_and_fetches_nothing(sheet, label, choice):
    write("evil.py", MARKS_ITS_IMPORT)
    with Path("texts.csv.progress.jsonl").open("a") as file:
        print(json.dumps({"event": "choices", **choice}), file=file)
    for use in (lambda: label("--auto"), lambda: alharness.classifier("texts.csv")):
        with pytest.raises(UsageError, match="may name code, a file or a download"):
            use()
    assert not Path("imported").exists()


def store_arm(f1, change=lambda arm: arm, seeds=SMALL["seeds"], **choices):
    """Records whose every score is about `f1`."""
    arm, rounds = change(plan(**choices).arms[0].arm), simulate().rounds
    for seed in range(seeds):
        scores = dict.fromkeys(["f1", "accuracy", "mcc"], f1 + seed * f1 / 1000)
        scored = {"evaluations": (rounds[0].evaluations[0].model_copy(update={"scores": scores}),)}
        record = alharness.Record(
            run=alharness.Run(arm=arm, seed=seed),
            device="cpu",
            packages={},
            rounds=[round_.model_copy(update=scored) for round_ in rounds],
            ending="budget",
        )
        Store("results").save_record(record)


def test_the_best_arm_carries_over_and_is_named(truth, label):
    store_arm(0.5)
    store_arm(0.6, sampler="margin")
    store_arm(0.9, augmenter="repeat")
    store_arm(0.7, first="kmeans", sampler="ee:alpha=0.3", augmenter="label-names")
    printed = label(CLASSES, "--from", "results", "--next", "4")
    assert "kmeans then ee:alpha=0.3 + label-names, with logreg" in printed
    assert "better on dataframe" in printed
    remembered = "--first kmeans --sampler ee:alpha=0.3 --augmenter label-names --start 12"
    assert remembered in label("--next", "4")
    assert "--sampler random" in label("--from", "results", "--sampler", "random", "--next", "4")


def test_an_arm_without_the_verdict_better_is_not_followed(truth, label):
    store_arm(0.5)
    store_arm(0.9, seeds=1, sampler="entropy")
    printed = label(CLASSES, "--from", "results", "--next", "4")
    assert "no verdict" in printed
    assert "--model logreg --first random --sampler margin" in printed
    store_arm(0.6, sampler="ee")
    printed = label("--from", "results", "--next", "4")
    assert "--sampler ee" in printed
    assert "entropy + none, with logreg has a larger area" in printed


PICKY_MODEL = """
import alharness
from alharness_plugins.models.logreg import LogReg

class Picky(LogReg):
    def check_texts(self, texts):
        if not all(map(str.isascii, texts)):
            raise alharness.UsageError("It cannot read Thai.")

@alharness.hookimpl
def alharness_models():
    return {"picky": Picky}
"""


def test_a_model_may_refuse_the_texts_before_the_first_question_but_never_a_prediction(label):
    write("picky.py", PICKY_MODEL)
    picky, thai = ["--plugin", "picky.py", "--model", "picky"], "ขอบคุณ"
    toy_frame(40).to_csv("texts.csv", index=False)
    pd.DataFrame({"text": [thai, "film"]}).to_csv("thai.csv", index=False)
    with pytest.raises(UsageError, match="cannot read Thai"):
        label(CLASSES, *picky, "--next", "2", file="thai.csv")
    assert "--model logreg" in label("--next", "2", file="thai.csv")
    with pytest.raises(UsageError, match="cannot read Thai"):
        label(*picky, "--next", "2", file="thai.csv")
    assert "2 by the model" in label(*picky, "--apply", "thai.csv")
    assert len(alharness.classifier("texts.csv").predict([thai])) == 1


@pytest.mark.parametrize(
    ("forged", "message"),
    [
        ({"name": "sklearn", "parameters": {"pipeline": "evil.py:model"}}, "may name code"),
        ({"name": "sentence", "parameters": {"c": "1,encoder=evil"}}, "may name code"),
        ({"name": "evil"}, "is not installed"),
    ],
)
def test_a_stranger_s_records_import_and_fetch_nothing(truth, label, forged, message):
    write("evil.py", MARKS_ITS_IMPORT)

    def forge(arm):
        return arm.model_copy(update={"model": arm.model.model_copy(update=forged)})

    store_arm(0.5, forge)
    store_arm(0.6, forge, sampler="margin")
    with pytest.raises(UsageError, match=message):
        label(CLASSES, "--from", "results", "--next", "4")
    assert not Path("imported").exists()
