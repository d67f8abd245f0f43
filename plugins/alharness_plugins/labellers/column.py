"""Answers that were recorded in the data, such as an LLM's or a crowd's."""

import numpy as np

from alharness import NO_ANSWER, Integers, LabelRequest


class Column:
    """Answer from another column of the data.

    A `name` with `*`, such as `worker_*`, stands for several columns. Each text then gets the
    answer of one of them, drawn at random among those that have an answer for it.
    """

    version = 1

    def __init__(self, name: str) -> None:
        if not name.strip():
            raise ValueError("name must be that of a column")
        self.name = name
        self.columns = name

    def label(self, request: LabelRequest) -> Integers:
        answers = np.column_stack(list(request.columns.values()))
        answers_so_far = np.cumsum(answers != NO_ANSWER, axis=1)
        drawn = np.floor(request.random() * answers_so_far[:, -1])
        chosen = np.argmax(answers_so_far > drawn[:, None], axis=1)
        return answers[np.arange(len(answers)), chosen]
