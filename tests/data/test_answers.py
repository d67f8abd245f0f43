"""Whose answers a file holds, to which question, and which of them are the truth."""

import json
import zipfile

import pandas as pd
import pytest

from alharness.data.corpus import clean
from alharness.errors import UsageError
from alharness.readers.columns import NoLabelsError
from alharness.readers.read import read, read_unlabelled

pytestmark = pytest.mark.usefixtures("here")

CLASSES = ["billing", "login", "shipping"]
TEXTS = [f"A message, the one with the number {number}" for number in range(60)]
LABELS = CLASSES * 20
WRONG = LABELS[1:] + LABELS[:1]


def saved(columns, name="a.jsonl"):
    frame = pd.DataFrame(columns)
    if name.endswith(".csv"):
        frame.to_csv(name, index=False)
    else:
        frame.to_json(name, orient="records", lines=True)
    return name


def truth(file, **hints):
    """Each text's class, as a benchmark has it."""
    corpus = clean(read(file, **hints), "a")
    return {text: corpus.classes[at] for text, at in zip(corpus.texts, corpus.labels, strict=True)}


def notes(file, **hints):
    return "; ".join(read(file, **hints).notes)


def of_texts(labels):
    return {text: label for text, label in zip(TEXTS, labels, strict=True) if label}


def label_studio(*tasks):
    def annotation(choices):
        return {"result": [{"value": {"choices": choices}}] if choices else []}

    annotations = [list(map(annotation, people)) for people in zip(*tasks, strict=True)]
    return {"data": [{"text": text} for text in TEXTS], "annotations": annotations}


def argilla(*people, status="submitted"):
    """The first person's responses have that status."""
    return {
        "text": TEXTS,
        "status": "completed",
        "label.responses": list(map(list, zip(*people, strict=True))),
        "label.responses.users": [list(range(len(people)))] * 60,
        "label.responses.status": [[status] + ["submitted"] * (len(people) - 1)] * 60,
        "label.suggestion": WRONG,
    }


SOME_EMPTY = [["billing"], ["login"], [], []] * 15
EMPTY_ANSWERS = {
    "a list": ({"text": TEXTS, "label": SOME_EMPTY}, "a.jsonl"),
    "a list in CSV": ({"text": TEXTS, "label": SOME_EMPTY}, "a.csv"),
    "Prodigy": ({"text": TEXTS, "accept": SOME_EMPTY, "answer": "accept", "_task_hash": 1},),
    "Label Studio": (label_studio(SOME_EMPTY),),
    "Argilla": (argilla(SOME_EMPTY),),
}


@pytest.mark.parametrize("form", EMPTY_ANSWERS)
def test_an_answer_that_no_label_applies_is_a_negative(form):
    file = saved(*EMPTY_ANSWERS[form])
    assert truth(file, positive="billing") == of_texts(["billing", *["not billing"] * 3] * 15)
    assert truth(file) == of_texts(["billing", "login", "", ""] * 15)
    assert "only with --set positive=LABEL: 30" in notes(file)


def test_one_label_beside_empty_lists_needs_to_be_the_positive_one():
    with pytest.raises(UsageError, match="--set positive=billing"):
        read(saved({"text": TEXTS, "label": [["billing"], []] * 30}))


def test_no_answer_and_a_tie_are_no_negatives():
    file = saved({"text": TEXTS, "label": [["billing"], [], None] * 20})
    assert truth(file, positive="billing") == of_texts(["billing", "not billing", ""] * 20)
    file = saved(label_studio(SOME_EMPTY, [["billing"], ["login"], [], ["billing"]] * 15))
    expected = ["billing", "not billing", "not billing", ""] * 15
    assert truth(file, positive="billing") == of_texts(expected)


def test_prodigy_s_choices_and_proposals_are_two_questions():
    choices = [[label] for label in LABELS[:30]]
    tasks = {"text": TEXTS, "accept": choices + [None] * 30, "label": [None] * 30 + ["late"] * 30}
    file = saved(tasks | {"answer": ["accept"] * 50 + ["reject"] * 10, "_task_hash": 1})
    with pytest.raises(UsageError, match=r"several questions, 'accept', 'label'.*--label-column"):
        read(file)
    assert truth(file, label_column="accept") == of_texts(LABELS[:30] + [""] * 30)
    late = [""] * 30 + ["late"] * 20 + ["not late"] * 10
    assert truth(file, label_column="label") == of_texts(late)


def test_prodigy_s_rejection_of_the_positive_label_is_a_negative():
    answers = ["accept", "accept", "reject", "reject"] * 15
    file = saved({"text": TEXTS, "label": ["a", "b"] * 30, "answer": answers, "_task_hash": 1})
    assert truth(file, positive="a") == of_texts(["a", "not a", "not a", ""] * 15)


