"""Reads the exports of Label Studio, Prodigy and Argilla, whose answers are no plain column."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

from alharness.errors import UsageError
from alharness.readers.labels import SOURCE_COLUMN, majority, tie_notes
from alharness.readers.spelling import label_key, merge_spellings
from alharness.readers.table import Table, as_string, as_strings, is_filled

Columns = dict[str, Sequence[Any]]
ChosenLabels = tuple[str, ...]
"""The labels that one person gave a text. It is empty if they found that none applies."""
Votes = Mapping[str, Sequence[ChosenLabels]]
"""For one text, maps each question to the answers of everyone who was asked it."""

_RESPONSES = ".responses"


def unpack(table: Table, positive: str | None) -> tuple[Table, tuple[str, ...]] | None:
    """Return the rows with a column for each question that people answered, and those names.

    Return None if the table is no such export.
    """
    columns: Columns = dict(table.by_name)
    if _is_label_studio(columns):
        tool, (answers, notes) = "Label Studio", _label_studio_answers(columns)
        columns = Table.of_records(columns.pop("data")).by_name | columns
    elif {"_task_hash", "answer"} <= columns.keys() and {"accept", "label"} & columns.keys():
        tool, (answers, notes) = "Prodigy", _prodigy_answers(columns, positive)
    elif _is_argilla(columns):
        columns = _flat_argilla(columns)
        tool, (answers, notes) = "Argilla", _argilla_answers(columns)
    else:
        return None
    if SOURCE_COLUMN in columns:  # `label --auto` wrote it, and its labels are the later ones.
        answers, notes = {}, []
    columns |= answers
    unpacked = Table(list(columns), list(columns.values()), table.notes)
    return unpacked.noting(f"read as an export of {tool}", *notes), tuple(answers)


def _majorities(texts: Sequence[Votes]) -> tuple[Columns, list[str]]:
    """Return a column for each question, with each text's commonest answer. A tie gives none."""
    answers: defaultdict[str, list[Any]] = defaultdict(lambda: [None] * len(texts))
    every_answer = (answer for votes in texts for cast in votes.values() for answer in cast)
    names = merge_spellings(label for answer in every_answer for label in answer)
    ties = 0
    for row, votes in enumerate(texts):
        for question, cast in votes.items():
            if cast:
                winner = majority(
                    [tuple(sorted({names[label] for label in each})) for each in cast]
                )
                answers[question][row] = None if winner is None else list(winner)
                if winner is None:
                    ties += 1
    return dict(answers), tie_notes(ties)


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
    """Take the majority of each task's annotations, or those marked as the truth, if any are."""
    columns.pop("predictions", None)
    tasks = [_counted_annotations(annotations or ()) for annotations in columns.pop("annotations")]
    given = [[_answers_in(annotation) for annotation in task] for task in tasks]
    questions = dict.fromkeys(question for task in given for each in task for question in each)
    if not questions and any(annotation["result"] for task in tasks for annotation in task):
        raise UsageError("its annotations mark spans or write text; none gives a text a class")

    def votes(task: list[dict[str, ChosenLabels]], question: str) -> list[ChosenLabels]:
        # Whoever answered only other questions may have left this one to a colleague.
        cast = [each.get(question, ()) for each in task if question in each or not each]
        return cast or [() for _ in task]

    return _majorities(
        [{question: votes(task, question) for question in questions} for task in given]
    )


def _counted_annotations(annotations: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    done = [each for each in annotations if not each.get("was_cancelled")]
    return [each for each in done if each.get("ground_truth")] or done


def _answers_in(annotation: dict[str, Any]) -> dict[str, ChosenLabels]:
    return {
        str(result.get("from_name", "label")): tuple(chosen)
        for result in annotation["result"]
        if (chosen := _chosen(result))
    }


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


def _prodigy_answers(columns: Columns, positive: str | None) -> tuple[Columns, list[str]]:
    """Return a column for the options that were chosen, and one for the labels that were accepted.

    A task of Prodigy either offers options or proposes a `label`, and its `answer` says whether the
    person accepted that. A file may have both kinds of task.
    """
    verdicts = columns["answer"]
    choices = columns.get("accept", [None] * len(verdicts))
    answers: Columns = {}
    if "accept" in columns:
        answers["accept"] = [
            choice if verdict == "accept" else None
            for choice, verdict in zip(choices, verdicts, strict=True)
        ]
    proposals = [
        "" if is_filled(choice) or choice == [] else as_string(label)
        for label, choice in zip(columns.get("label", ()), choices, strict=False)
    ]
    labels = _prodigy_labels(proposals, verdicts, positive)
    if not answers or any(label is not None for label in labels):
        answers["label"] = labels
    return answers, []


def _prodigy_labels(
    proposals: Sequence[str], verdicts: Sequence[object], positive: str | None
) -> list[object]:
    """Return the accepted labels. A rejection gives a class only for one label against the rest."""
    proposed = set(proposals) - {""}

    def label(proposal: str, verdict: object) -> object:
        if proposal and verdict == "accept":
            return proposal
        if proposal and verdict == "reject":
            if len(proposed) == 1:
                return f"not {proposal}"
            if positive and label_key(positive) == label_key(proposal):
                return []
        return None

    return list(map(label, proposals, verdicts))


def _is_argilla(columns: Columns) -> bool:
    is_nested = all(
        name in columns and all(isinstance(cell, dict) for cell in columns[name])
        for name in ("fields", "responses", "suggestions")
    )
    return is_nested or any(f"{name}.users" in columns for name in _argilla_questions(columns))


def _argilla_questions(columns: Columns) -> list[str]:
    return [name for name in columns if name.endswith(_RESPONSES)]


def _flat_argilla(columns: Columns) -> Columns:
    """Return the columns of Argilla's flat form, such as `label.responses`, from either form."""
    if _argilla_questions(columns):
        return columns
    flat = Table.of_records(columns.pop("fields")).by_name
    for question, cells in Table.of_records(columns.pop("responses")).by_name.items():
        for field, ending in (("value", ""), ("status", ".status")):
            flat[f"{question}{_RESPONSES}{ending}"] = [
                [each.get(field) for each in cell if isinstance(each, dict)]
                for cell in (cell if isinstance(cell, list) else [] for cell in cells)
            ]
    return flat | columns


def _argilla_answers(columns: Columns) -> tuple[Columns, list[str]]:
    """Take the majority of the submitted responses, and ignore drafts and suggestions."""

    def submitted(question: str, row: int) -> list[ChosenLabels]:
        values, statuses = columns[question][row], columns.get(f"{question}.status")
        states = statuses[row] if statuses and isinstance(statuses[row], list) else ()
        return [
            tuple(as_strings(value if isinstance(value, list) else [value]))
            for value, state in zip_longest(values or (), states)
            if value is not None and state in ("submitted", None)
        ]

    questions = _argilla_questions(columns)
    if not all(isinstance(cell, list | None) for name in questions for cell in columns[name]):
        # A CSV file has the lists as text, and those are counted like any list of votes.
        return {question: columns[question] for question in questions}, []
    questions = [name for name in questions if not any(map(_holds_objects, columns[name]))]
    rows = range(len(next(iter(columns.values()))))
    return _majorities([{name: submitted(name, row) for name in questions} for row in rows])


def _holds_objects(cell: object) -> bool:
    """Return whether a response marks spans or ranks options, and so is no class."""
    return isinstance(cell, dict) or (isinstance(cell, list) and any(map(_holds_objects, cell)))
