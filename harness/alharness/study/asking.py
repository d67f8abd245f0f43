"""Asks a labeller about the texts that have no stored answer, and stores each as it arrives.

docs/llm.md describes the optional members of a labeller that are read here.
"""

import math
import reprlib
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from threading import Thread
from time import monotonic
from typing import Any

from tqdm import tqdm

from alharness.api import Answer
from alharness.errors import AlharnessError, summarise
from alharness.loop.answering import request_for
from alharness.loop.contract import checked_answers
from alharness.notices import counted, notice
from alharness.registry.choice import Choice
from alharness.store.answers import AnswerFile, text_hash

MOST_FAILURES_IN_A_ROW = 20
DEFAULT_CONCURRENCY = 8
_SECONDS_BETWEEN_LOG_LINES = 15

Classes = tuple[str, ...]


class Inquiry:
    """All that one command needs from one labeller, in either role and on any data set."""

    def __init__(self, labeller: Choice) -> None:
        self._labeller = labeller
        # Made now, while a file that it reads is still the one that its fingerprint stands for.
        self._plugin = labeller.build()
        self._texts: dict[Classes, set[str]] = {}

    def add(self, labeller: Choice, texts: Iterable[str], classes: Classes) -> None:
        """Add texts for one use of the labeller. Of several uses, the lowest limit counts."""
        if _max_cost(plugin := labeller.build()) < _max_cost(self._plugin):
            self._plugin = plugin
        if hasattr(plugin, "check_classes"):
            plugin.check_classes(request_for([], classes).classes)
        self._texts.setdefault(classes, set()).update(texts)

    def open_questions(self) -> dict[Classes, list[str]]:
        """The texts that have no stored answer, by the classes to choose from."""
        lacking = {classes: self._lacking(classes) for classes in self._texts}
        return {classes: texts for classes, texts in lacking.items() if texts}

    def describe(self) -> str:
        questions = self.open_questions()
        count = sum(map(len, questions.values()))
        sentences = [f"The {self._labeller} is to be asked about {counted(count, 'text')}."]
        if destination := getattr(self._plugin, "destination", None):
            sentences.append(f"They go to {destination}.")
        if stored := sum(map(len, self._texts.values())) - count:
            sentences.append(f"Its answers for {stored:,} more are stored already.")
        costs = [_estimate(self._plugin, texts, classes) for classes, texts in questions.items()]
        total = "unknown" if None in costs else _dollars(sum(filter(None, costs)))
        sentences.append(f"The estimated cost is {total}.")
        if (limit := _max_cost(self._plugin)) < math.inf:
            sentences.append(
                f"It stops at {_dollars(limit)}, of which {_dollars(self._spent())} is spent."
            )
        return " ".join(sentences)

    def ask(self) -> None:
        for classes in self.open_questions():
            file = self._file(classes)
            with file.reserved():
                # Another command may have got some of the answers while this one waited.
                if texts := self._lacking(classes):
                    _Requests(self._labeller, self._plugin, file, texts, self._spent()).run()

    def _file(self, classes: Classes) -> AnswerFile:
        return AnswerFile(self._labeller.component, classes)

    def _lacking(self, classes: Classes) -> list[str]:
        stored = self._file(classes).read()
        by_hash = {text_hash(text): text for text in self._texts[classes]}
        return [by_hash[key] for key in sorted(by_hash.keys() - stored.keys())]

    def _spent(self) -> float:
        """What the stored answers cost. They count, or each repeat would spend the limit anew."""
        spent = 0.0
        for classes, texts in self._texts.items():
            stored = self._file(classes).read()
            costs = {text: stored[key].cost for text in texts if (key := text_hash(text)) in stored}
            spent += sum(filter(None, costs.values()))
            if unpriced := [text for text, cost in costs.items() if cost is None]:
                spent += _estimate(self._plugin, unpriced, classes) or 0
        return spent


@dataclass(frozen=True, eq=False)
class _Request:
    texts: list[str]
    estimated_cost: float


