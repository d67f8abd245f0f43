"""Neither a kill nor the order in which a team's sheets come back changes any label."""

import random
from collections import Counter, defaultdict
from itertools import permutations
from pathlib import Path

import pandas as pd
import pytest

from alharness.labelling import opening
from alharness.labelling.choices import Consent
from alharness.labelling.entries import Choices
from alharness.labelling.journal import Journal
from alharness.labelling.opening import LabelOptions, opened
from alharness.labelling.session import Session
from alharness.labelling.sheets import hand_out, read_sheets
from alharness.labelling.team import deal, release

PEOPLE = ("Ana", "Ben", "Cy")


@pytest.fixture(autouse=True)
def _quick_calls(here, monkeypatch):
    """Finding the plugins anew, and waiting for the disk, would take most of each call's time."""
    monkeypatch.setattr("os.fsync", lambda _: None)
    chosen = opening._choose(Path(), Choices(), {"sampler": "random"}, None, Consent(Path(), {}))
    monkeypatch.setattr(opening, "_choose", lambda *_: chosen)


class Team:
    """Does what a team might, each step in a call of its own, and notes what should follow."""

    def __init__(self, seed):
        self.rng, self.file = random.Random(seed), Path(f"team-{seed}", "t.csv")
        self.progress = Path(f"{self.file}.progress.jsonl")
        self.file.parent.mkdir()
        pd.DataFrame({"text": [f"text number {n}" for n in range(40)]}).to_csv(self.file)
        self.classes = {name: name for name in "abc"}
        """Today's name for each of the names that people type."""
        self.sheets = {}
        """Each sheet's person and rows, by its path, with the latest last."""
        self.cells = defaultdict(dict)
        """By text, what each copy that came back says, by the sheet's path and the copy's."""
        self.in_terminal, self.reviewed = {}, {}
        self.labels(classes=list(self.classes))

    def open(self, **call):
        return opened(self.file, LabelOptions(**call))

    def labels(self, **call):
        with self.open(**call) as (session, _):
            return {session.text(key): session.classes[c] for key, c in session.known.items()}

    def votes(self, text):
        votes = {"": self.classes[self.in_terminal[text]]} if text in self.in_terminal else {}
        for path, (person, _) in self.sheets.items():
            copies = [typed for (sheet, _), typed in self.cells[text].items() if sheet == path]
            if said := {self.classes[typed] for typed in copies if typed in self.classes}:
                votes[person] = said.pop() if len(said) == 1 else None
        return Counter(filter(None, votes.values()))

    def expected(self):
        labels = {}
        for text in {*self.cells, *self.in_terminal}:
            votes = self.votes(text)
            leaders = [name for name in votes if votes[name] == max(votes.values())]
            if len(leaders) == 1:
                labels[text] = leaders[0]
        return labels | {text: self.classes[typed] for text, typed in self.reviewed.items()}

    def hand_out(self, people=None, n=4):
        with self.open() as (session, trainer):
            people = people or self.rng.sample(PEOPLE, self.rng.randint(1, 3))
            for hand in deal(session, trainer, n, people):
                if hand.keys:
                    path = hand_out(session, hand)
                    rows = pd.DataFrame({"id": hand.keys, "text": map(session.text, hand.keys)})
                    self.sheets[path] = hand.person, rows

    def come_back(self, path=None, copy=None):
        """Any sheet comes back, perhaps again or as a copy, with blanks, skips and changes."""
        path = path or self.rng.choice(list(self.sheets))
        copy = copy or self.rng.choice([path, path, path.with_stem(f"{path.stem} (1)")])
        rows = self.sheets[path][1]
        typed = self.rng.choices(["a", "b", "c", "?", ""], [4, 4, 2, 1, 1], k=len(rows))
        rows.assign(label=typed).to_csv(copy, index=False)
        for text, each in zip(rows.text, typed, strict=True):
            self.cells[text][path, copy] = each

    def answer(self):
        with self.open() as (session, _):
            session.ask_at_random(1)
            for key in session.pending[:1]:
                self.in_terminal[session.text(key)] = typed = self.rng.choice("abc")
                session.answer(key, self.classes[typed])

    def review(self):
        with self.open() as (session, _):
            for key in session.ties[:1]:
                self.reviewed[session.text(key)] = typed = self.rng.choice("abc")
                session.answer(key, self.classes[typed], reviewed=True)

    def release(self):
        with self.open() as (session, _):
            release(session, [self.rng.choice(session.journal.people)])

    def rename(self):
        old, other = self.rng.sample(list(self.classes.values()), 2)
        may_merge = len(set(self.classes.values())) > 2 and self.rng.random() < 0.3
        new = other if may_merge else f"class {self.rng.randrange(10**6)}"
        self.classes = {typed: new if now == old else now for typed, now in self.classes.items()}
        self.labels(renames=[(old, new)])

    def be_killed_while_reading(self):
        whole = self.progress.stat().st_size
        self.come_back()
        self.come_back()
        self.labels()
        content = self.progress.read_bytes()
        self.progress.write_bytes(content[: self.rng.randint(whole, len(content))])


