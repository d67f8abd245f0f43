"""Looks up a labeller's stored answers for a data set. Nothing here asks a labeller."""

from collections.abc import Iterable

import numpy as np

from alharness.api import NO_ANSWER, Integers
from alharness.data.split import Splitter, remembered_split
from alharness.errors import MissingError
from alharness.loop.answering import Answers, KnownAnswers
from alharness.records import Arm, Component, Record
from alharness.roles import Role
from alharness.store.answers import AnswerFile, text_hash


def stored_labellers(arm: Arm) -> dict[Role, Component]:
    """Those of the arm's labeller and assistant that are asked before the runs."""
    return {role: each for role, each in arm.components.items() if each.answers_are == "stored"}


class StoredAnswers:
    """What the store now holds of one labeller's answers for the texts of one corpus."""

    def __init__(self, labeller: Component, splitter: Splitter) -> None:
        self._labeller = labeller
        self._splitter = splitter
        self._file = AnswerFile(labeller, splitter.corpus.classes)
        texts, by_hash = splitter.corpus.texts, self._file.read()
        self._is_stored = np.zeros(len(texts), bool)
        self._answers = Answers(np.full(len(texts), NO_ANSWER), np.full(len(texts), np.nan))
        for id_, text in enumerate(texts):
            # A splitter leaves empty the texts that none of its seeds sees.
            if text and (answer := by_hash.get(text_hash(text))):
                self._is_stored[id_] = True
                self._answers.labels[id_] = NO_ANSWER if answer.label is None else answer.label
                self._answers.costs[id_] = np.nan if answer.cost is None else answer.cost

    @property
    def known(self) -> KnownAnswers:
        """The answers in the form that a run takes."""
        return KnownAnswers(stored=self._answers)

    def needed(self, role: Role, seed: int) -> Integers:
        """The ids of the texts that a run needs answers for. An assistant is tested as well."""
        split = remembered_split(self._splitter, 0 if self._splitter.is_fixed else seed)
        return np.append(split.pool.ids, split.test.ids) if role == "assistant" else split.pool.ids

    def is_complete(self, role: Role, seed: int) -> bool:
        return bool(self._is_stored[self.needed(role, seed)].all())

    def check(self, role: Role, records: Iterable[Record]) -> None:
        """Raise `MissingError` unless these are the answers that the recorded runs had."""
        for record in records:
            seed = record.run.seed
            whose = f"the answers that seed {seed} had from the {role} {self._labeller.label}"
            if not self.is_complete(role, seed):
                raise MissingError(f"{whose} are missing from {self._file.path}")
            pool = self._answers.take(self.needed("labeller", seed))
            if pool.digest != record.answers.get(role):
                raise MissingError(f"{whose} are not those in {self._file.path}")
