"""Decides which texts to ask about, and keeps a learner in step with the answers."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from itertools import islice

import numpy as np

from alharness.api import Floats
from alharness.data.spelling import label_key
from alharness.errors import UsageError
from alharness.labelling.estimate import Estimate
from alharness.labelling.journal import Answered, Asked, Classes, Journal, Role, Undone
from alharness.labelling.source import Source, class_of
from alharness.loop.learner import Learner, Strategy
from alharness.loop.ledger import Ledger, Pool
from alharness.records import Receipt

CHECK_SHARE = 0.25
RANDOM_START_PER_CLASS = 10
"""Texts are drawn at random until every class is seen, or there are so many labels per class."""


class Session:
    def __init__(
        self, source: Source, journal: Journal, strategy: Strategy, classes: Sequence[str] = ()
    ) -> None:
        self.source = source
        self.journal = journal
        self.classes = tuple(classes) or journal.classes or source.classes_found()
        if len({label_key(name) for name in self.classes}) < max(len(self.classes), 2):
            raise UsageError("Name two or more different classes, such as --classes good,bad.")
        self._given = source.given_labels(self.classes)
        self._class_of = {name: index for index, name in enumerate(self.classes)} | {
            label: class_of(label, self.classes, journal.path)
            for label in set(journal.answers.values())
            if label is not None
        }
        if self.classes != journal.classes:
            journal.append(Classes(names=self.classes))
        self._strategy = strategy
        self._position_of = {key: position for position, key in enumerate(source.keys)}
        self._learner = self._new_learner()

    def text(self, key: str) -> str:
        return self.source.texts[self._position_of[key]]

    @property
    def known(self) -> dict[str, int]:
        """Every label that a person gave, in the file or here, by the text's key."""
        answers = self.journal.answers.items()
        answered = {k: self._class_of[a] for k, a in answers if a and k in self._position_of}
        return self._given | {
            key: label for key, label in answered.items() if key not in self._given
        }

    @property
    def pending(self) -> list[str]:
        """The texts that were asked about and have no answer yet, in order."""
        done = self.journal.answers.keys() | self._given.keys()
        return [key for key in self.journal.roles if key not in done and key in self._position_of]

    @property
    def orphans(self) -> int:
        """How many answers are for texts that the file no longer holds."""
        return len(self.journal.answers.keys() - self._position_of.keys())

    @property
    def unseen_classes(self) -> list[str]:
        """Those that the model has no example of."""
        seen = {example.label for example in self._synchronised().ledger.labelled.values()}
        return [name for label, name in enumerate(self.classes) if label not in seen]

    def answer(self, key: str, label: str | None) -> None:
        self.journal.append(Answered(key=key, label=label))

    def undo(self) -> str | None:
        """Take back the last answer, and return its text's key."""
        for key in reversed(self.journal.answers):
            if key in self._position_of:
                self.journal.append(Undone(key=key))
                return key
        return None

    def ask(self, n: int) -> None:
        """Add `n` questions, or as many as there are texts left."""
        learner, roles, keys = self._synchronised(), self.journal.roles, self.source.keys
        checks_due = round((len(roles) + n) * CHECK_SHARE) - self.journal.checks_drawn
        wanted = min(n - max(checks_due, 0), len(learner.ledger.unlabelled))
        picks = []
        if wanted > 0:
            propose = learner.draw if self._is_starting(learner) else learner.propose
            picks = [keys[position] for position in propose(wanted)]
        # The sampler cannot tell the checks from other texts, and one that it picks turns into
        # training. So the checks stay a fair sample of what is left, which the model will label.
        taken = {*roles, *self._given, *picks}
        shortfall = n - sum(key not in roles for key in picks)
        checks = islice((key for key in self._by_lot if key not in taken), shortfall)
        asked: dict[str, Role] = dict.fromkeys(picks, "train")
        asked.update(dict.fromkeys(checks, "check"))
        if asked:
            self.journal.append(Asked(roles=dict(sorted(asked.items()))))

    def predict(self, texts: Sequence[str]) -> Floats:
        return self._synchronised().classifier().predict_proba(texts)

    def estimate(self) -> Estimate:
        known, roles = self.known, self.journal.roles
        checks = [key for key in known if self._is_check(key)]
        if not checks or len(checks) == len(known):
            return Estimate(0, 0)
        predicted = self.predict([self.text(key) for key in checks]).argmax(axis=1)
        right = int(np.sum(predicted == [known[key] for key in checks]))
        answers = self.journal.answers.items()
        skipped = sum(label is None and roles.get(key) == "check" for key, label in answers)
        return Estimate(right, len(checks), skipped)

    def _is_check(self, key: str) -> bool:
        return self.journal.roles.get(key) == "check" and key not in self._given

    @cached_property
    def _by_lot(self) -> list[str]:
        """All keys, in the random order in which checks are drawn."""
        seed = self.journal.seed
        return sorted(
            self.source.keys, key=lambda k: hashlib.sha256(f"{seed} {k}".encode()).digest()
        )

    def _is_starting(self, learner: Learner) -> bool:
        enough = len(learner.ledger.labelled) >= RANDOM_START_PER_CLASS * len(self.classes)
        return not enough and bool(self.unseen_classes)

    def _new_learner(self) -> Learner:
        texts = self.source.texts
        ledger = Ledger(Pool(np.arange(len(texts)), tuple(texts), self.classes))
        return Learner(self._strategy, ledger, self.journal.seed)

    def _synchronised(self) -> Learner:
        """The learner, with the new answers. After an undo or a correction it starts afresh."""
        at = self._position_of
        training = {at[key]: label for key, label in self.known.items() if not self._is_check(key)}
        if any(
            training.get(p) != example.label for p, example in self._learner.ledger.labelled.items()
        ):
            self._learner = self._new_learner()
        if new := [
            position for position in training if position not in self._learner.ledger.labelled
        ]:
            texts, labels = (
                [self.source.texts[p] for p in new],
                np.array([training[p] for p in new]),
            )
            self._learner.accept(Receipt(picked=tuple(new)), texts, labels)
        spoken_for = [
            at[k] for k, role in self.journal.roles.items() if role == "train" and k in at
        ]
        self._learner.ledger.withhold(np.array(spoken_for, int))
        self._learner.ledger.rounds = self.journal.batches  # However many it has taken in at once.
        return self._learner
