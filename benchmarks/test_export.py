"""An export of `logreg`: how long a new process takes to give an answer, and its speed after."""

import runpy
import subprocess
import sys

import pandas as pd
import pytest

from alharness.labelling.export import export_model
from alharness.labelling.opening import LabelOptions, opened


@pytest.fixture(scope="module")
def script(tmp_path_factory, reviews):
    """The predict.py of a model with 1,000 labelled reviews, from a file of 6,000."""
    texts, labels, others, _ = reviews
    file = tmp_path_factory.mktemp("export") / "reviews.csv"
    names = [["bad", "good"][label] for label in labels] + [""] * len(others)
    pd.DataFrame({"text": texts + others, "label": names}).to_csv(file, index=False)
    with opened(file, LabelOptions()) as labelling:
        list(export_model(*labelling, file.with_name("model")))
    return str(file.with_name("model") / "predict.py")


def test_first_answer(benchmark, script):
    benchmark.group, benchmark.extra_info["who"] = "an export's first answer", "a new process"
    command = [sys.executable, "-I", script]
    printed = benchmark(subprocess.check_output, command, input="a fine film", text=True)
    assert printed.split()[0] in ("bad", "good")


def test_short_texts(benchmark, script, reviews, smoke):
    benchmark.group, benchmark.extra_info["who"] = "10,000 texts of 20 words", "an export"
    words = " ".join(reviews[2]).split()
    texts = [" ".join(words[20 * row : 20 * row + 20]) for row in range(50 if smoke else 10_000)]
    assert len(benchmark(runpy.run_path(script)["predict"], texts)) == len(texts)
