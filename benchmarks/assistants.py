"""What an assistant gains, and that a useless one does no harm: the figures of docs/assistants.md.

python benchmarks/assistants.py --model sentence
"""

import time

import click
import numpy as np
import pandas as pd
from sklearn.cluster import MiniBatchKMeans
from threadpoolctl import threadpool_limits

import alharness
from alharness.loop.simulation import Simulation
from alharness.registry.discovery import Registry
from alharness.study.datasets import load_corpus
from alharness.study.options import Study
from alharness.study.plan import make_plan
from alharness_plugins.models.sentence import Sentence

COLUMNS = {
    "banking77-llm": "gpt4",
    "stance": "gpt4o",
    "politeness": "gpt4o",
    "films-llm": "gpt35",
    "news-crowd": "crowd",
}
PROTOCOL = {"pool": 3500, "test": 1500, "start": 100, "batch": 100, "budget": 800}


class Guessing:
    """Answer with a random class."""

    simulates = True

    def label(self, request):
        return (request.random() * len(request.classes)).astype(int)


class Constant:
    """Always answer with the largest class."""

    simulates = True

    def label(self, request):
        return np.full(len(request.texts), np.bincount(request.truth).argmax())


@alharness.hookimpl
def alharness_labellers():
    return {"guessing": Guessing, "constant": Constant}


def f1_scores(dataset, **options):
    """The mean F1 by kind of assistant, sampler and number of labels."""
    arms = {
        "none": ("none", ["random", "margin"]),
        "recorded": (f"column:name={COLUMNS[dataset]}", ["random", "margin", "disputed"]),
        "guessing": ("guessing", ["random", "margin"]),
        "constant": ("constant", ["random", "margin"]),
    }
    scores = {
        kind: alharness.bench(
            dataset=dataset,
            assistant=assistant,
            sampler=samplers,
            set=PROTOCOL,
            baselines=False,
            plugin=[__file__],
            **options,
        ).scores()
        for kind, (assistant, samplers) in arms.items()
    }
    return pd.concat(
        {kind: rows.groupby(["sampler", "labels"])["f1"].mean() for kind, rows in scores.items()}
    )


@click.group()
def main():
    pass


@main.command()
@click.option("--model", default="sentence")
@click.option("--dataset", "datasets", multiple=True, default=list(COLUMNS))
@click.option("--seeds", default=5)
@click.option("--jobs", type=int)
@click.option("--out", default="results")
def gains(datasets, **options):
    """Scores with each data set's recorded assistant, with useless ones, and with none."""
    table = pd.DataFrame({dataset: f1_scores(dataset, **options) for dataset in datasets})
    print(table.loc[["none", "recorded"], :, [100, 400, 800]].round(3).to_string())
    for useless in ("guessing", "constant"):
        gaps = (table.loc[useless] - table.loc["none"]).abs().max()
        print(f"\nThe largest gap between {useless} and none:\n{gaps.round(4).to_string()}")


@main.command()
def times():
    """CPU seconds for a round of `sentence` with a pool of 20,000, once the texts are encoded."""
    registry = Registry()
    texts = [text for name in COLUMNS for text in load_corpus(registry, name).texts]
    embeddings = Sentence().embed(texts)
    for n_classes in (6, 77):
        # No data set of this size has these numbers of classes, so clusters stand in for them.
        clusters = MiniBatchKMeans(n_classes, random_state=0).fit_predict(embeddings)
        options = {
            "dataset": pd.DataFrame({"text": texts, "label": clusters}),
            "model": "sentence",
            "sampler": "margin",
            "assistant": "noisy:rate=0.2",
            "set": {"pool": 20_000, "test": 5000, "start": 128, "batch": 224, "budget": 1024},
            "baselines": False,
        }
        [arm] = make_plan(registry, Study.of(None, options).grids).arms
        simulation, seconds = Simulation(arm.setup, arm.splitter.split(0), 0), []
        while not simulation.ending:
            start = time.process_time()
            with threadpool_limits(1):
                simulation.step()
            seconds.append(time.process_time() - start)
        print(f"{n_classes} classes, by round: {np.round(seconds, 2)}")


if __name__ == "__main__":
    main()
