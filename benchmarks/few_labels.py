"""Trains a model on random draws of a few labels, as the papers in docs/reproduction.md do.

    python benchmarks/few_labels.py setfit cr.csv --per-class 8
    python benchmarks/few_labels.py finetune:encoder=FacebookAI/roberta-base news.csv --labels 200

A file has the columns `text` and `label`, and perhaps `split`.
"""

import argparse
import time

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, f1_score

import alharness


def draw(data, options, seed):
    """Training rows and test rows, which share no text."""
    shuffled = data.sample(frac=1, random_state=seed)
    test = (shuffled[shuffled.split == "test"] if "split" in data else shuffled)[: options.test]
    rest = shuffled[shuffled.split == "train"] if "split" in data else shuffled.drop(test.index)
    if options.per_class:
        return rest.groupby("label").head(options.per_class), test
    return rest[: options.labels], test


def score(model, train, test, seed):
    started, rng = time.process_time(), np.random.default_rng(seed)
    model.fit(train.text.tolist(), train.label.to_numpy(), n_classes=train.label.max() + 1, rng=rng)
    predicted = model.predict_proba(test.text.tolist()).argmax(axis=1)
    return {
        "accuracy": accuracy_score(test.label, predicted),
        "macro-F1": f1_score(test.label, predicted, average="macro"),
        "CPU seconds": time.process_time() - started,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model")
    parser.add_argument("files", nargs="+")
    size = parser.add_mutually_exclusive_group(required=True)
    size.add_argument("--per-class", type=int)
    size.add_argument("--labels", type=int)
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--test", type=int, default=2000, help="texts to score in each draw")
    options = parser.parse_args()
    model = alharness.make("model", options.model)
    for file in options.files:
        data = pd.read_csv(file).dropna().drop_duplicates("text")
        data["label"] = pd.factorize(data.label, sort=True)[0]
        scores = []
        for seed in range(options.draws):
            scores.append(score(model, *draw(data, options, seed), seed))
            print(file, seed, *(f"{name} {x:.3f}" for name, x in scores[-1].items()), flush=True)
        print(pd.DataFrame(scores).agg(["mean", "std"]).round(3))


if __name__ == "__main__":
    main()
