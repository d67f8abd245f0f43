"""Measures `alharness label` in simulated sessions, which a data set's own labels answer.

    python benchmarks/labelling.py coverage sms_spam.csv --blank 0.4
    python benchmarks/labelling.py figures ag_news.csv
    python benchmarks/labelling.py assistant banking77-llm gpt4 --model sentence
    python benchmarks/labelling.py stopping bbc_news.csv
    python benchmarks/labelling.py curve banking77 --way model=sentence,first=maxherding,start=500
    python benchmarks/labelling.py waits

docs/labelling.md has the figures.
"""

import contextlib
import io
import os
import re
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from alharness.workers.devices import worker_environment

os.environ.update(worker_environment("cpu"))

import click
import numpy as np
import pandas as pd
import pexpect
from sklearn.metrics import f1_score

from alharness.labelling.assessment import Assessment
from alharness.labelling.calibration import calibration_at
from alharness.labelling.opening import LabelOptions, opened
from alharness.labelling.trainer import ask
from alharness.registry.choice import choose
from alharness.registry.discovery import Registry
from alharness.study.answers import known_answers
from alharness.study.datasets import load_corpus
from alharness_plugins.datasets.embedded import RottenTomatoes


class Data:
    """A file of unlabelled texts, and a test set apart from it."""

    def __init__(self, dataset: str, size: int, seed: int = 0, column: str | None = None) -> None:
        corpus = load_corpus(Registry(), dataset)
        order = np.random.default_rng(seed).permutation(len(corpus.texts))
        in_test = order % 4 == 0 if corpus.in_test is None else corpus.in_test
        texts = np.array(corpus.texts, object)
        self.classes = corpus.classes
        self.truth = dict(zip(corpus.texts, corpus.labels.tolist(), strict=True))
        self.test = texts[in_test].tolist(), corpus.labels[in_test]
        self.pool = texts[order[~in_test[order]][:size]].tolist()
        self._folder = tempfile.TemporaryDirectory()
        self.recorded = {}
        if column:
            labeller = choose(Registry(), "labeller", f"column:name={column}")
            answers = known_answers(labeller, "assistant", corpus).columns[column]
            names = np.array([*self.classes, ""])[answers].tolist()
            self.recorded = dict(zip(corpus.texts, names, strict=True))

    def parted(self, seed: int, size: int) -> tuple[list[str], list[str]]:
        """A file's texts, drawn anew from the whole data set, and up to 4,000 others."""
        texts = np.random.default_rng(seed).permutation(np.array([*self.truth], object)).tolist()
        return texts[:size], texts[size : size + 4000]

    def labels(self, texts: list[str]) -> np.ndarray:
        return np.array([self.truth[text] for text in texts])

    @contextlib.contextmanager
    def session(self, seed: int, texts: list[str] | None = None, **told: object) -> Iterator:
        path = Path(self._folder.name) / "texts.jsonl"
        frame = pd.DataFrame({"text": texts or self.pool})
        if "assistant" in told:
            frame["recorded"] = frame.text.map(self.recorded)
        frame.to_json(path, orient="records", lines=True)
        call = LabelOptions(told, classes=self.classes, seed=seed, writes=False)
        with contextlib.redirect_stderr(io.StringIO()), opened(path, call) as labelling:
            yield labelling

    def answer(self, session, trainer, n: int, blank: frozenset[str] = frozenset()) -> None:
        ask(session, trainer, n)
        for key in session.pending:
            if (text := session.text(key)) not in blank:
                session.answer(key, self.classes[self.truth[text]])

    def f1(self, session, trainer) -> float:
        probabilities = trainer.classifier(session.snapshot()).predict_proba(self.test[0])
        return f1_score(self.test[1], probabilities.argmax(axis=1), average="macro")


@click.group()
def main() -> None:
    pass


