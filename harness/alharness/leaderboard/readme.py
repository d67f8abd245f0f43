"""A leaderboard's README.md, which is made from its records alone.

It names the submissions that its tables cover, so a later one need not touch it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from alharness.analysis.ranking import rankings
from alharness.analysis.table import result_tables
from alharness.records import digest
from alharness.render.across_tables import datasets_table
from alharness.render.formats import TABLE_FORMATS
from alharness.render.tables import ranking_table, text_tables
from alharness.store.files import ArmRecords
from alharness.store.versions import shown

FILE = "README.md"
MARK = "<!-- Written by `alharness submit` from the records. Do not edit. -->"

_FIGURE = re.compile(r"[+-]?\d+\.\d{3,}")
"""Matches a score, a difference or a p-value, but not a rank or a count."""
_VERDICT = re.compile("baseline|better|worse|equivalent|no evidence")

_INTRODUCTION = """\
# Leaderboard

Each arm is a way of choosing and augmenting examples, and is compared with the baseline on the same
data set, model and splits. AULC is the area under the learning curve. A verdict comes from a t-test
on it over the seeds, corrected by Holm's method within a table.

With this folder as DIR, `alharness report DIR --out site` makes pages with curves,
`alharness verify DIR` replays the records, and `alharness submit results --to DIR` adds yours."""


def readme_for(submitted: Sequence[ArmRecords]) -> str:
    found, markdown = result_tables(shown(submitted)), TABLE_FORMATS["markdown"]
    across = [markdown(lay(r)) for r in rankings(found) for lay in (ranking_table, datasets_table)]
    each = map(markdown, text_tables(found, pairs=False))
    covers = f"<!-- Covers: {' '.join(sorted(tags_of(submitted)))} -->"
    parts = (MARK, _INTRODUCTION, "## Across data sets", *across, "## Each data set", *each, covers)
    return "\n\n".join(parts) + "\n"


def first_false_row(written: str, fresh: str) -> str | None:
    """Name a row whose figures or verdict a fresh README lacks, however the two are worded."""
    today = list(_rows(fresh))
    for row in _rows(written):
        # A table or an arm may go by another name today, and then any of today's may be it.
        in_table = [each for each in today if each.title == row.title] or today
        of_arm = [each for each in in_table if each.arm == row.arm] or in_table
        if not any(each.bears_out(row) for each in of_arm):
            return f'{row.arm} under "{row.title}"'
    return None


class _Row(NamedTuple):
    title: str
    arm: str
    figures: list[str]
    verdicts: set[str]

    def bears_out(self, older: "_Row") -> bool:
        """Tell whether this row confirms an older one. It may add columns or withhold a verdict."""
        remaining = iter(self.figures)
        has_figures = all(figure in remaining for figure in older.figures)
        return has_figures and (older.verdicts <= self.verdicts or not self.verdicts)


def _rows(readme: str) -> Iterator[_Row]:
    """The rows of its tables that hold figures."""
    title = ""
    for line in readme.splitlines():
        if line.startswith("#"):
            title = line.lstrip("# ")
        arm, _, cells = line.strip("| ").partition(" | ")
        if figures := _FIGURE.findall(cells):
            yield _Row(title, arm, figures, set(_VERDICT.findall(cells.lower())))


def readme_in(folder: Path) -> str | None:
    path = folder / FILE
    return path.read_text("utf-8", "replace") if path.is_file() else None


def covered_by(readme: str) -> set[str] | None:
    """Return the tags of the submissions that a README covers, or None if it does not say."""
    line = re.search(r"^<!-- Covers: (.*) -->$", readme, re.MULTILINE)
    return set(line[1].split()) if line else None


def shows_any(readme: str, submitted: Sequence[ArmRecords]) -> bool:
    """Tell whether the README covers any of these submissions, or does not say."""
    covered = covered_by(readme)
    return any(covered is None or tag in covered for tag in tags_of(submitted))


def tags_of(submitted: Iterable[ArmRecords]) -> dict[str, ArmRecords]:
    """Return the submissions by the short tags with which a README names them."""
    return {digest(runs.file.parts[-2:])[:10]: runs for runs in submitted if runs.file}