@pytest.mark.parametrize("seed", range(5))
def test_any_sequence_of_a_team_s_steps_gives_each_text_the_label_that_it_should_have(seed):
    team = Team(seed)
    team.hand_out(PEOPLE)
    steps = [team.hand_out, team.come_back, team.be_killed_while_reading, team.answer]
    steps += [team.review, team.release, team.rename]
    for step in team.rng.choices(steps, [3, 7, 2, 1, 1, 1, 1], k=40):
        step()
        assert team.labels() == team.expected()
    assert any(team.votes(text).total() > 1 for text in team.cells)


def test_sheets_give_the_same_labels_and_training_in_every_order():
    team = Team(0)
    team.hand_out(PEOPLE, n=15)
    first, second, third = team.sheets
    returns = {}
    for path, ending in [(first, ""), (first, " (1)"), (second, ""), (third, "")]:
        team.come_back(path, copy := path.with_stem(path.stem + ending))
        returns[copy] = copy.read_bytes()
    before, snapshots = team.progress.read_bytes(), []
    for order in permutations(returns):
        team.progress.write_bytes(before)
        for path in returns:
            path.unlink()
        for path in order:
            path.write_bytes(returns[path])
            labels = team.labels()
        assert labels == team.expected()
        with team.open() as (session, _):
            snapshots.append((session.snapshot(), list(session.snapshot().training), session.ties))
    assert all(snapshot == snapshots[0] for snapshot in snapshots)


def test_a_kill_at_any_byte_of_reading_sheets_loses_no_answer():
    team = Team(1)
    team.hand_out(PEOPLE, n=2)
    whole = team.progress.stat().st_size
    for path in team.sheets:
        team.come_back(path)
    with team.open() as (whole_session, _):
        content, expected = team.progress.read_bytes(), whole_session.journal
    assert team.labels() == team.expected() != {}
    for end in range(whole, len(content)):
        team.progress.write_bytes(content[:end])
        read_sheets(Session(whole_session.source, Journal(team.progress, 0o600)))
        stored = Journal(team.progress, None)
        assert stored.answers == expected.answers
        assert all(stored.votes(key) == expected.votes(key) for key in expected.purposes)


def test_a_kill_at_any_byte_of_handing_out_gives_the_same_sheets_on_the_next_call():
    team = Team(2)
    team.hand_out(PEOPLE[:2], n=2)
    sheets = {path: path.read_bytes() for path in team.sheets}
    content = team.progress.read_bytes()
    with team.open() as (session, trainer):
        source = session.source
    for end in range(content.index(b'{"event":"handed out"'), len(content) + 1):
        team.progress.write_bytes(content[:end])
        for path in sheets:
            path.unlink()
        session = Session(source, Journal(team.progress, 0o600))
        paths = [hand_out(session, hand) for hand in deal(session, trainer, 2, PEOPLE[:2])]
        assert {path: path.read_bytes() for path in paths} == sheets
