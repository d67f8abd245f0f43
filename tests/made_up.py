"""Records with chosen scores, for testing what is made of them."""

import numpy as np

from alharness.records import (
    Arm,
    Component,
    DataSummary,
    Evaluation,
    ProtocolSummary,
    Record,
    Round,
    Run,
)
from alharness.registry.discovery import Registry
from alharness.results import Results
from alharness.store.files import ArmRecords
from alharness.store.folder import Store
from alharness.study.protocol import load_protocol

BUDGETS = (100, 200, 300)
QUICK = load_protocol(Registry(), "quick")[1].settings


def arm(
    sampler="random",
    *,
    augmenter="none",
    model="logreg",
    dataset="toy",
    code="",
    data="",
    classes=2,
    restarts=1,
    split="per-seed",
    **more,
):
    plugins = {"model": model, "sampler": sampler, "augmenter": augmenter, "policy": "batch"}
    return Arm(
        dataset=DataSummary(
            name=dataset, fingerprint=data or dataset, classes=classes, pool=1000, test=100
        ),
        protocol=ProtocolSummary(
            name="quick",
            fingerprint="",
            settings=QUICK | {"restarts": restarts, "split": split},
            metrics=("f1",),
            baseline={"sampler": "random", "augmenter": "none", "policy": "batch"},
            budgets=BUDGETS,
            unit="labels",
        ),
        loop=1,
        **more,
        **{
            kind: Component(
                name=name,
                label=name,
                fingerprint=code * (kind == "sampler"),
                is_placebo=name in ("none", "repeat"),
            )
            for kind, name in plugins.items()
        },
    )


def record(of, seed=0, curve=(0.5, 0.6, 0.7)):
    """A score of 0.335 stands for a model that predicts one class. A list holds restarts."""
    rounds = [
        Round(
            picked=range(labels - 100, labels),
            generated=(),
            assumed=(),
            labels=labels,
            cost=labels,
            train_size=labels,
            augmented=100 * (of.augmenter.name == "repeat"),
            extra=2 * of.augmenter.name.startswith("expander"),
            evaluations=[
                Evaluation(scores={"f1": f1, "accuracy": f1}, collapsed=f1 == 0.335)
                for f1 in (scores if isinstance(scores, list) else [scores])
            ],
            seconds={"fit": 1},
        )
        for labels, scores in zip(BUDGETS, curve, strict=True)
    ]
    return Record(
        run=Run(arm=of, seed=seed), device="cpu", packages={}, rounds=rounds, ending="budget"
    )


def curves(seeds, lift=0.0, seed=0, noise=0.005):
    return (
        np.array([0.6, 0.7, 0.8]) + lift + np.random.default_rng(seed).normal(0, noise, (seeds, 3))
    )


def store(folder, arms_and_curves):
    for each in (record for pair in arms_and_curves for record in runs(*pair).records):
        Store(folder).save_record(each)


def runs(of, curves, seeds_asked=0):
    return ArmRecords(of, [record(of, *numbered) for numbered in enumerate(curves)], seeds_asked)


def results(curves_by_sampler, **how):
    return Results(
        [runs(arm(sampler, **how), curves) for sampler, curves in curves_by_sampler.items()]
    )
