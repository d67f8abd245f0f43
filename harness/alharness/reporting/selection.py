"""Which curves to show where there are too many to tell apart."""

from alharness.results.contests import Contest, Entry
from alharness.results.curves import styles_in_turn
from alharness.results.styles import COLOURS, Style


def featured(contest: Contest) -> list[Entry]:
    """The baseline and one arm per colour: the best ones, and the last."""
    rivals = [e for e in contest.entries if e.samples and e is not contest.baseline]
    if len(rivals) > len(COLOURS):  # A placebo's curve would only hide its original.
        drawn = [contest.baseline.curves.tobytes()] if contest.baseline else []
        first_with = {entry.curves.tobytes(): entry for entry in reversed(rivals)}
        rivals = [e for e in rivals if e in first_with.values() and e.curves.tobytes() not in drawn]
    shown = {*rivals[: len(COLOURS) - 1], *rivals[-1:], contest.baseline}
    return [entry for entry in contest.entries if entry.samples and entry in shown]


def styles(contest: Contest) -> dict[Entry, Style]:
    """For every arm with a run, in the order of rank. Featured arms share no colour."""
    entries = [entry for entry in contest.entries if entry.samples]
    turns = dict.fromkeys([*featured(contest), *entries])
    return styles_in_turn(contest, [e.arm.label for e in turns if e is not contest.baseline])
