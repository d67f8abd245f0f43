"""Combines a file with its progress, and decides what to ask next. Nothing here trains a model.

A text is known by its key, or by its position in `Source.texts`, and a class by its number. The
seed gives every text a random rank, and checks are drawn in the order of those ranks. Those of the
first ranks are sealed: nothing is ever trained on them, and so they can stand for new texts.
"""

import hashlib
from bisect import bisect
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice, takewhile

from alharness.api import NO_ANSWER
from alharness.errors import UsageError
from alharness.labelling.classes import ClassLookup, own_classes, own_renamed
from alharness.labelling.entries import Answered, BatchAsked, Purpose, Sealed, Undone
from alharness.labelling.journal import Journal
from alharness.labelling.source import Source, key_of
from alharness.readers.provenance import CHOSEN
from alharness.readers.spelling import label_key
from alharness.roles import RANDOM_START

SMALL_SHARE = 0.1
"""The share of the checks that may be missing without much harm.

If more of them are new to the file, there is no estimate. If more are unanswered, the estimate is
only an interval.
"""


CHECK_SHARE = 0.25
SEALED_SHARE = 0.1
MOST_SEALED = 500


@dataclass(frozen=True)
class Checks:
    """A random sample of the texts that are not for training."""

    answered: dict[int, int]
    """The class that was answered for each text of the sample."""
    open: list[int]
    """The texts of the sample that have no answer."""
    unasked: int
    """How many of the open ones came into the file after the checks were drawn."""
    spare: dict[int, int]
    """Answered checks that now lie outside the sample, because the file has gained texts."""

    @property
    def are_representative(self) -> bool:
        """Return whether the checks still stand for the file, which may have gained a few texts."""
        return self.unasked <= SMALL_SHARE * len(self.answered)


@dataclass(frozen=True)
class Snapshot:
    """The answers at one moment, which a model can work on while the person goes on answering."""

    training: dict[int, int]
    """The class of each text to train on: the file's own first, then the picks in their order."""
    awaited: list[int]
    """The picks that have no answer yet."""
    rounds: int
    checks: Checks
    left: int
    """How many texts have no label."""
    set_aside: dict[int, int] = field(default_factory=dict)
    """The class of each pick that is sealed, and so not trained on."""
    sealed: dict[int, int] = field(default_factory=dict)
    """A random sample of the whole file, with each text's class or `NO_ANSWER` if it is open."""
    began_unsealed: bool = False
    """Whether an earlier release has picked texts, before any were sealed."""

    @property
    def examined(self) -> list[list[int]]:
        """Return the texts whose predictions an estimate needs, in four lists by their kind."""
        checks = self.checks
        return [list(checks.answered), list(checks.spare), checks.open, self.awaited]

    @property
    def can_train(self) -> bool:
        return len(set(self.training.values())) > 1

    def require_two_classes(self) -> None:
        if not self.can_train:
            raise UsageError(
                "The model needs examples of at least two classes. Label more texts first."
            )


