import numpy as np
import pytest

from alharness import Extra, Label
from alharness.registry.discovery import Registry
from alharness.testing import assert_conforms, check
from alharness_plugins.datasets import alharness_datasets
from alharness_plugins.models.logreg import LogReg
from models.tiny import skip_if_not_installable
from support import run, sampler_file

# These need a parameter or, for speed, get a shorter training.
PARAMETERS = {
    "column": "name=answers",
    "skactiveml": "strategy=UncertaintySampling",
    "function": "call=string:capwords",
    "sklearn": "pipeline=support:naive_bayes",
    "cnn": "steps=40",
    "colstm": "steps=40",
    "albert": "steps=40,max_tokens=16",
    "sentence": "max_tokens=16",
    "finetune": "steps=2,max_tokens=16",
    "setfit": "steps=2,max_tokens=16",
    "mda-bilstm": "width=16,hidden=16",
}
PRETRAINED = {"albert", "sentence", "finetune", "setfit", "masked-lm"}
# These need the network. tests/data loads them from made-up files, and `llm` gets a server.
DOWNLOADED = {name for name, cls in alharness_datasets().items() if hasattr(cls, "fetch")}
BUILT_INS = [
    pytest.param(kind, name, marks=pytest.mark.pretrained if name in PRETRAINED else ())
    for kind in ("sampler", "augmenter", "model", "policy", "labeller", "dataset")
    for name, [offer, *_] in Registry().offers(kind).items()
    if offer.origin.distribution == "alharness" and name not in {*DOWNLOADED, "llm"}
]


@pytest.mark.parametrize(("kind", "name"), BUILT_INS)
def test_every_built_in_conforms(kind, name):
    skip_if_not_installable(name)
    assert_conforms(f"{name}:{PARAMETERS.get(name, '')}", kind)


def test_every_protocol_conforms():
    assert_conforms("alharness_plugins.protocols")


class NaiveEntropy:
    def select(self, query):
        p = query.pool.probabilities
        return np.argsort((p * np.log(p)).sum(axis=1))[: query.n]


class Unseeded:
    def select(self, query):
        return np.random.default_rng().permutation(len(query.pool))[: query.n]

    def augment(self, texts, labels, rng):
        return [[f"{text} {np.random.default_rng().random()}"] for text in texts]

    def next(self, history):
        return Label(int(np.random.default_rng().integers(1, 1000)))


class Quadratic:
    def select(self, query):
        return np.argsort((query.pool.vectors @ query.pool.vectors.T).sum(axis=1))[: query.n]


class FirstWordOut:
    def augment(self, texts, labels, rng):
        return [[text.partition(" ")[2]] for text in texts]


class SurestThirty:
    def expand(self, query):
        surest = np.argpartition(-query.pool.probabilities.max(axis=1), 29)[:30]
        return Extra(
            query.pool.take(surest).texts, np.random.default_rng().integers(2, size=30), 0.5
        )


class Farthest:
    def select(self, query):
        points = query.pool.embeddings
        if not len(query.labelled):
            points = points / points.std(axis=0)
        return np.argsort(-abs(points).sum(axis=1))[: query.n]


class PresentClassesOnly(LogReg):
    def fit(self, texts, labels, *, n_classes, rng):
        super().fit(texts, np.unique(labels, return_inverse=True)[1], n_classes=n_classes, rng=rng)


@pytest.mark.parametrize(
    ("kind", "plugin", "failed"),
    [
        ("sampler", NaiveEntropy, ["exactly 0 and 1", "one class"]),
        ("sampler", Unseeded, ["same seed", "--first"]),
        ("sampler", Quadratic, ["pool × pool"]),
        ("augmenter", Unseeded, ["same seed"]),
        ("augmenter", FirstWordOut, ["empty"]),
        ("augmenter", SurestThirty, ["one text left", "without words", "same seed"]),
        ("sampler", Farthest, ["--first"]),
        ("first", Farthest, ["identical texts"]),
        ("first", NaiveEntropy, ["starting set", "whole pool", "same seed"]),
        ("policy", Unseeded, ["same history"]),
        ("model", PresentClassesOnly, ["one class", "columns keep their meaning"]),
    ],
)
def test_a_common_fault_fails_its_own_check(kind, plugin, failed):
    failures = [result.expectation for result in check(kind, plugin) if not result.passed]
    assert len(failures) == len(failed), failures
    assert all(words in failure for words, failure in zip(failed, failures, strict=True))


def test_the_command_prints_a_line_for_each_check(tmp_path):
    path = sampler_file(
        tmp_path / "mine.py", "return np.argpartition(query.pool.ids, query.n)[: query.n]"
    )
    *lines, total = run("plugin", "check", path, status=1).stdout.splitlines()
    [failure, as_first] = [line for line in lines if not line.startswith("ok ")]
    assert failure.startswith(
        "FAIL  sampler mine: it picks 5 of 7, and then the last 2. ValueError"
    )
    assert "(mine.py, line " in failure
    assert "--first" in as_first
    assert total == f"{len(lines) - 2} passed, 2 failed"
