"""The project's own leaderboard. `make verify` replays it."""

from collections import defaultdict
from pathlib import Path

import pytest

from alharness.leaderboard.verifying.inspection import inspect_files
from alharness.registry.discovery import Registry
from alharness.study.protocol import load_protocol
from alharness.study.rebuild import Rebuilder

BOARD = Path(__file__).parents[2] / "leaderboard"
THESIS = {"random + none", "ee + none", "random + plsda", "ee + plsda"}


@pytest.fixture(scope="module")
def findings():
    return inspect_files(Registry(), [BOARD])


def built_in(kind):
    offers = Registry().offers(kind).items()
    return {name for name, [offer, *_] in offers if offer.origin.distribution == "alharness"}


def test_its_files_and_tables_are_in_order(findings):
    assert findings.all_pass, findings.render()
    assert len(findings.arms) >= 400


def test_every_arm_that_was_published_keeps_its_identity(findings):
    """Lines are only ever added to the list: a changed identity orphans users' stored runs."""
    pinned = Path(__file__).with_name("identities.txt").read_text("utf-8").splitlines()
    found = {finding.runs.arm.identity for finding in findings.arms}
    assert len(pinned) >= 451
    assert [line for line in pinned if line.split()[0] not in found] == []


def test_today_s_plugins_and_protocols_have_the_published_fingerprints(findings):
    """Otherwise `bench` would make the runs again. Those that need a download are left out."""
    rebuilder = Rebuilder(Registry(), {})
    arms = [finding.runs.arm for finding in findings.arms]
    embedded = [arm for arm in arms if arm.dataset.name == "rotten-tomatoes"]
    for arm in embedded:
        if not any(plugin.extras or plugin.weights_digest for plugin in arm.components.values()):
            assert not list(rebuilder.rebuild(arm).other_names)
            today = load_protocol(rebuilder.registry, arm.protocol.name)[1]
            assert today.fingerprint == arm.protocol.fingerprint


def test_it_holds_every_built_in_method_that_needs_no_assistant(findings):
    arms = [finding.runs.arm for finding in findings.arms]
    linear = [arm for arm in arms if arm.model.name in ("logreg", "sentence")]
    with_answers = {"banking77-llm", "stance", "politeness", "films-llm", "news-crowd"}
    assert {arm.dataset.name for arm in linear} >= built_in("dataset") - {
        "imdb-full"
    } - with_answers
    assert {arm.sampler.name for arm in linear} >= built_in("sampler") - {"disputed"}
    assert {arm.augmenter.name for arm in linear} >= built_in("augmenter") - {"function"}
    starts = {"kmeans", "maxherding", "uherding", "probcover", "typiclust", "coreset", "dropquery"}
    assert {arm.first.name for arm in linear if arm.first} >= starts


@pytest.mark.parametrize(
    ("model", "datasets", "labels"),
    [
        ("cnn", 4, THESIS),
        ("colstm", 2, THESIS),
        ("albert", 1, THESIS),
        ("finetune", 1, {"random + none", "margin + none"}),
        ("setfit", 1, {"random + none", "margin + none"}),
    ],
)
def test_it_holds_the_costly_models(findings, model, datasets, labels):
    by_dataset = defaultdict(set)
    for arm in (finding.runs.arm for finding in findings.arms):
        if arm.model.name == model:
            by_dataset[arm.dataset.name].add(arm.label)
    assert sum(found >= labels for found in by_dataset.values()) >= datasets


def test_it_stays_under_25_mb():
    assert sum(path.stat().st_size for path in BOARD.rglob("*") if path.is_file()) < 25e6