class _Requests:
    """Keeps several requests in flight, until all texts are answered or it must give up."""

    def __init__(
        self, labeller: Choice, plugin: Any, file: AnswerFile, texts: list[str], spent: float
    ) -> None:
        self._labeller, self._plugin, self._file = labeller, plugin, file
        size = getattr(plugin, "batch_size", 1)
        batches = (texts[start : start + size] for start in range(0, len(texts), size))
        self._waiting = deque(
            _Request(batch, _estimate(plugin, batch, file.classes) or 0) for batch in batches
        )
        self._in_flight: dict[_Request, Thread] = {}
        self._outcomes: SimpleQueue[tuple[_Request, list[Answer] | BaseException]] = SimpleQueue()
        self._most_in_flight = 1  # The first goes alone, since it may show a wrong key or a cost.
        self._total = len(texts)
        self._answers: list[Answer] = []
        self._failures_in_a_row = 0
        self._reasons_shown: set[type] = set()
        self._spent = spent
        self._dearest = 0.0

    def run(self) -> None:
        try:
            self._keep_asking()
        except AlharnessError:
            self._finish_those_in_flight()
            if self._answers:
                notice(f"The answers so far are stored in {self._file.path}")
            raise
        except KeyboardInterrupt:
            notice("Waiting for the answers that are on their way. Ctrl-C again gives them up.")
            self._finish_those_in_flight()
            raise
        notice(self._summary())

    def _keep_asking(self) -> None:
        logged = monotonic()
        with tqdm(total=self._total, unit=" texts", leave=False, disable=None) as bar:
            while self._waiting or self._in_flight:
                while self._waiting and self._has_room() and self._can_afford(self._waiting[0]):
                    self._begin(self._waiting.popleft())
                if not self._in_flight:
                    raise self._out_of_money()
                with suppress(Empty):
                    self._take_in(*self._outcomes.get(timeout=1))
                bar.update(len(self._answers) - bar.n)
                if bar.disable and monotonic() - logged > _SECONDS_BETWEEN_LOG_LINES:
                    logged = monotonic()
                    notice(f"{len(self._answers):,} of {counted(self._total, 'text')} answered")

    def _has_room(self) -> bool:
        """While requests fail, no more are begun than it takes to give up."""
        failures, in_flight = self._failures_in_a_row, len(self._in_flight)
        is_enough = failures and failures + in_flight >= MOST_FAILURES_IN_A_ROW
        return in_flight < self._most_in_flight and not is_enough

    def _can_afford(self, request: _Request) -> bool:
        """Each open request is taken to cost as much as the dearest so far, or its estimate."""
        reserved = sum(max(r.estimated_cost, self._dearest) for r in (request, *self._in_flight))
        return round(self._spent + reserved, 9) <= _max_cost(self._plugin)

    def _begin(self, request: _Request) -> None:
        # A daemon, so that a second Ctrl-C ends the command even if the request hangs.
        self._in_flight[request] = Thread(target=self._ask, args=[request], daemon=True)
        self._in_flight[request].start()

    def _ask(self, request: _Request) -> None:
        """Runs in the request's own thread, so no interruption parts asking from storing."""
        try:
            asked = request_for(request.texts, self._file.classes)
            returned = self._plugin.label(asked)
            answers = checked_answers(
                self._labeller, returned, texts=len(request.texts), classes=asked.classes
            )
            self._file.add(request.texts, answers)
        except BaseException as error:
            self._outcomes.put((request, error))
        else:
            self._outcomes.put((request, answers))

    def _take_in(self, request: _Request, outcome: list[Answer] | BaseException) -> None:
        del self._in_flight[request]
        self._most_in_flight = max(1, getattr(self._plugin, "concurrency", DEFAULT_CONCURRENCY))
        if isinstance(outcome, BaseException):
            self._take_in_failure(request, outcome)
            return
        self._failures_in_a_row = 0
        self._answers += outcome
        cost = _cost_of(outcome)
        cost = request.estimated_cost if cost is None else cost
        self._spent += cost
        self._dearest = max(self._dearest, cost)

    def _take_in_failure(self, request: _Request, error: BaseException) -> None:
        if isinstance(error, AlharnessError):
            raise error
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= MOST_FAILURES_IN_A_ROW:
            raise AlharnessError(
                f"The {self._labeller} failed {MOST_FAILURES_IN_A_ROW} times in a row, last on "
                f"the text {reprlib.repr(request.texts[0])}: {summarise(error)}"
            )
        if type(error) not in self._reasons_shown:
            self._reasons_shown.add(type(error))
            with tqdm.external_write_mode():
                notice(f"A request failed, and will be tried again: {summarise(error)}")
        self._waiting.append(request)

    def _finish_those_in_flight(self) -> None:
        for thread in filter(Thread.is_alive, self._in_flight.values()):
            thread.join()

    def _out_of_money(self) -> AlharnessError:
        return AlharnessError(
            f"The {self._labeller} stopped at its max_cost of {_dollars(_max_cost(self._plugin))}, "
            f"with {_dollars(self._spent)} spent and "
            f"{counted(self._total - len(self._answers), 'text')} left. Raise max_cost to go on."
        )

    def _summary(self) -> str:
        abstentions = sum(answer.label is None for answer in self._answers)
        cost = _cost_of(self._answers)
        price = "" if cost is None else f", for {_dollars(cost)}"
        return (
            f"It gave {counted(self._total, 'answer')} with {counted(abstentions, 'abstention')}"
            f"{price}. They are stored in {self._file.path}"
        )


def _max_cost(plugin: Any) -> float:
    limit = getattr(plugin, "max_cost", None)
    return math.inf if limit is None else limit


def _estimate(plugin: Any, texts: Sequence[str], classes: Sequence[str]) -> float | None:
    if hasattr(plugin, "estimate_cost"):
        return plugin.estimate_cost(request_for(texts, classes))
    return None


def _cost_of(answers: Sequence[Answer]) -> float | None:
    costs = [answer.cost for answer in answers]
    return None if None in costs else sum(filter(None, costs))


def _dollars(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"
