import os
import subprocess
import sys

import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import alharness
from alharness_plugins.samplers.ee import ExplorationExploitation
from support import SMALL, plan, toy_frame, write

SCRIPT = """
    import numpy as np
    import pandas as pd
    from skactiveml.pool import CoreSet
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    import alharness

    SKIP = {"a", "b", "c"}

    class Longest:
        def __init__(self, cap: int = 500):
            self.cap = cap

        def select(self, query):
            lengths = [min(len(set(text) - SKIP), self.cap) for text in query.pool.texts]
            return np.argsort(lengths)[::-1][: query.n]

    def shout(text):
        return text.upper()

    results = alharness.bench(
        sampler=[Longest(cap=15), CoreSet()],
        augmenter=shout,
        model=make_pipeline(TfidfVectorizer(), MultinomialNB()),
        dataset=pd.read_csv("toy.csv"),
        set={"start": 12, "batch": 6, "budget": 24},
        seeds=2,
        jobs=2,
    )
    print(results)
"""


def test_a_script_s_objects_run_in_workers_and_are_recognised_next_time(here):
    first, second = (
        subprocess.run([sys.executable, write("study.py", SCRIPT)], capture_output=True, text=True)
        for _ in range(2)
    )
    assert "Longest:cap=15 + shout" in first.stdout, first.stderr
    assert "CoreSet + none" in first.stdout
    assert "Pipeline on dataframe" in first.stdout
    assert "12 runs, of which 12 stored" in second.stderr


def test_observers_hear_of_each_score_and_run_in_the_main_process(here):
    source = """
        import alharness, os

        def log(line):
            with open("heard.txt", "a") as file:
                print(os.getpid(), line, file=file)

        @alharness.hookimpl
        def alharness_round_finished(run, scores):
            log(f"round {run.seed} {scores['labels']} {scores['f1']}")

        @alharness.hookimpl
        def alharness_run_finished(record):
            log(f"run {record.run.seed}")
            raise RuntimeError("an observer's fault stops nothing")
    """
    plugin = write("observer.py", source)
    scores = alharness.bench(dataset="toy.csv", set=SMALL, jobs=1, plugin=plugin).scores()
    expected = []
    for seed, rows in scores.groupby("seed"):
        expected += [f"round {seed} {row.labels} {row.f1}" for row in rows.itertuples()]
        expected.append(f"run {seed}")
    heard = (here / "heard.txt").read_text().splitlines()
    assert heard == [f"{os.getpid()} {line}" for line in expected]


def test_an_object_of_a_built_in_class_has_its_name():
    [planned] = plan(sampler=ExplorationExploitation(alpha=0.5)).arms
    assert planned.arm.sampler.label == "ee:alpha=0.5"


def test_two_objects_of_one_name_must_be_told_apart():
    pipelines = [make_pipeline(TfidfVectorizer(), MultinomialNB(alpha=a)) for a in (1, 2)]
    with pytest.raises(alharness.UsageError, match="both called Pipeline"):
        plan(model=pipelines)
    arms = plan(model=dict(zip("ab", pipelines, strict=True)), dataset={"mine": toy_frame()}).arms
    assert [(a.arm.model.label, a.arm.dataset.name) for a in arms] == [("a", "mine"), ("b", "mine")]


def test_an_object_of_the_wrong_kind_is_refused():
    with pytest.raises(alharness.UsageError, match="is no sampler: it needs select"):
        plan(sampler=3)
