"""Which curves to show where there are too many to tell apart."""

from collections.abc import Sequence

from alharness.analysis.contests import Contender, Contest
from alharness.analysis.standings import Comparison, winner
from alharness.render.curves import styles_in_turn
from alharness.render.styles import COLOURS, Style


def featured(contest: Contest, comparisons: Sequence[Comparison]) -> list[Contender]:
    """The baseline and one arm per colour: the verdict's winner, the best ones, and the last."""
    rivals = [e for e in contest.contenders if e.samples and e is not contest.baseline]
    if len(rivals) > len(COLOURS):  # A placebo's curve would only hide its original.
        ranked = [e for e in rivals if not e.is_control and not contest.is_short_of_seeds(e)]
        first_with = {e.curves.tobytes(): e for e in reversed(ranked or rivals)}
        if contest.baseline:
            first_with.pop(contest.baseline.curves.tobytes(), None)
        rivals = [e for e in rivals if e in first_with.values()]
    named = [best.contender] if (best := winner(comparisons)) else []
    wanted = list(dict.fromkeys([*named, *rivals[-1:], *rivals]))
    shown = {*wanted[: len(COLOURS)], contest.baseline}
    return [
        contender for contender in contest.contenders if contender.samples and contender in shown
    ]


def styles(contest: Contest, featured: Sequence[Contender]) -> dict[Contender, Style]:
    """For every arm with a run, in the order of rank. Featured arms share no colour."""
    contenders = [contender for contender in contest.contenders if contender.samples]
    turns = dict.fromkeys([*featured, *contenders])
    return styles_in_turn(contest, [e.arm.label for e in turns if e is not contest.baseline])
