"""Tells how far each person of a team has got, how well each pair agrees, and where they differ."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from alharness.labelling.people import shown
from alharness.labelling.session import Session
from alharness.labelling.votes import UNNAMED
from alharness.notices import counted

_MOST_DIFFERENCES = 3


@dataclass(frozen=True)
class Agreement:
    """Compares two people on the texts to which both gave a class."""

    first: str
    second: str
    labels: Sequence[tuple[str, str]]
    """The first's class and the second's, for each of those texts."""

    @property
    def alike(self) -> int:
        return sum(one == other for one, other in self.labels)

    @property
    def kappa(self) -> float | None:
        """Return Cohen's kappa, or None if both gave one and the same class to every text."""
        n = len(self.labels)
        firsts, seconds = (Counter(labels) for labels in zip(*self.labels, strict=True))
        by_chance = sum(count * seconds[label] for label, count in firsts.items())
        return (n * self.alike - by_chance) / (n * n - by_chance) if by_chance < n * n else None

    def lines(self) -> Iterator[str]:
        first, second, n = shown(self.first), shown(self.second), len(self.labels)
        kappa = "no kappa, with one class" if self.kappa is None else f"kappa {self.kappa:.2f}"
        yield (
            f"{first} and {second} agree on {self.alike:,} of {counted(n, 'text')} in common "
            f"({self.alike / n:.0%}, {kappa})."
        )
        differences = Counter(sorted(pair for pair in self.labels if pair[0] != pair[1]))
        commonest = differences.most_common(_MOST_DIFFERENCES)
        for (one, other), count in commonest:
            yield f"  {counted(count, 'text')}: {one} for {first}, but {other} for {second}"
        if rest := differences.total() - sum(count for _, count in commonest):
            yield f"  {counted(rest, 'text')}: other classes"


def team_lines(session: Session) -> Iterator[str]:
    """Yield the state of the team, or nothing if no sheet has had a name."""
    journal = session.journal
    if not journal.people:
        return
    given: dict[str, dict[str, str]] = {person: {} for person in [*journal.people, UNNAMED]}
    for key in filter(session.position_of.__contains__, journal.purposes):
        for person, label in journal.votes(key).items():
            # Whoever reviews sees the others' answers, so that says nothing about agreement.
            if label and not (person == UNNAMED and key in journal.reviewed):
                given[person][key] = label
    for person, labels in given.items():
        if (still_open := len(session.open_with(person))) or labels:
            yield f"{shown(person)}: {len(labels):,} labelled, {still_open:,} open."
        if contradicted := len(journal.contradicted_by(person)):
            yield (
                f"  Copies of a sheet disagree on {counted(contradicted, 'text')}, which "
                f"{person} will be asked again."
            )
    for (first, ones), (second, others) in combinations(given.items(), 2):
        if labels_of_both := [(label, others[key]) for key, label in ones.items() if key in others]:
            yield from Agreement(first, second, labels_of_both).lines()
    team = [person for person in journal.people if given[person] or session.open_with(person)]
    if ties := session.ties:
        has_third = any(person not in journal.votes(key) for key in ties for person in team)
        way = (
            "Ties go to those who have not answered them, or" if has_third else "All have voted, so"
        )
        yield f"The votes are tied on {counted(len(ties), 'text')}. {way} you decide with --review."
