"""Measures how often the 95% interval from 10 seeds holds the mean over several hundred.

    python benchmarks/intervals.py --dataset cr --dataset rotten-tomatoes --seeds 400

Its figures are in docs/statistics.md.
"""

import argparse

import numpy as np

import alharness
from alharness.analysis.statistics import paired, welch

DRAWS = 20_000


def areas(dataset, options):
    """Each seed's AULC, for `margin` and for `random`."""
    results = alharness.bench(
        sampler="margin", dataset=dataset, seeds=options.seeds, out=options.out, jobs=options.jobs
    )
    curves = results.scores().pivot(index=["sampler", "seed"], columns="cost", values="f1")
    costs = curves.columns.to_numpy(float)
    return (np.trapezoid(curves.loc[s], costs) / np.ptp(costs) for s in ("margin", "random"))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--dataset", action="append", required=True)
    parser.add_argument("--seeds", type=int, default=400)
    parser.add_argument("--out", default="results/coverage")
    parser.add_argument("--jobs", type=int)
    options, rng = parser.parse_args(), np.random.default_rng(0)
    for dataset in options.dataset:
        margin, random = areas(dataset, options)
        truth, held = np.mean(margin - random), []
        for seeds in rng.integers(options.seeds, size=(DRAWS, 10)):
            tests = paired(margin[seeds] - random[seeds]), welch(margin[seeds], random[seeds])
            held.append([test.low <= truth <= test.high for test in tests])
        by_pairs, by_welch = np.mean(held, axis=0)
        print(f"{dataset}: Δ AULC {truth:+.4f}, paired {by_pairs:.1%}, Welch {by_welch:.1%}")


if __name__ == "__main__":
    main()
