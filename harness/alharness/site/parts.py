"""What each part of a combination adds: the arm against the same arm without that part."""

from alharness.analysis.contests import Contender, Contest
from alharness.analysis.standings import Comparison, compare

Parts = dict[str, Comparison | None]
"""By role. None where the arm without that part has not run."""


def what_parts_add(contest: Contest) -> dict[Contender, Parts]:
    """For the arms that differ from the baseline in two parts or more. Holm corrects for all."""
    if contest.baseline is None:
        return {}
    usual = contest.baseline.arm.plugins
    found: dict[Contender, Parts] = {}
    without: dict[tuple[Contender, str], Contender] = {}
    for contender in contest.contenders:
        plugins = contender.arm.plugins
        roles = [role for role in plugins if plugins[role] != usual[role]]
        if len(roles) > 1 and contender.samples and not contender.arm.copies:
            found[contender] = dict.fromkeys(roles)
            for role in roles:
                if (other := contest.made_of(plugins | {role: usual[role]})) and other.samples:
                    without[contender, role] = other
    comparisons = compare(contest, [(whole, other) for (whole, _), other in without.items()])
    for (contender, role), comparison in zip(without, comparisons, strict=True):
        found[contender][role] = comparison
    return found
