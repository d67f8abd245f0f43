"""The page with what `explain` says of a contest. It shows texts, so it is made only on request."""

from collections.abc import Sequence

from alharness.analysis.contests import Contest
from alharness.explaining import tables
from alharness.explaining.evidence import Evidence
from alharness.explaining.figures import draw
from alharness.render.curves import as_file
from alharness.site.pages import render


def explain_files(contest: Contest, evidence: Sequence[Evidence]) -> dict[str, bytes]:
    """By their names in the contest's folder. None where there is no evidence of it."""
    for each in evidence:
        if (each.contest.setting, each.contest.metric) == (contest.setting, contest.metric):
            return {
                "explain.html": render("explain.html", evidence=each, tables=tables),
                "explain.svg": as_file(draw([each]), "svg"),
            }
    return {}
