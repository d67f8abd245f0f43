"""The reader as `data`, `bench`, `verify` and `label` use it."""

import json

import pandas as pd
import pytest
from click.testing import CliRunner

from alharness.cli import alharness
from alharness.errors import UsageError
from alharness.readers.read import read_unlabelled
from alharness.registry.discovery import Registry
from alharness.study.rebuild import Rebuilder
from support import SMALL, plan, toy_frame


def output(*arguments):
    return CliRunner().invoke(alharness, arguments, catch_exceptions=False).output


def words(text):
    return [line.split() for line in text.splitlines()]


def test_data_shows_columns_classes_split_and_losses(here):
    rows = [
        [1, "good \x1b[2J one", "pos", "train"],
        [2, "good \x1b[2J one", "pos", "train"],
        [3, "bad\n" * 99, "neg", "test"],
        [4, "worse", "neg", "train"],
        [5, "so so", "", "train"],
    ]
    pd.DataFrame(rows, columns=["id", "Review", "label", "set"]).to_csv("a.csv", index=False)
    shown = output("data", "a.csv")
    for line in [
        "a: 5 rows, 3 texts, 2 classes.",
        "id not used",
        "Review text",
        "set split",
        r"pos 1 33.3% 0 good \x1b[2J one",
        "It has its own split: 2 texts to train on, and 1 to test on.",
        "- repeats merged: 1",
        "- rows left out for an empty text or label: 1",
    ]:
        assert line.split() in words(shown)
    assert max(map(len, shown.splitlines())) <= 100


def test_data_shows_a_file_without_labels(here):
    (here / "a.txt").write_text("Well, so\nand so on\n")
    shown = output("data", "a.txt")
    assert shown.startswith("a: 2 rows, 2 texts, 0 rows with a label.")
    assert "found no label column" in shown


@pytest.fixture
def tickets(here):
    frame = toy_frame()
    frame["subject"] = "About " + frame["text"].str[:9]
    frame["label"] = [[label, "urgent"][: 1 + n % 2] for n, label in enumerate(frame["label"])]
    frame.to_json("tickets.jsonl", orient="records", lines=True)
    return "tickets.jsonl"


def test_data_plan_and_verify_agree_on_joined_columns_and_the_positive_label(tickets):
    columns = ["subject", "text"]
    with pytest.raises(UsageError, match="--set positive=urgent"):
        plan(dataset=tickets, text_column=columns)
    [planned] = plan(SMALL | {"positive": "urgent"}, dataset=tickets, text_column=columns).arms
    options = [f"--text-column={name}" for name in columns]
    assert planned.arm.dataset.fingerprint in output(
        "data", tickets, *options, "--set=positive=urgent"
    )
    for files in ([tickets], []):
        rebuilder = Rebuilder(Registry(), {"dataset": files, "text_column": columns})
        pool = rebuilder.rebuild(planned.arm).splitter.split(0).pool
        assert pool.texts == planned.splitter.split(0).pool.texts
        assert pool.texts[0].startswith("About ")


def test_what_label_writes_from_an_export_gives_back_the_person_s_rows(here):
    def answers(row):
        result = {"from_name": "topic", "value": {"choices": [row.label]}}
        return [{"result": [result]}] * (row.Index < 20)

    frame = toy_frame(30)
    tasks = [{"data": {"text": r.text}, "annotations": answers(r)} for r in frame.itertuples()]
    (here / "export.json").write_text(json.dumps(tasks))
    shown = output("label", "export.json", "--auto", "--out", "out.jsonl")
    assert "read as an export of Label Studio" in shown
    again = read_unlabelled("out.jsonl", text_column="data.text")
    assert again.texts == list(frame["text"])
    assert again.labels == [*frame["label"][:20], *[""] * 10]
