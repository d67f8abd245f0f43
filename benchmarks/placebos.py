"""Measures how often an `expand` that holds no information is called better.

    python benchmarks/placebos.py --dataset sms_spam.csv --model logreg --studies 20

Each study draws a text for each class: a nonsense word, a common word that has nothing to do with
the class, or a punctuation mark. It is judged with its placebo, and again without.
The figures are in docs/statistics.md.
"""

import argparse
import string
from collections import Counter

import numpy as np

import alharness

TEXTS = {
    "common word": ["the", "of", "and", "it", "was", "with", "on", "that", "day", "one", "some"],
    "mark": [".", "-", "?", "!", "...", "*", ";"],
}
KINDS = ["nonsense", *TEXTS]


class Meaningless:
    """Add a text that means nothing to each class, with the weight of one label."""

    def __init__(self, kind: str = "nonsense", salt: int = 0):
        self.kind = kind
        self.salt = salt

    def expand(self, query):
        rng, classes = np.random.default_rng(self.salt), query.n_classes
        if self.kind == "nonsense":
            letters = rng.choice(list(string.ascii_lowercase), (classes, 6))
            texts = ["".join(word) for word in letters]
        else:
            texts = rng.choice(TEXTS[self.kind], classes).tolist()
        return alharness.Extra(texts, range(classes), classes / (classes + len(query.labelled)))


def verdict_of(arms):
    table = alharness.Results(arms).leaderboard()
    return table.verdict[table.augmenter.str.startswith("Meaningless")].iloc[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--dataset", required=True)
    parser.add_argument("--model", default="logreg")
    parser.add_argument("--protocol", default="quick")
    parser.add_argument("--studies", type=int, default=20)
    parser.add_argument("--out", default="results/placebos")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    studies = [Meaningless(kind, salt) for kind in KINDS for salt in range(options.studies)]
    results = alharness.bench(
        augmenter=studies,
        dataset=options.dataset,
        model=options.model,
        protocol=options.protocol,
        out=options.out,
        jobs=options.jobs,
    )
    [baseline] = [runs for runs in results.arms if runs.arm.is_baseline]
    methods = [runs for runs in results.arms if runs is not baseline and not runs.arm.copies]
    placebos = {runs.arm.augmenter.label: runs for runs in results.arms if runs.arm.copies}
    studied, without, with_placebo = Counter(), Counter(), Counter()
    for runs in methods:
        kind, placebo = runs.arm.augmenter.parameters["kind"], placebos[runs.arm.augmenter.label]
        studied[kind] += 1
        without[kind] += verdict_of([baseline, runs]) == "better"
        with_placebo[kind] += verdict_of([baseline, runs, placebo]) == "better"
    for kind, count in studied.items():
        print(
            f"{kind}: better in {without[kind]} of {count} studies without a placebo, "
            f"and in {with_placebo[kind]} with one"
        )


if __name__ == "__main__":
    main()
