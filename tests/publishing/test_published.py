"""The project's own leaderboard. `make verify` replays it."""

from itertools import product
from pathlib import Path

from alharness.registry.discovery import Registry
from alharness.verifying.inspection import inspect_files

BOARD = Path(__file__).parents[2] / "leaderboard"


def test_its_files_and_tables_are_in_order_and_hold_the_built_in_methods():
    registry = Registry()
    findings = inspect_files(registry, [BOARD])
    assert findings.all_pass, findings.render()

    def built_in(kind):
        offers = registry.offers(kind).items()
        return {name for name, [offer, *_] in offers if offer.origin.distribution == "alharness"}

    four = ("imdb", "rotten-tomatoes", "trec6", "ag-news")
    wanted = {
        *product(four, ["logreg"], built_in("sampler"), ["none"]),
        *product(
            four, ["logreg"], ["random", "ee", "margin"], built_in("augmenter") - {"function"}
        ),
        *product(four, ["cnn"], ["random", "ee"], ["none", "plsda"]),
    }
    arms = [finding.runs.arm for finding in findings.arms]
    assert wanted <= {
        (a.dataset.name, a.model.label, a.sampler.label, a.augmenter.label) for a in arms
    }


def test_it_stays_under_25_mb():
    assert sum(path.stat().st_size for path in BOARD.rglob("*") if path.is_file()) < 25e6
