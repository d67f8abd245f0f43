"""What a leaderboard says in words: its caveats and its verdict."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from alharness.notices import counted, listed
from alharness.results.contests import Contest, Entry
from alharness.results.ranking import Ranking
from alharness.results.standings import Match
from alharness.results.statistics import POWER

LOW_YIELD = 0.25
"""An augmenter that varies a smaller share of the texts than this is remarked on."""

_FEW_ARMS = 3
_MOST_NAMED = 6

SENSITIVITY = (
    "Where there is no evidence: the Δ AULC that these seeds could have detected, and the seeds "
    f"per arm that would settle the one observed, if it is real. Both at {POWER:.0%} power."
)


def ranking_rule(ranking: Ranking) -> str:
    tally = "Wins, ties (no evidence) and losses are against the baseline."
    if not ranking.ranked_on:
        return f"{tally} Too few arms share their data sets to be ranked."
    is_partial = any(math.isnan(place.mean_rank) for place in ranking.places)
    among = ", among the arms that ran on each of them" * is_partial
    return f"{tally} Ranks are by AULC on {listed(ranking.ranked_on, 'and')}{among}."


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
        if len(collapsed := entry.collapsed_runs.nonzero()[0]):
            first, last = (contest.protocol.spell(contest.budgets[i]) for i in collapsed[[0, -1]])
            where = f"at {first}" if first == last else f"between {first} and {last}"
            runs = counted(int(entry.collapsed_runs.max()), "run")
            runs = runs if first == last else f"up to {runs}"
            yield f"{entry.arm.label} predicted a single class {where}, in {runs}."
        for ending in sorted({record.ending for record in entry.runs.records} - {"budget"}):
            supply = "the pool" if ending == "pool" else "the generated examples"
            yield f"{entry.arm.label} used up {supply}, and its last score is carried forward."
    yield from filter(None, map(_low_yield, contest.entries))


def verdict(contest: Contest, matches: Sequence[Match]) -> str:
    baseline = contest.baseline
    rivals = [match for match in matches if match.entry is not baseline]
    if not rivals:
        return "Only the baseline has run: add a --sampler, --augmenter or --policy to compare."
    if baseline is None:
        wanted = contest.protocol.label_of(contest.protocol.baseline)
        return f"No verdict: the baseline, {wanted}, has not run."
    if contest.over_restarts:
        return (
            "No verdict: these tests are over one seed's restarts, so they measure only the noise "
            "of initialisation. Use --seeds for a verdict."
        )
    tested = [match for match in rivals if not math.isnan(match.area.p_holm)]
    if not tested:
        return "No evidence: a test needs at least two seeds of each arm, with scores that vary."
    name = baseline.arm.label
    better, worse, unclear = (
        [match for match in tested if match.verdict == word]
        for word in ("better", "worse", "no evidence")
    )
    best, also_better = better[:_FEW_ARMS], better[_FEW_ARMS:]
    sentences = [f"{m.entry.arm.label} is better than {name}{_saving(m)}." for m in best]
    if also_better:
        sentences.append(f"{_subject(also_better, other=True)} also better.")
    if worse:
        sentences.append(f"{_subject(worse)} worse than {name}.")
    if unclear:
        which = _listed(unclear, "or", other=bool(sentences))
        sentences.append(f"There is no evidence that {which} differs from {name}.")
    if untested := [match for match in rivals if math.isnan(match.area.p_holm)]:
        sentences.append(f"Too few differing seeds to test {_listed(untested, 'or')}.")
    return f"Verdict: {' '.join(sentences)}"


def headline(contest: Contest, matches: Sequence[Match]) -> str:
    """The verdict in short, for beside a table."""
    tested = [match for match in matches if not math.isnan(match.area.p_holm)]
    if len(tested) <= _FEW_ARMS or contest.over_restarts or contest.baseline is None:
        return verdict(contest, matches).removeprefix("Verdict: ")
    counts = Counter(match.verdict for match in tested)
    tally = (
        f"Against {contest.baseline.arm.label}: {counts['better']} better, {counts['worse']} "
        f"worse, and no evidence for {counts['no evidence']}."
    )
    best = next((match for match in tested if match.verdict == "better"), None)
    return f"{tally} {best.entry.arm.label} leads{_saving(best)}." if best else tally


def _saving(match: Match) -> str:
    saved = match.saved
    if not saved >= 0.5:
        return " over the curve, though it saves nothing at the end"
    protocol = match.entry.arm.protocol
    share = saved / protocol.budgets[-1]
    return f": it reaches that arm's final score {protocol.spell(saved)} sooner ({share:.0%} saved)"


def _subject(matches: Sequence[Match], *, other: bool = False) -> str:
    return f"{_listed(matches, 'and', other=other)} {'are' if matches[1:] else 'is'}"


def _listed(matches: Sequence[Match], conjunction: str, *, other: bool = False) -> str:
    if len(matches) > _MOST_NAMED:
        return f"{'any of ' * (conjunction == 'or')}{len(matches)} {'other ' * other}arms"
    return listed([match.entry.arm.label for match in matches], conjunction)


def _low_yield(entry: Entry) -> str | None:
    augmenter = entry.arm.augmenter.label
    rounds = [round_ for record in entry.runs.records for round_ in record.rounds]
    if not rounds or augmenter == entry.arm.protocol.baseline["augmenter"]:
        return None
    share = sum(r.augmented for r in rounds) / sum(
        len(r.picked + r.generated + r.assumed) for r in rounds
    )
    if share >= LOW_YIELD:
        return None
    return (
        f"In {entry.arm.label}, only {share:.0%} of the texts got a variant, so this says little "
        f"about {augmenter}. Is it made for their language?"
    )
