from pathlib import Path

import pandas as pd
import pytest

from alharness.cli.label import label as command
from alharness.labelling.opening import LabelOptions, opened
from alharness.labelling.trainer import ask
from alharness_plugins.models.logreg import LogReg
from support import TOPICS, toy_frame


@pytest.fixture
def truth(here):
    """Writes texts.csv without labels, and returns the true label of each text."""
    frame = toy_frame()
    frame.assign(label="", note="kept").to_csv("texts.csv", index=False)
    return dict(zip(frame.text, frame.label, strict=True))


@pytest.fixture
def label(here, capsys):
    """Runs the command in this process, and returns all that it prints."""

    def run(*arguments, file="texts.csv"):
        capsys.readouterr()
        command.main([file, *arguments], standalone_mode=False)
        printed = capsys.readouterr()
        return printed.err + printed.out

    return run


@pytest.fixture
def labelling(here):
    """Opens a session and its trainer."""

    def open_(file="texts.csv", classes=tuple(TOPICS), seed=None, writes=True, **given):
        return opened(Path(file), LabelOptions(given, classes=classes, seed=seed, writes=writes))

    return open_


@pytest.fixture
def answer():
    """Answers some batches. A text that `truth` lacks is left blank."""

    def answer_(session, trainer, truth, batches=3, size=12):
        for _ in range(batches):
            ask(session, trainer, size)
            for key in session.pending:
                if session.text(key) in truth:
                    session.answer(key, truth[session.text(key)])

    return answer_


@pytest.fixture
def trained(monkeypatch):
    """A set that collects every text on which `logreg` is fitted."""
    trained, fit = set(), LogReg.fit

    def spy(self, texts, labels, *, n_classes, rng, weights):
        trained.update(texts)
        fit(self, texts, labels, n_classes=n_classes, rng=rng, weights=weights)

    monkeypatch.setattr(LogReg, "fit", spy)
    return trained


@pytest.fixture
def answers(labelling):
    """The class of each text that has one, as the next call finds them."""

    def read(file="texts.csv"):
        with labelling(file, classes=()) as (session, _):
            return {session.text(key): session.classes[c] for key, c in session.known.items()}

    return read


@pytest.fixture
def sheet(label, truth):
    """The first sheet, texts.csv.batch-1.csv, with its true labels filled in but not saved."""
    label("--classes", ",".join(TOPICS), "--next", "40")
    rows = pd.read_csv("texts.csv.batch-1.csv", dtype=str)
    return rows.assign(label=rows.text.map(truth))
