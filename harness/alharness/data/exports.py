"""The exports of labelling tools, in which a person's answer is no plain column."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from alharness.data.labels import SOURCE_COLUMN, majority
from alharness.data.table import Table, as_string
from alharness.errors import UsageError

Columns = dict[str, Sequence[Any]]


def unpack(table: Table) -> tuple[Table, tuple[str, ...]]:
    """The same rows with a column for each question that people answered, and those names."""
    columns: Columns = dict(table.by_name)
    if _is_label_studio(columns):
        tool, (answers, notes) = "Label Studio", _label_studio_answers(columns)
        columns = Table.of_records(columns.pop("data")).by_name | columns
    elif {"_task_hash", "answer"} <= columns.keys() and {"accept", "label"} & columns.keys():
        tool, (answers, notes) = "Prodigy", _prodigy_answers(columns)
    else:
        return table, ()
    if SOURCE_COLUMN in columns:  # `label --auto` wrote it, and its labels are the later ones.
        answers, notes = {}, []
    columns |= answers
    unpacked = Table(list(columns), list(columns.values()), table.notes)
    return unpacked.noting(f"read as an export of {tool}", *notes), tuple(answers)


def _is_label_studio(columns: Columns) -> bool:
    return (
        {"data", "annotations"} <= columns.keys()
        and all(isinstance(data, dict) for data in columns["data"])
        and all(isinstance(cell, list | None) for cell in columns["annotations"])
        and all(
            isinstance(annotation, dict) and isinstance(annotation.get("result"), list)
            for annotations in columns["annotations"]
            for annotation in annotations or ()
        )
    )


def _label_studio_answers(columns: Columns) -> tuple[Columns, list[str]]:
    """Most annotators decide a task, unless one is marked as the truth. Predictions never do."""
    tasks = columns.pop("annotations")
    columns.pop("predictions", None)
    answers: defaultdict[str, list[Any]] = defaultdict(lambda: [None] * len(tasks))
    ties = results = 0
    for row, annotations in enumerate(tasks):
        done = [each for each in annotations or () if not each.get("was_cancelled")]
        votes: defaultdict[str, list[tuple[str, ...]]] = defaultdict(list)
        for annotation in [each for each in done if each.get("ground_truth")] or done:
            results += len(annotation["result"])
            for result in annotation["result"]:
                if chosen := _chosen(result):
                    votes[str(result.get("from_name", "label"))].append(tuple(sorted(chosen)))
        for question, cast in votes.items():
            winner = majority(cast)
            answers[question][row] = list(winner or ())
            ties += winner is None
    if results and not answers:
        raise UsageError("its annotations mark spans or write text; none gives a text a class")
    return dict(answers), [f"answers left out for tied annotators: {ties:,}"] * (ties > 0)


def _chosen(result: object) -> list[str]:
    match result:
        case {"value": {"start": _}}:  # It is about a span, not the whole text.
            return []
        case {"value": {"choices": list(choices)}}:
            return [as_string(choice) for choice in choices]
        case {"value": {"taxonomy": list(branches)}}:
            return ["/".join(map(str, branch)) for branch in branches if isinstance(branch, list)]
        case {"value": {"rating": rating}}:
            return [as_string(rating)]
        case _:
            return []


def _prodigy_answers(columns: Columns) -> tuple[Columns, list[str]]:
    """A task proposes a `label` or offers options, and the `answer` says whether that holds."""
    question = "accept" if "accept" in columns else "label"
    proposed = {as_string(cell) for cell in columns[question]}
    # Only where every task asks about the same label does a rejection say what a text is.
    rejected = f"not {min(proposed)}" if question == "label" and len(proposed) == 1 else None
    labels = [
        cell if answer == "accept" else rejected if answer == "reject" else None
        for cell, answer in zip(columns[question], columns["answer"], strict=True)
    ]
    return {question: labels}, []
