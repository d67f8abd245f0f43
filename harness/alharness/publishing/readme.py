"""A leaderboard's README.md, which is made from its records alone."""

from collections.abc import Sequence
from pathlib import Path

from alharness.results.contests import contests
from alharness.results.formats import TABLE_FORMATS
from alharness.results.ranking import rankings
from alharness.results.store import ArmRecords
from alharness.results.tables import ranking_table, tables

FILE = "README.md"
MARK = "<!-- Written by `alharness submit` from the records. Do not edit. -->"

_INTRODUCTION = """\
# Leaderboard

Each arm is a way of choosing and augmenting examples, and is compared with the baseline on the same
data set, model and starting labels. AULC is the area under the learning curve. A verdict comes from
Welch's test on it over the seeds, corrected by Holm's method within a table.

With this folder as DIR, `alharness report DIR --out site` makes pages with curves,
`alharness verify DIR` replays the records, and `alharness submit results --to DIR` adds yours."""


def readme_for(arms: Sequence[ArmRecords]) -> str:
    found, markdown = contests(arms), TABLE_FORMATS["markdown"]
    across = [markdown(ranking_table(ranking)) for ranking in rankings(found, "welch")]
    each = map(markdown, tables(found, "welch", pairs=False))
    parts = (MARK, _INTRODUCTION, "## Across data sets", *across, "## Each data set", *each)
    return "\n\n".join(parts) + "\n"


def readme_in(folder: Path) -> str | None:
    path = folder / FILE
    return path.read_text("utf-8", "replace") if path.is_file() else None
