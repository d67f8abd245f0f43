"""The project's own leaderboard. `make verify` replays it."""

from collections import defaultdict
from pathlib import Path

import pytest

from alharness.analysis.across_datasets import across_datasets
from alharness.analysis.ranking import rankings
from alharness.analysis.table import result_tables
from alharness.leaderboard.verifying.inspection import inspect_files
from alharness.registry.discovery import Registry
from alharness.study.protocol import load_protocol
from alharness.study.rebuild import Rebuilder

BOARD = Path(__file__).parents[2] / "leaderboard"
THESIS = {"random + none", "ee + none", "random + plsda", "ee + plsda"}
GRID = {f"{sampler} + none" for sampler in ("margin", "entropy", "badge", "ee", "uherding")}
GRID |= {"maxherding then margin + none", "random + label-names", "margin + label-names"}
EXPANDERS = ("label-names", "self-training")


@pytest.fixture(scope="module")
def findings():
    return inspect_files(Registry(), [BOARD])


def built_in(kind):
    offers = Registry().offers(kind).items()
    return {name for name, [offer, *_] in offers if offer.origin.distribution == "alharness"}


def test_its_files_and_tables_are_in_order(findings):
    assert findings.all_pass, findings.render()
    assert len(findings.arms) >= 852


def test_every_arm_that_was_published_keeps_its_identity(findings):
    """Lines are only ever added to the list: a changed identity orphans users' stored runs."""
    pinned = Path(__file__).with_name("identities.txt").read_text("utf-8").splitlines()
    found = {finding.runs.arm.identity for finding in findings.arms}
    assert len(pinned) >= 852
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


def test_it_holds_every_built_in_method(findings):
    arms = [finding.runs.arm for finding in findings.arms]
    linear = [arm for arm in arms if arm.model.name in ("logreg", "sentence")]
    assert {arm.dataset.name for arm in linear} >= built_in("dataset") - {"imdb-full"}
    assert {arm.sampler.name for arm in linear} >= built_in("sampler")
    assert len({(arm.dataset.name, arm.assistant.label) for arm in linear if arm.assistant}) >= 7
    assert len({arm.dataset.name for arm in linear if arm.labeller}) >= 4
    assert {arm.augmenter.name for arm in linear} >= built_in("augmenter") - {"function"}
    starts = {"kmeans", "maxherding", "uherding", "probcover", "typiclust", "coreset", "dropquery"}
    assert {arm.first.name for arm in linear if arm.first} >= starts


@pytest.mark.parametrize(
    ("model", "datasets", "labels"),
    [
        ("cnn", 4, THESIS),
        ("colstm", 2, THESIS),
        ("albert", 1, THESIS),
        ("finetune", 3, {"random + none", "margin + none"}),
        ("setfit", 1, {"random + none", "margin + none"}),
    ],
)
def test_it_holds_the_costly_models(findings, model, datasets, labels):
    by_dataset = defaultdict(set)
    for arm in (finding.runs.arm for finding in findings.arms):
        if arm.model.name == model:
            by_dataset[arm.dataset.name].add(arm.label)
    assert sum(found >= labels for found in by_dataset.values()) >= datasets


@pytest.fixture(scope="module")
def tables(findings):
    return result_tables([finding.runs for finding in findings.arms])


@pytest.mark.parametrize("model", ["logreg", "sentence"])
@pytest.mark.parametrize("protocol", ["few-labels", "standard"])
def test_every_arm_of_the_full_grid_has_its_test_across_ten_data_sets(tables, model, protocol):
    [ranking] = rankings(
        [t for t in tables if (t.setting.learner, t.setting.protocol) == (model, protocol)]
    )
    tested = [each for each in across_datasets(ranking) if each.test]
    whole = [each for each in tested if len(each.ranked.comparisons) >= 10]
    assert {each.ranked.label for each in whole} >= GRID
    assert all(len(each.datasets) >= 8 for each in whole)  # sst5 and subj repeat rotten-tomatoes.


def test_no_arm_of_the_project_lacks_its_placebo(tables):
    own = [(t, row) for t in tables for row in t.rows if row.arm.augmenter.name in EXPANDERS]
    assert own
    assert [str(row.arm) for table, row in own if table.lacks_placebo(row)] == []


def test_its_times_are_from_one_machine(findings):
    timings = [finding.runs.timing for finding in findings.arms if finding.runs.timing]
    assert len({timing.place for timing in timings}) == 1


def test_it_stays_under_30_mb():
    assert sum(path.stat().st_size for path in BOARD.rglob("*") if path.is_file()) < 30e6
