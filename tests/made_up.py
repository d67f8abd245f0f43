"""Records with chosen scores, for testing what is made of them."""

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
from alharness.results.store import ArmRecords
from alharness.results.view import Results

BUDGETS = (100, 200, 300)


def arm(sampler="random", *, augmenter="none", model="logreg", code="", data="", restarts=1):
    plugins = {"model": model, "sampler": sampler, "augmenter": augmenter, "policy": "batch"}
    return Arm(
        dataset=DataSummary(name="toy", fingerprint=data, classes=2, pool=1000, test=100),
        protocol=ProtocolSummary(
            name="quick",
            fingerprint="",
            settings={"restarts": restarts},
            metrics=("f1",),
            baseline={"sampler": "random", "augmenter": "none", "policy": "batch"},
            budgets=BUDGETS,
            unit="labels",
        ),
        loop=1,
        **{
            kind: Component(name=name, label=name, fingerprint=code * (kind == "sampler"))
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
            augmented=0,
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


def runs(of, curves, seeds_asked=0):
    return ArmRecords(of, [record(of, *numbered) for numbered in enumerate(curves)], seeds_asked)


def results(curves_by_sampler):
    return Results([runs(arm(sampler), curves) for sampler, curves in curves_by_sampler.items()])
