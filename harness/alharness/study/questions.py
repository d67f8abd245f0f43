"""Works out what labellers must be asked before a study's missing runs can be made."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from alharness.errors import MissingError, UsageError
from alharness.loop.simulation import Setup
from alharness.notices import notice
from alharness.records import Record, Run
from alharness.roles import Role
from alharness.study.asking import Inquiry
from alharness.study.plan import PlannedArm
from alharness.study.stored_answers import StoredAnswers, stored_labellers


class Questions:
    """The texts that each labeller must have answered. Making this asks nothing yet.

    `records` has the finished runs of each arm, by their seeds.
    """

    def __init__(self, records: Mapping[PlannedArm, Mapping[int, Record]]) -> None:
        self._looked_up: dict[object, StoredAnswers] = {}
        self._inquiries: dict[str, Inquiry] = {}
        self._unanswered: set[tuple[str, int]] = set()
        for planned, finished in records.items():
            seeds = [seed for seed in range(planned.seeds) if seed not in finished]
            if seeds:
                for role in stored_labellers(planned.arm):
                    self._add(planned, role, seeds)
        for planned, finished in records.items():
            self._refuse_other_answers(planned, finished)

    def describe(self) -> Iterator[str]:
        """Say, for each labeller that is to be asked, where how many texts go and at what cost."""
        return (each.describe() for each in self._inquiries.values() if each.open_questions())

    def ask(self) -> None:
        """Say what is about to be sent, and then get every answer that the store lacks."""
        for line in self.describe():
            notice(line)
        for inquiry in self._inquiries.values():
            inquiry.ask()
        self._looked_up.clear()

    def setup_with_answers(self, planned: PlannedArm) -> Setup:
        """The arm's setup with its stored answers, for the runs that are made after `ask`."""
        stored = {role: self._stored(planned, role).known for role in stored_labellers(planned.arm)}
        return replace(planned.setup, known_answers={**planned.setup.known_answers, **stored})

    def has_new_answers(self, run: Run) -> bool:
        """Whether the run's answers had to be asked for, so that any checkpoint had others."""
        return (run.arm.key, run.seed) in self._unanswered

    def _stored(self, planned: PlannedArm, role: Role) -> StoredAnswers:
        labeller = planned.arm.components[role]
        key = labeller.fingerprint, planned.splitter
        if key not in self._looked_up:
            self._looked_up[key] = StoredAnswers(labeller, planned.splitter)
        return self._looked_up[key]

    def _add(self, planned: PlannedArm, role: Role, seeds: list[int]) -> None:
        labeller, corpus = planned.setup.plugins[role], planned.splitter.corpus
        stored = self._stored(planned, role)
        inquiry = self._inquiries.setdefault(labeller.component.fingerprint, Inquiry(labeller))
        ids = np.unique(np.concatenate([stored.needed(role, seed) for seed in seeds]))
        inquiry.add(labeller, [corpus.texts[id_] for id_ in ids.tolist()], corpus.classes)
        self._unanswered.update(
            (planned.arm.key, seed) for seed in seeds if not stored.is_complete(role, seed)
        )

    def _refuse_other_answers(self, planned: PlannedArm, finished: Mapping[int, Record]) -> None:
        """New runs are compared with the finished ones, so all must have the same answers."""
        for role, labeller in stored_labellers(planned.arm).items():
            if labeller.fingerprint in self._inquiries:
                try:
                    self._stored(planned, role).check(role, finished.values())
                except MissingError as error:
                    raise UsageError(
                        f"New runs cannot be added to those of {planned.arm}, because {error}. "
                        "Put back the file that they were made with, or name another --out."
                    ) from None
