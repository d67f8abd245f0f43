"""A class's new name reaches its answers, the file's own labels and the sheets alike."""

import json
import random
from pathlib import Path

import pandas as pd
import pytest

from alharness import UsageError
from alharness.labelling import opening
from alharness.labelling.choices import Consent
from alharness.labelling.entries import Choices
from alharness.labelling.opening import LabelOptions, opened
from alharness.labelling.sheets import Hand, hand_out
from support import toy_frame

SWAP = ("film=third", "food=film", "third=food")
SWAPPED = {"film": "food", "food": "film", "travel": "travel"}


def written(path="texts.csv.labelled.csv"):
    return pd.read_csv(path, dtype=str)


@pytest.fixture
def swapped(labelling, answer, label):
    """The texts of texts.csv with their true classes, of which 30 are its own and 24 answered."""
    frame = toy_frame(90)
    frame.assign(label=frame.label[:30]).to_csv("texts.csv", index=False)
    with labelling() as (session, trainer):
        answer(session, trainer, dict(frame.values), batches=2)
    for rename in SWAP:
        label("--rename", rename)
    return frame.assign(label=frame.label.map(SWAPPED))


@pytest.mark.parametrize("ending", ["csv", "jsonl"])
def test_a_class_may_take_the_name_that_another_gave_up(label, ending):
    frame, file = toy_frame(60).assign(label=[1, 2, 3] * 20), f"texts.{ending}"
    frame.to_csv("texts.csv", index=False)
    frame.to_json("texts.jsonl", orient="records", lines=True)
    label("--rename", "3=4", file=file)
    printed = label("--rename", "2=3", "--auto", "--out", "out.jsonl", file=file)
    assert "'3' still means the class that is now called '4'" in printed
    labels = [json.loads(line)["label"] for line in Path("out.jsonl").read_text().splitlines()]
    assert labels == ([1, 3, 4] if ending == "jsonl" else ["1", "3", "4"]) * 20


def test_a_rename_may_be_added_to_the_call_that_named_the_classes(label, answers):
    toy_frame(30).to_csv("texts.csv", index=False)
    label("--classes=film,food,travel", "--rename=film=cinema")
    assert set(answers().values()) == {"cinema", "food", "travel"}


def test_a_swap_reaches_the_file_s_own_labels_and_new_rows_like_them(swapped, label, answers):
    assert len(answers()) == 54
    assert answers().items() <= dict(swapped.values).items()
    with Path("texts.csv").open("a") as file:
        print("a row from the same export,film", file=file)
    label("--auto")
    assert written().label[:30].tolist() == swapped.label[:30].tolist()
    assert written().label.iloc[-1] == "food"


def test_a_file_that_was_brought_up_to_date_is_not_swapped_again(swapped, label, answers):
    before = answers()
    label("--auto")
    Path("texts.csv.labelled.csv").replace("texts.csv")
    assert answers() == before
    assert "still means" not in label("--auto")


def test_labels_that_come_into_the_file_after_a_swap_have_today_s_names(truth, label, answers):
    label("--classes=film,food,travel", "--next", "1")
    for rename in SWAP:
        label("--rename", rename)
    toy_frame().to_csv("texts.csv", index=False)
    assert answers() == truth


def test_another_file_s_labels_are_left_alone_where_a_swap_makes_them_unclear(swapped, label):
    other = toy_frame(20, seed=1)
    other.to_csv("other.csv", index=False)
    assert "in the column 'label_2'" in label("--apply", "other.csv")
    assert written("other.csv.labelled.csv").label.tolist() == other.label.tolist()


def test_a_sheet_that_was_out_during_a_swap_is_not_guessed_at(sheet, label, answers):
    first = Path("texts.csv.batch-1.csv")
    sheet.assign(label=sheet.label[:20]).to_csv(first, index=False)
    answers()
    for rename in SWAP:
        label("--rename", rename)
    today = sheet.assign(label=sheet.label.map(SWAPPED))
    assert answers() == dict(today[["text", "label"]][:20].values)
    sheet.to_csv(first, index=False)
    with pytest.raises(UsageError, match=r"could mean either.*rename it to texts.csv.batch-2.csv"):
        answers()
    first.unlink()
    today.to_csv("texts.csv.batch-2.csv", index=False)
    assert answers() == dict(today[["text", "label"]].values)


