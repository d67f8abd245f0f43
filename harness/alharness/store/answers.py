"""Keeps the answers that labellers have given, in the user's cache and for good.

They may have been paid for. So a file is only ever added to, and damage to one line costs no other.
"""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import Lock

from filelock import FileLock, Timeout
from pydantic import BaseModel, NonNegativeFloat, NonNegativeInt, ValidationError

from alharness import cache
from alharness.api import Answer
from alharness.errors import AlharnessError
from alharness.notices import notice
from alharness.records import Component, digest


class StoredAnswer(BaseModel):
    """One line of a file."""

    text_hash: str
    label: NonNegativeInt | None
    confidence: float | None
    cost: NonNegativeFloat | None


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


class AnswerFile:
    """All that one labeller has said about any text, when it had these classes to choose from."""

    def __init__(self, labeller: Component, classes: Sequence[str]) -> None:
        name = digest([labeller.fingerprint, classes])
        self.path = cache.directory() / "answers" / f"{name}.jsonl"
        self.classes = classes
        self._writing = Lock()

    def read(self) -> dict[str, StoredAnswer]:
        """Return the answers by the hash of their text. Of two for one text, the first counts."""
        answers: dict[str, StoredAnswer] = {}
        with self._naming_the_file():
            lines = self.path.read_bytes().splitlines() if self.path.exists() else []
        for line in lines:
            with suppress(ValidationError):
                answer = StoredAnswer.model_validate_json(line)
                if answer.label is None or answer.label < len(self.classes):
                    answers.setdefault(answer.text_hash, answer)
        return answers

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """Wait until no other command is adding answers, and keep the others waiting meanwhile."""
        lock = FileLock(self.path.with_suffix(".lock"))
        with self._naming_the_file():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.touch()  # Fails now, and not once an answer has been bought.
            try:
                lock.acquire(blocking=False)
            except Timeout:
                notice("Another command is asking this labeller. Waiting for its answers.")
                lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def add(self, texts: Sequence[str], answers: Sequence[Answer]) -> None:
        """Store checked answers at once. Several threads may do so while the file is reserved."""
        stored = (
            StoredAnswer(text_hash=text_hash(text), **vars(answer))
            for text, answer in zip(texts, answers, strict=True)
        )
        # The line break comes first, so that it ends a line that a crash has cut short.
        lines = "".join(f"\n{answer.model_dump_json()}" for answer in stored)
        with self._writing, self._naming_the_file(), self.path.open("ab") as file:
            file.write(lines.encode())
            if any(answer.cost for answer in answers):
                file.flush()
                os.fsync(file.fileno())

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise AlharnessError(
                f"The answers cannot be kept in {self.path}: {error.strerror}. Mend that, or name "
                "another folder with the variable ALHARNESS_CACHE."
            ) from error
