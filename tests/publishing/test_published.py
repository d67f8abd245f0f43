"""The project's own leaderboard. `make verify` replays it."""

from pathlib import Path

from alharness.registry.discovery import Registry
from alharness.verifying.inspection import inspect_files

BOARD = Path(__file__).parents[2] / "leaderboard"


def test_its_files_and_tables_are_in_order():
    findings = inspect_files(Registry(), [BOARD])
    assert findings.all_pass, findings.render()
    assert len(findings.arms) > 100


def test_it_stays_under_25_mb():
    assert sum(path.stat().st_size for path in BOARD.rglob("*") if path.is_file()) < 25e6