class Play:
    """Does what a user might, each step in a call of its own, and notes what should follow."""

    NAMES = ("a", "b", "c", "d", "e", "f")

    def __init__(self, seed, own_rows):
        self.rng, self.file = random.Random(seed), Path(f"texts-{seed}.csv")
        self.classes = list(self.NAMES[:4])
        texts = [f"text number {n}" for n in range(60)]
        own = {text: self.classes[n % 4] for n, text in enumerate(texts[:own_rows])}
        pd.DataFrame({"text": texts, "label": map(own.get, texts)}).to_csv(self.file, index=False)
        self.expected = own
        self.answered = []
        """The latest last."""
        self.sheets = {}
        """For each, today's name for each name that the classes had when it was written."""
        self.taken = set()
        """The texts of the sheets, which the terminal leaves to them."""
        self.check(classes=self.classes)

    def open(self, **call):
        return opened(self.file, LabelOptions(**call))

    def check(self, **call):
        with self.open(**call) as (session, _):
            found = {session.text(key): session.classes[c] for key, c in session.known.items()}
            assert sorted(session.classes) == sorted(self.classes)
        assert found == self.expected

    def note(self, text, label):
        self.expected.pop(text, None)
        self.answered = [each for each in self.answered if each != text]
        if label:
            self.expected[text] = label
            self.answered.append(text)

    def free_keys(self, session):
        session.ask_at_random(4)
        return [key for key in session.pending if session.text(key) not in self.taken]

    def answer(self):
        with self.open() as (session, _):
            for key in self.free_keys(session)[:2]:
                session.answer(key, label := self.rng.choice(self.classes))
                self.note(session.text(key), label)

    def answer_the_rest(self):
        with self.open() as (session, _):
            session.ask_at_random(len(session.source.keys))
            for key in session.pending:
                session.answer(key, label := self.rng.choice(self.classes))
                self.note(session.text(key), label)

    def undo(self):
        with self.open() as (session, _):
            session.undo()
        if self.answered:
            self.note(self.answered[-1], None)

    def rename(self):
        old = self.rng.choice(self.classes)
        may_merge = len(self.classes) > 2 and self.rng.random() < 0.2
        new = self.rng.choice([n for n in self.NAMES if may_merge or n not in self.classes])
        self.classes = list(dict.fromkeys(new if name == old else name for name in self.classes))
        for names in (self.expected, *self.sheets.values()):
            names.update({key: new for key, name in names.items() if name == old})
        self.check(renames=[(old, new)])

    def add_class(self):
        if free := [name for name in self.NAMES if name not in self.classes][1:]:
            self.classes.append(self.rng.choice(free))
            self.check(classes=self.classes)

    def hand_out_sheet(self):
        with self.open() as (session, _):
            if keys := self.free_keys(session):
                path = hand_out(session, Hand("", keys))
                self.sheets[path] = {name: name for name in self.classes}
                self.taken.update(map(session.text, keys))

    def edit_sheet(self):
        """Fills in, corrects or clears a cell, in the names that the sheet was written with."""
        if not self.sheets:
            return
        path, today = self.rng.choice(list(self.sheets.items()))
        rows = pd.read_csv(path, dtype=str, keep_default_na=False)
        row, typed = self.rng.randrange(len(rows)), self.rng.choice(["", *today])
        saved, was = path.read_bytes(), rows.label[row]
        rows.loc[row, "label"] = typed
        rows.to_csv(path, index=False)
        if today.get(typed) == today.get(was):
            return
        if typed in self.classes and today[typed] != typed:
            with pytest.raises(UsageError, match="could mean either class"):
                self.check()
            path.write_bytes(saved)
        else:
            self.note(rows.text[row], today.get(typed))


@pytest.mark.parametrize("own_rows", [0, 12])
def test_any_sequence_of_steps_gives_each_text_the_label_that_it_should_have(
    label, own_rows, monkeypatch
):
    # Finding the plugins anew would take most of each call's time.
    chosen = opening._choose(Path(), Choices(), {}, None, Consent(Path(), {}))
    monkeypatch.setattr(opening, "_choose", lambda *_: chosen)
    for seed in range(4):
        play = Play(seed, own_rows)
        steps = [play.answer, play.undo, play.rename, play.add_class, play.hand_out_sheet]
        for step in play.rng.choices([*steps, play.edit_sheet], [2, 1, 4, 1, 1, 5], k=40):
            step()
            play.check()
        play.answer_the_rest()
        label("--auto", "--out", out := f"out-{seed}.csv", file=str(play.file))
        rows = written(out).query("label_source == 'person'")
        assert dict(zip(rows.text, rows.label, strict=True)) == play.expected
