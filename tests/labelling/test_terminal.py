"""`alharness label` through a real pseudo-terminal."""

import json
import re
import signal
from pathlib import Path

import pandas as pd
import pexpect
import pytest

from alharness import UsageError
from support import COMMAND, heed_ctrl_c, sampler_file, wait_for

KEYS = {"film": "1", "food": "2", "travel": "3"}


class Person:
    def __init__(self, *arguments, file="texts.csv"):
        command = [*COMMAND[1:], "label", file, *arguments]
        self.terminal = pexpect.spawn(
            COMMAND[0], command, encoding="utf-8", timeout=120, preexec_fn=heed_ctrl_c
        )
        self.terminal.delaybeforesend = None
        self.read()

    def read(self):
        self.terminal.expect(r"(?:labelled|doubted|tied) ─+\s+(.*?)\s+\[1\].*?quit\s+> ")
        self.text = " ".join(self.terminal.match[1].split())

    def press(self, key):
        self.terminal.send(key)
        self.read()

    def leave(self, key="q"):
        self.terminal.send(key)
        farewell = self.terminal.read()
        self.terminal.close()
        return farewell


def test_answers_survive_a_kill_and_the_model_labels_the_rest(truth, label):
    before = Path("texts.csv").read_bytes()
    answered = []
    person = Person("--classes", "film,food,travel")
    for number in range(100):
        if number == 41:
            on_screen = person.text
            person.terminal.kill(signal.SIGKILL)
            person.terminal.close()
            person = Person()
            assert person.text == on_screen
        answered.append(person.text)
        person.press(KEYS[truth[person.text]])
    with pytest.raises(UsageError, match="has this file open"):
        label("--auto")
    assert "100 answers saved" in person.leave()
    assert len(set(answered)) == 100

    report = label("--auto")
    rows = pd.read_csv("texts.csv.labelled.csv")
    assert rows.text.tolist() == list(truth)
    assert set(rows.note) == {"kept"}
    by_person, by_model = (rows[rows.label_source == who] for who in ("person", "model"))
    assert dict(zip(by_person.text, by_person.label, strict=True)) == {
        t: truth[t] for t in answered
    }
    assert len(by_model) == 200
    assert by_model.label_confidence.between(1 / 3, 1).all()
    low, high = map(int, re.search(r"(\d+)% to (\d+)%", report).groups())
    assert low < 100 * (by_model.label == by_model.text.map(truth)).mean() <= high
    assert Path("texts.csv").read_bytes() == before


def test_skip_undo_stray_keys_and_ctrl_c(truth):
    person = Person("--classes", "film,food,travel")
    first = person.text
    person.press("1")
    second = person.text
    person.press("s")
    person.press("u")
    assert person.text == second
    person.press("U")
    assert person.text == first
    person.press("2")
    person.press("s")
    assert person.text not in (first, second)
    assert "run the same command again" in person.leave("\x1b[3~9\x03")
    lines = Path("texts.csv.progress.jsonl").read_text().splitlines()
    answers = [entry["label"] for entry in map(json.loads, lines) if entry["event"] == "answered"]
    assert answers == ["film", None, "food", None]


def test_a_text_cannot_steer_the_terminal(here):
    row = {"text": "look \x1b[2J\x1b]0;title\x07 [bold]here"}
    Path("texts.jsonl").write_text(json.dumps(row))
    person = Person("--classes", "a,b", file="texts.jsonl")
    assert person.text == r"look \x1b[2J\x1b]0;title\x07 [bold]here"
    assert "No text is left" in person.leave("1")


def test_without_a_terminal_the_message_names_the_spreadsheet_way(truth, label):
    with pytest.raises(UsageError, match="--next"):
        label("--classes", "a,b")


def test_answering_goes_on_while_a_sampler_works_and_its_picks_come_next(truth):
    body = """
    while not os.path.exists("go"):
        time.sleep(0.01)
    os.remove("go")
    return np.argsort(query.pool.texts)[: query.n]
    """
    plugin = sampler_file("slow.py", body, head="import os, time")
    rows = {"text": list(truth), "label": list(truth.values())[:30] + [""] * 270}
    pd.DataFrame(rows).to_csv("texts.csv", index=False)
    person = Person("--classes", "film,food,travel", "--plugin", plugin, "--sampler", "mine")
    for _ in range(20):
        person.press("1")
    Path("go").touch()
    wait_for(lambda: not Path("go").exists())
    picks = set(sorted(list(truth)[30:])[:9])
    seen = set()
    for _ in range(40):
        seen.add(person.text)
        person.press("1")
    assert len(seen & picks) >= 6
    assert "run the same command again" in person.leave("\x03")


def test_a_sampler_that_fails_ends_the_call_and_loses_no_answer(truth, answers):
    plugin = sampler_file("bad.py", "return []")
    person = Person("--classes", "film,food,travel", "--plugin", plugin, "--sampler", "mine")
    given = 0
    with pytest.raises(pexpect.EOF):  # noqa: PT012
        while given := given + 1:
            person.press(KEYS[truth[person.text]])
    assert "must return exactly" in person.terminal.before
    assert len(answers()) == given


def test_a_review_corrects_confirms_and_undoes(truth, labelling, answer, answers):
    wrong = {t: "film" for t in list(truth)[::5] if truth[t] != "film"}
    with labelling() as opened:
        answer(*opened, truth | wrong, batches=1, size=160)
    before = answers()
    person = Person("--review")
    first = person.text.partition(" The answer was")[0]
    corrected = "food" if before[first] == "film" else "film"
    person.press(KEYS[corrected])
    person.press("s")
    person.press("2" if "was film" in person.text else "1")
    person.press("u")
    assert "1 answer reviewed, and 1 of them corrected" in person.leave()
    assert answers() == before | {first: corrected}


def test_a_review_decides_ties_and_an_undo_leaves_no_vote(truth, label, answers):
    label("--classes=film,food,travel", "--next=20", "--for=Ana", "--for=Ben")
    for sheet, name in [
        ("texts.csv.batch-1.Ana.csv", "film"),
        ("texts.csv.batch-2.Ben.csv", "food"),
    ]:
        pd.read_csv(sheet).assign(label=name).to_csv(sheet, index=False)
    before = answers()
    person = Person("--review")
    first, _, votes = person.text.partition(" The votes are tied: ")
    assert votes == "film (Ana), food (Ben)."
    person.press(KEYS["film"])
    person.press("u")
    assert "0 ties decided" in person.leave()
    assert answers() == before
    person = Person("--review")
    person.press(KEYS["travel"])
    assert "1 tie decided" in person.leave()
    assert answers() == before | {first: "travel"}