VOTES = list(map(list, zip(WRONG, LABELS, LABELS, strict=True)))
SEVERAL_PEOPLE = {
    "Argilla": (argilla(WRONG, LABELS, LABELS),),
    "Argilla in CSV": (argilla(WRONG, LABELS, LABELS), "a.csv"),
    "Argilla, in two spellings": (argilla(WRONG, LABELS, list(map(str.upper, LABELS))),),
    "Argilla with drafts": (argilla(WRONG, LABELS, status="draft"),),
    "Argilla, nested": (
        {
            "fields": [{"text": text} for text in TEXTS],
            "suggestions": [{"topic": {"value": label}} for label in WRONG],
            "responses": [{"topic": [{"value": vote} for vote in votes]} for votes in VOTES],
        },
    ),
    "a list of votes": ({"text": TEXTS, "labels": VOTES},),
    "Mechanical Turk": (
        {
            "Title": "Sort a message",
            "Description": ["Pick its topic", "Pick the topic"] * 90,
            "AssignmentStatus": ["Rejected"] * 120 + ["Approved"] * 60,
            "Input.snippet": TEXTS * 3,
            "Answer.category.label": WRONG * 2 + LABELS,
        },
        "a.csv",
    ),
    "a row for each, with two answers": (
        {"text": TEXTS * 3, "label": WRONG + LABELS * 2, "topic": ["x"] * 60 + ["y"] * 120},
    ),
}


@pytest.mark.parametrize("form", SEVERAL_PEOPLE)
def test_several_people_s_answers_are_votes(form):
    assert truth(saved(*SEVERAL_PEOPLE[form])) == of_texts(LABELS)


def test_votes_of_0_and_1_are_known_by_their_column_s_name():
    file = saved({"text": TEXTS, "annotator_labels": [[1, 1, 0], [1, 0, 0], [1, 0]] * 20})
    assert truth(file) == of_texts(["1", "0", ""] * 20)
    assert "tied annotators: 20" in notes(file)


@pytest.mark.parametrize(
    "lists",
    [[[0, 0, 3], [2, 1, 0]], [[0.5, 0.5, 0], [0.9, 0.1, 0]], [["O", "O", "PER"], ["O", "LOC"]]],
)
def test_counts_scores_and_tags_are_no_votes(lists):
    with pytest.raises(UsageError, match="could be votes, scores or a tag for each word"):
        read(saved({"text": TEXTS, "label": lists * 30}))


def test_argilla_s_spans_are_no_question():
    spans = {"names.responses": [[[{"start": 0, "end": 1, "label": "A"}]]] * 60}
    assert truth(saved(argilla(LABELS) | spans)) == of_texts(LABELS)


def zipped(**files):
    with zipfile.ZipFile("a.zip", "w") as archive:
        for name, (texts, labels) in files.items():
            rows = ({"text": t, "label": label} for t, label in zip(texts, labels, strict=True))
            archive.writestr(f"{name}.jsonl", "\n".join(map(json.dumps, rows)))
    return "a.zip"


def test_a_file_for_each_annotator_gives_votes_and_an_unseen_text_none():
    right, wrong, unseen = [[each] for each in LABELS], [[each] for each in WRONG], [[]] * 60
    people = {"a": wrong, "b": right, "c": right, "d": unseen, "e": unseen}
    file = zipped(empty=([], []), **{name: (TEXTS, labels) for name, labels in people.items()})
    assert truth(file) == of_texts(LABELS)
    assert truth(file, positive="login") == of_texts(LABELS)
    assert "one file for each annotator" in notes(file)


def test_files_with_other_texts_are_no_annotators():
    with pytest.raises(UsageError, match="same columns and texts"):
        read(zipped(a=(TEXTS[:30], LABELS[:30]), b=(TEXTS[30:], LABELS[30:])))


@pytest.mark.parametrize(
    "name", ["label.suggestion", "predicted_label", "Prediction", "gpt4-label"]
)
def test_a_model_s_suggestion_is_no_label_unless_it_is_named(name):
    file = saved({"text": TEXTS, name: WRONG, "channel": ["mail", "chat"] * 30})
    with pytest.raises(NoLabelsError, match=f"'{name}' holds a model's.*--label-column"):
        read(file)
    assert not any(read_unlabelled(file).labels)
    assert truth(file, label_column=name) == of_texts(WRONG)
    assert truth(saved({"text": TEXTS, name: WRONG, "true_label": LABELS})) == of_texts(LABELS)


def test_an_export_without_answers_has_no_labels():
    data = [{"text": text, "channel": label} for text, label in zip(TEXTS, WRONG, strict=True)]
    with pytest.raises(NoLabelsError, match="no person's answer"):
        read(saved({"data": data, "annotations": [[]] * 60}))


NUMBERS = [CLASSES.index(label) for label in LABELS]


def test_numbered_classes_are_named_from_the_column_that_matches_them():
    names = ["", " Login", *LABELS[2:]]
    file = saved({"text": TEXTS, "label": [-1, *NUMBERS[1:]], "label_text": names})
    assert truth(file) == of_texts(["", *LABELS[1:]])
    assert "class names from the column 'label_text'" in notes(file)
    for meant in ({"label_column": "label"}, {"positive": "2"}):
        assert set(truth(file, **meant).values()) == {"-1", "0", "1", "2"}