class Session:
    """One file that is being labelled, with all that has been asked and answered about it."""

    def __init__(self, source: Source, journal: Journal) -> None:
        self.source = source
        self.journal = journal
        self.classes = journal.classes
        self.class_lookup = ClassLookup(self.classes, journal.renamed)
        self.class_of = {
            label: self.class_lookup.index(label, journal.path)
            for label in dict.fromkeys(filter(None, [*self.classes, *journal.answers.values()]))
        }
        self.own_renamed = own_renamed(source, journal)
        self.own_labels = source.given_labels(
            own_classes(source, self.class_lookup, self.own_renamed)
        )
        """The class of each text that the file itself labels, which overrules any answer."""
        self.position_of = {key: position for position, key in enumerate(source.keys)}
        self._in_random_order = sorted(source.keys, key=self._rank)
        """The keys by their rank, which is the order in which checks are drawn."""

    def text(self, key: str) -> str:
        return self.source.texts[self.position_of[key]]

    @property
    def reused(self) -> dict[str, str]:
        """Map each own label whose name another class has taken to the class that it means."""
        classes = set(map(label_key, self.classes))
        return {
            label: name
            for label, name in self.own_renamed.items()
            if label_key(label) in classes - {label_key(name)}
        }

    @property
    def answered(self) -> dict[str, int]:
        """Map each answered text of the file to the class of its answer."""
        answers = self.journal.answers.items()
        return {k: self.class_of[label] for k, label in answers if label and k in self.position_of}

    @property
    def known(self) -> dict[str, int]:
        """Map each text that a person labelled, in the file or by an answer, to its class."""
        return self.answered | self.own_labels

    @property
    def pending(self) -> list[str]:
        """Return the texts that were asked about and have no answer yet, in order.

        Ties are not among them, nor are the texts that wait in a named person's sheet.
        """
        journal = self.journal
        taken = journal.ties.union(journal.answers, *map(journal.open_with, journal.people))
        return [key for key in journal.purposes if key not in taken and self.needs_label(key)]

    @property
    def ties(self) -> list[str]:
        """Return the texts on which people's votes are tied, in the order of asking."""
        journal = self.journal
        return [key for key in journal.purposes if key in journal.ties and self.needs_label(key)]

    def open_with(self, person: str) -> list[str]:
        """Return the texts that a person was given in a sheet, and has yet to answer."""
        return list(filter(self.needs_label, self.journal.open_with(person)))

    @cached_property
    def sealed(self) -> set[str]:
        """Return the texts that nothing may be trained on."""
        return set(filter(self.needs_label, self._in_the_seal)) - self.journal.unsealed_picks

    @property
    def has_unasked(self) -> bool:
        return bool(self._unasked(1))

    def answer(self, key: str, label: str | None, *, reviewed: bool = False) -> None:
        self.journal.append(Answered(key=key, label=label, reviewed=reviewed))

    def undo(self) -> str | None:
        """Take back the last answer that was given without a name, and return its text's key."""
        key = next(filter(self.needs_label, reversed(self.journal.unnamed)), None)
        if key:
            self.journal.append(Undone(key=key))
        return key

    def picks_among(self, n: int) -> int:
        """Return how many of the next `n` questions are to be picks, and not checks."""
        drawn = sum(map(len, self.journal.draws))
        checks_due = round((len(self.journal.purposes) + n) * CHECK_SHARE) - drawn
        return max(n - max(checks_due, 0), 0)

    def ask(self, n: int, picked: Iterable[int]) -> None:
        """Add the texts at these positions, and as many checks as make `n` new questions.

        The sampler cannot tell the checks from other texts, and one that it picks becomes a pick.
        So the checks stay a fair sample of what is left, which the model will label.
        """
        purposes, keys = self.journal.purposes, self.source.keys
        picks = {keys[position] for position in picked if purposes.get(keys[position]) != "train"}
        checks = self._unasked(n - len(picks - purposes.keys()), besides=picks)
        # Mixed by their keys, but with the checks in the order of their ranks: see `_checks`.
        in_turn = iter(checks)
        mixed = [key if key in picks else next(in_turn) for key in sorted([*picks, *checks])]
        asked: dict[str, Purpose] = {key: "train" if key in picks else "check" for key in mixed}
        if asked:
            drawn_from = len(keys) if self._picks_at_random else None
            if not self.journal.seal:
                self.journal.append(self._seal)
            self.journal.append(BatchAsked(roles=asked, drawn_from=drawn_from))

    def ask_at_random(self, n: int) -> None:
        """Ask about random texts while the model is not ready, ignoring ranks as a sampler does."""
        purposes, keys = self.journal.purposes, reversed(self.source.keys)
        free = (key for key in keys if purposes.get(key) != "train" and key not in self.own_labels)
        self.ask(n, map(self.position_of.__getitem__, islice(free, self.picks_among(n))))

    def snapshot(self) -> Snapshot:
        journal, at = self.journal, self.position_of
        answered = {
            key: label for key, label in self.answered.items() if key not in self.own_labels
        }
        picks = list(filter(self.needs_label, journal.picks))
        picked = {key: answered[key] for key in picks if key in answered}
        training = self.own_labels | {k: c for k, c in picked.items() if k not in self.sealed}
        held_out = {key: label for key, label in answered.items() if key not in picked}
        return Snapshot(
            training={at[key]: label for key, label in training.items()},
            awaited=[at[key] for key in picks if key not in answered],
            rounds=len(journal.draws),
            checks=self._checks({*training, *picks}, held_out),
            left=len(at) - len(self.own_labels) - len(answered),
            set_aside={at[key]: label for key, label in picked.items() if key in self.sealed},
            sealed=self._sealed_checks(answered),
            began_unsealed=bool(journal.unsealed_picks),
        )

    def fair_sample(self) -> set[str]:
        """Return the labelled texts that are a random sample of the whole file.

        The checks alone are no such sample, since they lack the hard texts, which the sampler took.
        So the sample is every text up to the rank of the last check, however it got its label.
        Picks that were drawn at random before any sampler was used are a second sample, and join
        it.
        """
        journal, known = self.journal, self.known
        if len(known) == len(self.position_of) and CHOSEN not in self.source.row_drawn:
            return set(known)
        if not self.snapshot().checks.are_representative:
            return set()
        last = self._last_check_rank()
        sample = set(takewhile(lambda key: self._rank(key) <= last, self._in_random_order))
        if journal.drawn_from == len(self.position_of):
            sample.update(journal.picks[: journal.random_picks])
        return sample & known.keys()

    @property
    def _picks_at_random(self) -> bool:
        """Return whether the next picks are drawn at random from the whole file."""
        choices = self.journal.choices
        samplers = {choices.first, choices.sampler} if self.journal.picks else {choices.first}
        return samplers == {RANDOM_START} and not self.own_labels

    def _last_check_rank(self) -> bytes:
        """Return the rank of the last answered check, in the latest batch that has one."""
        journal = self.journal
        reached = ([key for key in draw if key in journal.answers] for draw in journal.draws[::-1])
        return max(map(self._rank, next(filter(None, reached), [])), default=b"")

    def _checks(self, training: Container[str], held_out: dict[str, int]) -> Checks:
        """Return the random sample by which the model is measured.

        Of the texts that are not for training, those up to any rank are a random sample, whether or
        not they were answered, and whichever texts the file has gained. The sample ends with the
        last answered check of the latest batch, and the answered ones that follow it.
        """
        journal, at, last = self.journal, self.position_of, self._last_check_rank()
        sample = []
        for key in (key for key in self._in_random_order if key not in training):
            if key not in held_out and self._rank(key) > last:
                break
            sample.append(key)
        drawn = set(sample)
        return Checks(
            answered={at[key]: held_out[key] for key in sample if key in held_out},
            open=[at[key] for key in sample if key not in held_out],
            unasked=sum(key not in journal.purposes for key in sample),
            spare={at[key]: label for key, label in held_out.items() if key not in drawn},
        )

    @cached_property
    def _seal(self) -> Sealed:
        """Return the stored seal, or else the one that the next questions will store.

        That begins after the checks so far, from which a sampler may have taken the hard texts.
        """
        if self.journal.seal:
            return self.journal.seal
        after = max(map(self._rank, chain(*self.journal.draws)), default=b"")
        ranks = [self._rank(key) for key in self._in_random_order if key not in self.own_labels]
        size = min(int(SEALED_SHARE * len(ranks)), MOST_SEALED)
        last = max([rank for rank in ranks if rank > after][:size], default=after)
        return Sealed(after=after.hex(), up_to=last.hex())

    @cached_property
    def _in_the_seal(self) -> list[str]:
        """Return the keys whose ranks lie in the seal's range, in order."""
        seal, keys = self._seal, self._in_random_order
        begin, end = (
            bisect(keys, rank, key=lambda key: self._rank(key).hex())
            for rank in (seal.after, seal.up_to)
        )
        return keys[begin:end]

    def _sealed_checks(self, answered: dict[str, int]) -> dict[int, int]:
        """Return the sealed texts that the draw of the checks has reached, picked or not.

        A text among them that a sampler took for training before it could be sealed stays in the
        sample, as an open check. Without those hard texts, the sample would be too easy.
        """
        last, at = self._last_check_rank(), self.position_of
        sample = {}
        for key in takewhile(lambda key: self._rank(key) <= last, self._in_the_seal):
            if key in self.sealed:
                sample[at[key]] = answered.get(key, NO_ANSWER)
            elif key in self.journal.unsealed_picks or key in self._chosen_elsewhere:
                sample[at[key]] = NO_ANSWER
        return sample

    @cached_property
    def _chosen_elsewhere(self) -> set[str]:
        """Return the texts that the file marks as picked, as an output of `--auto` does."""
        rows = zip(self.source.row_texts, self.source.row_drawn, strict=True)
        return {key_of(text) for text, drawn in rows if drawn == CHOSEN}

    def needs_label(self, key: str) -> bool:
        return key in self.position_of and key not in self.own_labels

    def _unasked(self, n: int, besides: Container[str] = ()) -> list[str]:
        """Return the `n` texts of lowest rank that have no label and were never asked about."""
        keys, purposes, given = self._in_random_order, self.journal.purposes, self.own_labels
        free = (
            key for key in keys if key not in purposes and key not in given and key not in besides
        )
        return list(islice(free, max(n, 0)))

    def _rank(self, key: str) -> bytes:
        return hashlib.sha256(f"{self.journal.seed} {key}".encode()).digest()
