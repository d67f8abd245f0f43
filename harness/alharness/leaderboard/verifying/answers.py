"""Checks what the records say of their labeller and their assistant."""

import math
from collections.abc import Iterator, Sequence

from alharness.data.split import remembered_split
from alharness.loop.simulation import Simulation
from alharness.records import Record
from alharness.study.rebuild import Rebuilt


def answer_faults(rebuilt: Rebuilt, records: Sequence[Record]) -> Iterator[str]:
    """Check that each run had the answers that are given here, and its assistant that score."""
    for record in records:
        if not (rebuilt.setup.known_answers or record.answers):
            continue
        seed = record.run.seed
        run = Simulation(rebuilt.setup, remembered_split(rebuilt.splitter, seed), seed)
        if run.answer_digests != record.answers:
            yield f"seed {seed} had other answers than its labeller or assistant gives here"
        elif (here := run.score_assistant()) and record.assistant:
            stated = record.assistant.scores
            if stated.keys() != here.scores.keys() or not all(
                math.isclose(score, stated[metric], abs_tol=1e-9)
                for metric, score in here.scores.items()
            ):
                yield f"seed {seed} misstates its assistant's own score"