@pytest.mark.parametrize("names", [["login", *LABELS[1:]], ["a", "a", "b"] * 20, [7, 8, 9] * 20])
def test_a_column_that_does_not_match_names_no_class(names):
    file = saved({"text": TEXTS, "label": NUMBERS, "label_text": names})
    assert truth(file) == of_texts(map(str, NUMBERS))


@pytest.mark.parametrize(
    "columns",
    [
        {"text": TEXTS * 2},
        {"text": TEXTS + [f"{text}!" for text in TEXTS], "label_type": "Standard"},
    ],
)
def test_answers_to_two_questions_are_not_merged(columns):
    questions = ["billing"] * 60 + ["login"] * 60
    answers = [label == asked for label, asked in zip(LABELS * 2, questions, strict=True)]
    file = saved(columns | {"category_name": questions, "label": answers}, "a.csv")
    with pytest.raises(UsageError, match=r"'category_name' tells apart.*--set positive=billing"):
        read(file)
    assert truth(file, positive="billing") == of_texts(["billing", *["not billing"] * 2] * 20)


def test_a_question_can_be_joined_to_its_text():
    file = saved({"text": TEXTS * 2, "target": ["x"] * 60 + ["y"] * 60, "label": LABELS + WRONG})
    with pytest.raises(UsageError, match=r"'target' tells apart.*--text-column"):
        read(file)
    assert len(truth(file, text_column=["text", "target"])) == 120


def test_a_category_beside_a_few_repeats_is_no_question():
    columns = {"text": TEXTS + TEXTS[:2], "category": ["toys"] * 60 + ["food"] * 2}
    assert len(truth(saved(columns | {"label": LABELS + WRONG[:2]}))) == 58


def output_of_label(**counts):
    """So many rows that were drawn at `random`, `chosen`, the file's `own`, or the `model`'s."""
    kinds = [kind for kind, count in counts.items() for _ in range(count)]
    return {
        "text": [f"{kind} row {number}" for number, kind in enumerate(kinds)],
        "label": [CLASSES[number % 3] for number in range(len(kinds))],
        "label_source": ["model" if kind == "model" else "person" for kind in kinds],
        "label_drawn": [kind if kind in ("random", "chosen") else "" for kind in kinds],
    }


@pytest.mark.parametrize("by_model", [50, 0])
def test_a_sampler_s_picks_are_no_sample(by_model):
    file = saved(output_of_label(random=90, own=10, chosen=30, model=by_model), "a.csv")
    kinds = [text.split()[0] for text in truth(file)]
    assert sorted(kinds) == ["own"] * 10 + ["random"] * 90
    assert "picks left out, since they are no random sample: 30" in notes(file)
    assert sum(map(bool, read_unlabelled(file).labels)) == 130


def test_too_few_random_rows_are_refused_with_the_reason():
    with pytest.raises(UsageError, match=r"it has 20. A sampler or a person picked 300 more"):
        read(saved(output_of_label(random=20, chosen=300, model=50)))


def test_an_output_that_marks_no_picks_is_read_only_if_people_labelled_it_whole():
    in_part, whole = output_of_label(own=200, model=50), output_of_label(own=200)
    del in_part["label_drawn"], whole["label_drawn"]
    with pytest.raises(UsageError, match="cannot be told from a sampler's picks"):
        read(saved(in_part))
    assert len(truth(saved(whole))) == 200


def test_the_marks_of_one_label_column_leave_another_whole():
    output = output_of_label(random=10, chosen=10, model=40)
    file = saved(output | {"label_by_model": output["label"], "channel": ["mail", "chat"] * 30})
    assert len(truth(file, label_column="channel")) == 60


@pytest.mark.parametrize(
    ("corrected", "confirmed", "marked_random", "counted"),
    [(4, 0, 0, 0), (4, 6, 0, 0), (4, 6, 10, 10), (4, 0, 10, 0)],
    ids=["corrected", "confirmed", "a random sample, all looked at", "only a sample's mistakes"],
)
def test_a_model_s_label_that_a_person_looked_at_counts_only_in_a_random_sample(
    corrected, confirmed, marked_random, counted
):
    rows = pd.DataFrame(output_of_label(model=20, random=100))
    rows["label_by_model"] = rows.label.where(rows.label_source == "model", "")
    rows.loc[rows.index[:corrected], "label"] = WRONG[:corrected]
    rows.loc[rows.index[corrected : corrected + confirmed], "label_source"] = "person"
    rows.loc[rows.index[:marked_random], "label_drawn"] = "random"
    file = saved(rows, "a.csv")
    assert len(truth(file)) == 100 + counted
    assert sum(map(bool, read_unlabelled(file).labels)) == 100 + corrected + confirmed
