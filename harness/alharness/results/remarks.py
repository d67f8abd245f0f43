"""What a leaderboard says in words: its caveats and its verdict."""

import math
from collections.abc import Iterator, Sequence

from alharness.notices import counted
from alharness.results.contests import Contest, Entry
from alharness.results.standings import Match

LOW_YIELD = 0.25
"""An augmenter that varies a smaller share of the texts than this is remarked on."""


def caveats(contest: Contest) -> Iterator[str]:
    if contest.metric == "f1_remainder":
        yield (
            "f1_remainder is scored on the texts left in the pool, from which a sampler removes "
            "the hard ones. It flatters samplers: trust the held-out f1."
        )
    for entry in contest.entries:
        if missing := entry.runs.missing_seeds:
            seeds = f"seed{'s' * (len(missing) > 1)} {', '.join(map(str, missing))}"
            yield f"{entry.arm.label} lacks {seeds}."
        collapses = [
            f"{cost:,} ({counted(runs, 'run')})"
            for column, cost in enumerate(contest.budgets)
            if (runs := entry.collapsed_runs(column))
        ]
        if collapses:
            yield f"{entry.arm.label} predicted a single class at {', '.join(collapses)}."
    yield from dict.fromkeys(filter(None, map(_low_yield, contest.entries)))


def verdict(contest: Contest, matches: Sequence[Match]) -> str:
    baseline = contest.baseline
    rivals = [match for match in matches if match.entry is not baseline]
    if not rivals:
        return "Only the baseline has run: add a --sampler or an --augmenter to compare with it."
    if baseline is None:
        wanted = " + ".join(contest.entries[0].arm.protocol.baseline)
        return f"No verdict: the baseline, {wanted}, has not run."
    if contest.over_restarts:
        return (
            "No verdict: these tests are over one seed's restarts, so they measure only the noise "
            "of initialisation. Use --seeds for a verdict."
        )
    tested = [match for match in rivals if not math.isnan(match.area.p_holm)]
    if not tested:
        return "No evidence: a test needs at least two seeds of each arm."
    name = baseline.arm.label
    better, worse, unclear = (
        [match for match in tested if match.verdict == word]
        for word in ("better", "worse", "no evidence")
    )
    sentences = [f"{m.entry.arm.label} is better than {name}{_saving(m)}." for m in better]
    if worse:
        sentences.append(
            f"{_listed(worse, 'and')} {'are' if worse[1:] else 'is'} worse than {name}."
        )
    if unclear:
        sentences.append(f"There is no evidence that {_listed(unclear, 'or')} differs from {name}.")
    return f"Verdict: {' '.join(sentences)}"


def _saving(match: Match) -> str:
    saved = match.labels_saved
    if not saved >= 1:
        return " over the curve, though it saves no labels at the end"
    budget = match.entry.arm.protocol.budgets[-1]
    return f": it reaches the same final score {saved:,.0f} labels sooner ({saved / budget:.0%})"


def _listed(matches: Sequence[Match], conjunction: str) -> str:
    *first, last = (match.entry.arm.label for match in matches)
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def _low_yield(entry: Entry) -> str | None:
    augmenter = entry.arm.augmenter.label
    rounds = [round_ for record in entry.runs.records for round_ in record.rounds]
    if not rounds or augmenter == entry.arm.protocol.baseline[1]:
        return None
    share = sum(r.augmented for r in rounds) / sum(len(r.picked) for r in rounds)
    if share >= LOW_YIELD:
        return None
    return (
        f"In {entry.arm.label}, only {share:.0%} of the texts got a variant, so this says little "
        f"about {augmenter}. Is it made for their language?"
    )
