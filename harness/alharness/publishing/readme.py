"""A leaderboard's README.md, which is made from its records alone.

It names the submissions that its tables cover, so a later one need not touch it.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from alharness.records import digest
from alharness.results.across_tables import datasets_table
from alharness.results.contests import contests
from alharness.results.formats import TABLE_FORMATS
from alharness.results.ranking import rankings
from alharness.results.store import shown
from alharness.results.stored import ArmRecords
from alharness.results.tables import ranking_table, tables

FILE = "README.md"
MARK = "<!-- Written by `alharness submit` from the records. Do not edit. -->"

_INTRODUCTION = """\
# Leaderboard

Each arm is a way of choosing and augmenting examples, and is compared with the baseline on the same
data set, model and splits. AULC is the area under the learning curve. A verdict comes from a t-test
on it over the seeds, corrected by Holm's method within a table.

With this folder as DIR, `alharness report DIR --out site` makes pages with curves,
`alharness verify DIR` replays the records, and `alharness submit results --to DIR` adds yours."""


def readme_for(submitted: Sequence[ArmRecords]) -> str:
    found, markdown = contests(shown(submitted)), TABLE_FORMATS["markdown"]
    across = [markdown(lay(r)) for r in rankings(found) for lay in (ranking_table, datasets_table)]
    each = map(markdown, tables(found, pairs=False))
    covers = f"<!-- Covers: {' '.join(sorted(tags_of(submitted)))} -->"
    parts = (MARK, _INTRODUCTION, "## Across data sets", *across, "## Each data set", *each, covers)
    return "\n\n".join(parts) + "\n"


def readme_in(folder: Path) -> str | None:
    path = folder / FILE
    return path.read_text("utf-8", "replace") if path.is_file() else None


def covered_by(readme: str) -> set[str] | None:
    """The tags that it names, or None where it does not say what it covers."""
    line = re.search(r"^<!-- Covers: (.*) -->$", readme, re.MULTILINE)
    return set(line[1].split()) if line else None


def shows_any(readme: str, submitted: Sequence[ArmRecords]) -> bool:
    """One that does not say what it covers may show any submission."""
    covered = covered_by(readme)
    return any(covered is None or tag in covered for tag in tags_of(submitted))


def tags_of(submitted: Iterable[ArmRecords]) -> dict[str, ArmRecords]:
    return {digest(runs.file.parts[-2:])[:10]: runs for runs in submitted if runs.file}
