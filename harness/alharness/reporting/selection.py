"""Which curves to show where there are too many to tell apart."""

from alharness.results.contests import Contender, Contest
from alharness.results.curves import styles_in_turn
from alharness.results.styles import COLOURS, Style


def featured(contest: Contest) -> list[Contender]:
    """The baseline and one arm per colour: the best ones, and the last."""
    rivals = [e for e in contest.contenders if e.samples and e is not contest.baseline]
    if len(rivals) > len(COLOURS):  # A placebo's curve would only hide its original.
        drawn = [contest.baseline.curves.tobytes()] if contest.baseline else []
        first_with = {contender.curves.tobytes(): contender for contender in reversed(rivals)}
        rivals = [e for e in rivals if e in first_with.values() and e.curves.tobytes() not in drawn]
    shown = {*rivals[: len(COLOURS) - 1], *rivals[-1:], contest.baseline}
    return [
        contender for contender in contest.contenders if contender.samples and contender in shown
    ]


def styles(contest: Contest) -> dict[Contender, Style]:
    """For every arm with a run, in the order of rank. Featured arms share no colour."""
    contenders = [contender for contender in contest.contenders if contender.samples]
    turns = dict.fromkeys([*featured(contest), *contenders])
    return styles_in_turn(contest, [e.arm.label for e in turns if e is not contest.baseline])