@main.command()
@click.argument("dataset")
@click.option("--texts", default=2000)
@click.option("--answers", default=400)
@click.option("--sessions", default=200)
@click.option("--blank", default=0.0, help="The share of hardest texts, which get no answer.")
def coverage(dataset: str, texts: int, answers: int, sessions: int, blank: float) -> None:
    """How often each interval holds the truth about the texts that are left."""
    data = Data(dataset, texts)
    with data.session(0) as (session, trainer):
        data.answer(session, trainer, answers)
        rows = trainer.classifier(session.snapshot()).predict_proba(data.pool)
    ease = rows[np.arange(len(rows)), [data.truth[text] for text in data.pool]]
    hardest = frozenset(data.pool[at] for at in np.argsort(ease)[: int(blank * len(ease))])
    tally = defaultdict(list)
    for seed in range(1, sessions + 1):
        with data.session(seed) as (session, trainer):
            for _ in range(4):
                data.answer(session, trainer, answers // 4, hardest)
            snapshot, known = session.snapshot(), session.known
            estimate = Assessment(trainer, snapshot).estimate()
            left = [session.text(key) for key in session.source.keys if key not in known]
            said = trainer.classifier(snapshot).predict_proba(left).argmax(axis=1)
        truth = np.array([data.truth[text] for text in left])
        claims = {"accuracy": (estimate.accuracy, said >= 0)}
        for label, name in enumerate(data.classes):
            claims[f"precision of {name}"] = estimate.precision(label), said == label
            claims[f"recall of {name}"] = estimate.recall(label), truth == label
        for what, (share, among) in claims.items():
            if share and among.any():
                true = np.mean(said[among] == truth[among])
                tally[what].append((share.low <= true <= share.high, share.high - share.low))
    for what, results in tally.items():
        held, width = np.mean(results, axis=0)
        print(f"{what:28} given {len(results):4}, held {held:.1%}, mean width {width:.2f}")


def calibration_error(confidence: np.ndarray, is_right: np.ndarray) -> float:
    """The expected calibration error, over ten bins of equal width."""
    bins = np.minimum((confidence * 10).astype(int), 9)
    return np.abs(np.bincount(bins, confidence - is_right)).sum() / len(bins)


def true_figures(truth: np.ndarray, said: np.ndarray) -> dict[str, float]:
    f1 = f1_score(truth, said, labels=np.unique(truth), average="macro")
    return {"accuracy": np.mean(truth == said), "macro-F1": f1}


def print_means(title: str, tally: dict[str, list]) -> None:
    print(title)
    for what, values in tally.items():
        print(f"  {what:40} {np.mean(values):.3f} over {len(values)}", flush=True)


@main.command()
@click.argument("datasets", nargs=-1)
@click.option("--texts", default=2500)
@click.option("--answers", default=500)
@click.option("--sessions", default=100)
@click.option("--model", default="logreg")
def figures(datasets, texts: int, answers: int, sessions: int, model: str) -> None:
    """How often the intervals for new texts hold the truth, and how true the confidence is."""
    for dataset in datasets:
        data, tally = Data(dataset, texts), defaultdict(list)
        for seed in range(100, 100 + sessions):
            pool, new = data.parted(seed, texts)
            truth = data.labels(new)
            with data.session(seed, pool, model=model) as (session, trainer):
                for given in range(100, answers + 1, 100):
                    data.answer(session, trainer, 100)
                    if given not in (200, answers):
                        continue
                    snapshot = session.snapshot()
                    raw = trainer.classifier(snapshot).predict_proba(new)
                    true = true_figures(truth, raw.argmax(axis=1))
                    said = trainer.probabilities(snapshot, snapshot.sealed).argmax(axis=1)
                    shares = Assessment(trainer, snapshot).new_texts.figures(said)
                    for name, share in shares.items():
                        tally[f"{name} held at {given}"] += [share.low <= true[name] <= share.high]
                        tally[f"{name} width at {given}"] += [share.high - share.low]
                calibration, known = calibration_at(session.snapshot(), trainer), session.known
                left = [session.text(key) for key in session.source.keys if key not in known]
                on_left = trainer.classifier(snapshot).predict_proba(left)
            for name, rows, labels in (
                ("uncalibrated", raw, truth),
                ("on new texts", calibration.apply(raw), truth),
                ("on the texts left", calibration.apply(on_left), data.labels(left)),
            ):
                error = calibration_error(rows.max(axis=1), rows.argmax(axis=1) == labels)
                tally[f"calibration error {name}"].append(error)
                tally[f"calibration error {name} < 0.05"].append(error < 0.05)
        print_means(Path(dataset).stem, tally)


@main.command()
@click.argument("dataset")
@click.argument("column")
@click.option("--model", default="logreg")
@click.option("--texts", default=2300)
@click.option("--answers", default=200)
@click.option("--alone", multiple=True, type=int, help="Also measure people alone at so many.")
@click.option("--sessions", default=5)
def assistant(dataset, column, model: str, texts: int, answers: int, alone, sessions: int) -> None:
    """What a column's recorded answers gain as an assistant, and whether the figures hold."""
    data, tally = Data(dataset, texts, column=column), defaultdict(list)
    for seed in range(100, 100 + sessions):
        pool, new = data.parted(seed, texts)
        truth = data.labels(new)
        with data.session(seed, pool, model=model, assistant="column:name=recorded") as labelling:
            session, trainer = labelling
            for _ in range(answers // 100):
                data.answer(session, trainer, 100)
            snapshot, known = session.snapshot(), session.known
            assessment = Assessment(trainer, snapshot)
            comparison, numbers = assessment.comparison, {n: c for c, n in enumerate(data.classes)}
            rows = trainer.classifier(snapshot).predict_proba(new)
            said = np.array([numbers.get(data.recorded[text], -1) for text in new])
            on_new = {
                "assistant": said,
                "classifier": rows.argmax(axis=1),
                "both": comparison.join.apply(rows, said).argmax(axis=1),
            }
            for who, predicted in comparison.classes(snapshot.sealed).items():
                true = true_figures(truth, on_new[who])
                tally[f"{who}: F1"].append(true["macro-F1"])
                for name, share in assessment.new_texts.figures(predicted).items():
                    tally[f"{who}: {name} held"].append(share.low <= true[name] <= share.high)
            left = [at for at, key in enumerate(session.source.keys) if key not in known]
            written = comparison.predictions(left, trainer.probabilities_as_if_new(snapshot, left))
            labels, confidence, _ = map(np.array, zip(*written, strict=True))
            is_right = labels == data.labels([session.source.texts[at] for at in left])
            share = assessment.estimate().accuracy
            tally["--auto: uses both"].append(comparison.winner == "both")
            tally["--auto: accuracy"].append(is_right.mean())
            tally["--auto: estimate"].append(share.likely)
            tally["--auto: estimate held"].append(share.low <= is_right.mean() <= share.high)
            tally["--auto: calibration error"].append(calibration_error(confidence, is_right))
        with data.session(seed, pool, model=model) as (session, trainer):
            for given in range(100, max(alone, default=0) + 1, 100):
                data.answer(session, trainer, 100)
                if given in alone:
                    said = trainer.classifier(session.snapshot()).predict_proba(new).argmax(axis=1)
                    tally[f"people alone: F1 at {given}"] += [true_figures(truth, said)["macro-F1"]]
    print_means(dataset, tally)


@main.command()
@click.argument("datasets", nargs=-1)
@click.option("--model", default="logreg")
@click.option("--texts", default=4000)
@click.option("--answers", default=1500)
@click.option("--batch", default=50)
@click.option("--seeds", default=3)
@click.option("--trace", type=click.File("a"), help="Gets a line for each batch.")
def stopping(datasets, model: str, texts: int, answers: int, batch: int, seeds: int, trace) -> None:
    """The answers that the advice saves, and the F1 that it gives up."""
    for dataset in datasets:
        data, ends = Data(dataset, texts), []
        for seed in range(seeds):
            stop = None
            with data.session(seed, model=model) as (session, trainer):
                for given in range(batch, answers + 1, batch):
                    data.answer(session, trainer, batch)
                    advice = Assessment(trainer, session.snapshot()).advice()
                    if advice and trace:
                        figures = *vars(advice).values(), data.f1(session, trainer)
                        print(Path(dataset).stem, model, seed, given, *figures, file=trace)
                    if advice and advice.may_stop and not stop:
                        stop = given, data.f1(session, trainer)
                last = data.f1(session, trainer)
            ends.append((bool(stop), *(stop or (answers, last)), last))
        stopped, given, at_stop, last = np.mean(ends, axis=0)
        print(
            f"{Path(dataset).stem}: stopped in {stopped * seeds:.0f} of {seeds}, after {given:.0f} "
            f"answers at F1 {at_stop:.3f}; {last:.3f} after {answers}"
        )


@main.command()
@click.argument("datasets", nargs=-1)
@click.option("--way", "ways", multiple=True, help="Such as first=maxherding,sampler=margin.")
@click.option("--texts", default=4000)
@click.option("--answers", default=500)
@click.option("--batch", default=50)
@click.option("--seeds", default=3)
@click.option("--no-checks", is_flag=True, help="Train on every answer, as without this tool.")
def curve(datasets, ways, texts: int, answers: int, batch: int, seeds: int, no_checks) -> None:
    """Macro-F1 on the test set after each batch of answers, the checks included."""
    for dataset in datasets:
        data = Data(dataset, texts)
        for way in ways:
            told = dict(item.split("=", 1) for item in way.split(","))
            curves, began = [], time.process_time()
            for seed in range(seeds):
                with data.session(seed, **told) as (session, trainer):
                    if no_checks:
                        session.picks_among = lambda n: n
                    curves.append([])
                    for _ in range(answers // batch):
                        data.answer(session, trainer, batch)
                        curves[-1].append(data.f1(session, trainer))
            points = " ".join(f"{f1:.3f}" for f1 in np.mean(curves, axis=0))
            ends = np.array(curves)[:, -1]
            print(
                f"{Path(dataset).stem} {way}: mean {np.mean(curves):.3f} | {points} | last "
                f"{ends.min():.3f} to {ends.max():.3f} | {time.process_time() - began:.0f} s",
                flush=True,
            )


@main.command()
@click.option("--rows", default=200_000)
@click.option("--answers", default=120)
@click.option("--pause", default=0.3, help="The seconds that an answer takes.")
def waits(rows: int, answers: int, pause: float) -> None:
    """The seconds from a key to the next text, through a terminal."""
    sentences = RottenTomatoes().load().text.to_numpy(object)
    pairs = np.random.default_rng(0).integers(len(sentences), size=(2, rows))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "texts.csv"
        pd.DataFrame({"text": sentences[pairs[0]] + " " + sentences[pairs[1]]}).to_csv(path)
        command = ["-m", "alharness", "label", str(path), "--classes", "a,b"]
        seconds, assessments, began = [], 0, time.monotonic()
        terminal = pexpect.spawn(sys.executable, command, encoding="utf-8", timeout=600)
        terminal.delaybeforesend = None
        for number in range(answers + 1):
            terminal.expect(r"quit\s+> ")
            seconds.append(time.monotonic() - began)
            assessments += bool(re.search("accuracy", terminal.before))
            time.sleep(pause)
            began = time.monotonic()
            terminal.send("12"[number % 2])
        terminal.close(force=True)
    print(
        f"The first text after {seconds[0]:.1f} s; then a median of {np.median(seconds[1:]):.3f} s "
        f"and at most {max(seconds[1:]):.2f} s, with {assessments} trainings."
    )


if __name__ == "__main__":
    main()
