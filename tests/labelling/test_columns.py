"""`label` writes only into a column that holds its classes, and keeps who gave each label."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from alharness import UsageError
from alharness.labelling.journal import Journal
from alharness.labelling.session import Session
from alharness.labelling.source import Source
from support import TOPICS, toy_frame

CLASSES = "--classes=film,food,travel"
OUTPUT = "texts.csv.labelled.csv"


def written(path=OUTPUT):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.fixture
def output(truth, labelling, answer, label):
    """The rows of the output of --auto, after 72 answers."""
    with labelling() as opened:
        answer(*opened, truth, batches=3, size=24)
    label("--auto")
    return written()


@pytest.mark.parametrize(
    "columns",
    [
        {"category": ["shoes", "hats"] * 3},
        {"category": ["shoes", ""] * 3},
        {"category": ["shoes", "hats", "food", "", "hats", "shoes"]},
        {"category": ["shoes", "hats"] * 3, "topic": ["x", "y"] * 3},
        {"tags": ["['new', 'red']", "['old']"] * 3},
        {"Label": ["EMI", "Decca"] * 3},
    ],
)
def test_another_file_s_unrelated_column_is_kept_as_it_is(output, label, columns):
    other = pd.DataFrame({"text": toy_frame(6, seed=1).text, **columns})
    other.to_csv("other.csv", index=False)
    printed = label("--apply", "other.csv")
    assert "0 rows labelled by a person, 6 by the model" in printed
    assert (
        f"kept unchanged and not read as labels, which must be classes: '{min(columns)}'" in printed
    )
    rows = written("other.csv.labelled.csv")
    assert rows[list(other)].equals(other)
    assert set(rows["label_2" if "Label" in columns else "label"]) <= set(TOPICS)


def test_of_two_columns_with_a_usual_name_the_one_with_the_classes_is_the_label(output, label):
    other = toy_frame(6, seed=1)
    other.assign(topic=other.label[:2], label="x").to_csv("other.csv", index=False)
    assert "2 rows labelled by a person, 4 by the model" in label("--apply", "other.csv")
    rows = written("other.csv.labelled.csv")
    assert set(rows.label) == {"x"}
    assert set(rows.topic) <= set(TOPICS)


@pytest.mark.parametrize(
    ("own", "option", "new"),
    [
        ("category", "", "label"),
        ("category", "category", "label"),
        ("category", "theme", "theme"),
        ("label", "", "label_2"),
    ],
)
def test_a_file_with_an_unrelated_column_can_be_labelled(label, answers, own, option, new):
    frame = toy_frame(60)
    file = frame[["text"]].assign(**{own: ["shoes", "hats", ""] * 20})
    file.to_csv("texts.csv", index=False)
    label(CLASSES, f"--label-column={option}", "--next", "30")
    sheet = written("texts.csv.batch-1.csv")
    sheet.assign(label=sheet.text.map(dict(frame.values))).to_csv("texts.csv.batch-1.csv")
    assert "30 rows labelled by a person, 30 by the model" in label("--auto")
    assert written()[list(file)].equals(file)
    assert set(written()[new]) == set(TOPICS)
    assert answers(OUTPUT) == answers()


def test_a_column_with_some_classes_is_refused_until_another_is_named(label):
    frame = toy_frame(30)[["text"]].assign(category=["shoes", "food", "hats"] * 10)
    frame.to_csv("texts.csv", index=False)
    with pytest.raises(UsageError, match=r"'shoes', which is not one of the.*with --label-column"):
        label(CLASSES, "--next", "5")
    assert "0 rows with a label" in label(CLASSES, "--label-column=theme", "--next", "5")


def test_a_slip_in_the_column_s_name_does_not_hide_the_file_s_labels(label):
    toy_frame(30).rename(columns={"label": "gold"}).to_csv("texts.csv", index=False)
    with pytest.raises(UsageError, match="'golt' is none of its columns"):
        label(CLASSES, "--label-column=golt", "--auto")


def test_other_names_for_the_classes_count_once_they_are_renamed(label):
    toy_frame(30).assign(label=[0, 1] * 15).to_csv("texts.csv", index=False)
    assert "0 rows with a label" in label("--classes=ham,spam", "--next", "5")
    label("--rename=0=ham", "--rename=1=spam", "--auto")
    assert written().label.tolist() == ["ham", "spam"] * 15


@pytest.mark.parametrize("copy", ["copy.csv", "copy.xlsx"])
def test_a_label_that_differs_from_the_model_s_is_a_person_s(output, label, copy):
    five = output.index[output.label_source == "model"][:5]
    output.loc[five, "label"] = ["food" if was == "film" else "film" for was in output.label[five]]
    output.loc[output.index.difference(five), "label"] = output.label.str.upper()
    (output.to_csv if copy == "copy.csv" else output.to_excel)(copy, index=False)
    assert "77 rows labelled by a person, 223 by the model" in label("--auto", file=copy)
    again = written(f"{copy}.labelled.csv")
    assert list(again) == list(output)
    assert again.label[five].equals(output.label[five])
    assert set(again.label_source[five]) == {"person"}
    assert set(again.label_drawn[five]) == {"chosen"}
    assert again.label_drawn.drop(five).equals(output.label_drawn.drop(five))


@pytest.mark.parametrize(
    "edit",
    [
        lambda rows: rows.drop(columns="label_source"),
        lambda rows: rows.drop(columns="label_confidence"),
        lambda rows: rows.drop(columns=["label_drawn", "label_by_model"]),
        lambda rows: rows.rename(columns={"label": "topic"}),
    ],
)
def test_the_model_s_labels_stay_the_model_s_in_a_tidied_output(output, label, answers, edit):
    edit(output).to_csv("copy.csv", index=False)
    assert answers("copy.csv") == answers()
    label("--auto", file="copy.csv")
    assert answers("copy.csv.labelled.csv") == answers()


def test_an_output_can_be_labelled_for_a_second_question(output, label, answers):
    output.assign(mood=["up", "down", ""] * 100).to_csv("both.csv", index=False)
    printed = label("--label-column=mood", "--auto", "--out=out.csv", file="both.csv")
    assert "200 rows labelled by a person, 100 by the model" in printed
    assert written("out.csv")[list(output)].equals(output)
    assert "72 rows labelled by a person" in label(CLASSES, "--auto", file="out.csv")


def test_an_export_s_answers_are_labels_beside_an_unrelated_field(label):
    def task(text, choice):
        result = [{"from_name": "theme", "value": {"choices": [choice]}}]
        return {"data": {"text": text, "category": "shoes"}, "annotations": [{"result": result}]}

    Path("tasks.json").write_text(json.dumps([task(*row) for row in toy_frame(20).values]))
    assert "20 rows labelled by a person" in label(CLASSES, "--auto", file="tasks.json")


def test_the_output_says_which_rows_were_drawn_at_random(output, label):
    drawn = output.groupby("label_source").label_drawn.agg(set)
    assert drawn.to_dict() == {"model": {""}, "person": {"random", "chosen"}}
    assert (output.label_drawn == "random").sum() >= 24 + 2 * 6
    picked = output.query("label_drawn == 'chosen'")
    picked.to_csv("picked.csv", index=False)
    label("--auto", file="picked.csv")
    assert set(written("picked.csv.labelled.csv").label_drawn) == {"chosen"}
    label("--apply", "picked.csv", "--out", "applied.csv")
    assert set(written("applied.csv").label_drawn) == {"chosen"}


def test_a_random_sampler_s_picks_are_a_sample(truth, labelling, answer, label):
    with labelling(sampler="random") as opened:
        answer(*opened, truth, batches=2, size=24)
    with labelling(sampler="margin") as opened:
        answer(*opened, truth, batches=1, size=24)
    label("--auto")
    assert 48 + 6 <= (written().label_drawn == "random").sum() < 72


@pytest.mark.parametrize("own_rows", [0, 60])
def test_the_random_rows_are_a_fair_sample_where_the_checks_are_not(here, own_rows):
    """A quarter of the texts are hard, and so are all the picks and the file's own labels."""
    labels = ["a"] * own_rows + [""] * (600 - own_rows)
    pd.DataFrame({"text": map(str, range(600)), "label": labels}).to_csv("texts.csv", index=False)
    source = Source(here / "texts.csv")
    is_hard = {key: int(text) < 150 for key, text in zip(source.keys, source.texts, strict=True)}
    samples, checks = [], []
    for seed in range(60):
        journal = Journal(here / "none", None)
        journal.seed, journal.classes = seed, ("a", "b")
        session, rng = Session(source, journal), np.random.default_rng(seed)
        for batch in range(5):
            taken = {*journal.picks, *session.own_labels}
            free = [key for key in source.keys if key not in taken]
            if batch or own_rows:
                free = [key for key in free if is_hard[key]]
            picks = rng.choice(free, session.picks_among(20), replace=False)
            session.ask(20, map(session.position_of.get, picks))
            for key in session.pending:
                session.answer(key, "b")
        samples += map(is_hard.get, session.fair_sample())
        checks += [is_hard[source.keys[at]] for at in session.snapshot().checks.answered]
    assert np.mean(samples) == pytest.approx(0.25, abs=0.03)
    assert np.mean(checks) < 0.2
