import pandas as pd
import pytest

from alharness.data.corpus import clean
from alharness.errors import UsageError
from alharness.readers.read import from_frame

TEXTS = ["a good film", "a bad film", "很好看", "too long, I think"]
OTHER_TEXTS = ["see it", "skip it", "worth it", "so dull"]
LABELS = ["pos", "neg", "pos", "neg"]
OTHER_LABELS = ["web", "web", "app", "app"]
IDS = [1, 2, 3, 4]


def frame_of(names, *columns):
    return pd.DataFrame(zip(*columns, strict=True), columns=names)


@pytest.mark.parametrize(
    ("names", "others"),
    [
        (["Review", "Sentiment", "source"], [OTHER_LABELS]),
        (["Text ", "LABEL"], []),
        (["text", "label", "comment", "category"], [OTHER_TEXTS, OTHER_LABELS]),
        (["tweet_text", "airline_sentiment", "user", "airline"], [OTHER_TEXTS, OTHER_LABELS]),
        (["Kritik", "Urteil", "Nummer"], [IDS]),
        ([0, 1], []),
    ],
)
def test_columns_are_found(names, others):
    found = from_frame(frame_of(names, TEXTS, LABELS, *others))
    assert (found.texts, found.labels, found.parts) == (TEXTS, LABELS, None)


@pytest.mark.parametrize(
    ("names", "third", "message"),
    [
        (["review", "label", "comment"], OTHER_TEXTS, "'review', 'comment'.*--text-column"),
        (["one", "label", "two"], OTHER_TEXTS, "'one', 'two'.*--text-column"),
        (["text", "label", "text"], OTHER_TEXTS, "'text', 'text'.*--text-column"),
        (["text", "one", "two"], OTHER_LABELS, "'one', 'two'.*--label-column"),
    ],
)
def test_two_readings_are_listed_and_can_be_settled(names, third, message):
    frame = frame_of(names, TEXTS, LABELS, third)
    with pytest.raises(UsageError, match=message):
        from_frame(frame)
    found = from_frame(frame, text_column="1", label_column=names[1].upper())
    assert (found.texts, found.labels, found.parts) == (TEXTS, LABELS, None)


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({}, "no label column among 'text', 'id'"),
        ({"label_column": "lable"}, "'lable' is none of its columns, which are 'text', 'id'"),
        ({"text_column": "text", "label_column": "text"}, "the same column"),
    ],
)
def test_a_missing_column_is_named(choice, message):
    with pytest.raises(UsageError, match=message):
        from_frame(frame_of(["text", "id"], TEXTS, IDS), **choice)


def test_the_split_is_never_taken_for_the_label():
    parts = ["train", "train", "test", "test"]
    found = from_frame(frame_of(["text", "Urteil", "Split"], TEXTS, LABELS, parts))
    assert (found.texts, found.labels, found.parts) == (TEXTS, LABELS, parts)


def test_the_notice_says_which_columns_were_taken():
    notice = clean(from_frame(frame_of(["Review", "stars"], TEXTS, LABELS)), "mine").notice
    assert notice.endswith("text from the column 'Review'; label from the column 'stars'.")


@pytest.mark.parametrize("kind", ["float", "Int64", "category"])
def test_missing_values_of_any_type_are_empty(kind):
    frame = pd.DataFrame({"text": TEXTS, "label": pd.Series([1, 0, 1, None]).astype(kind)})
    corpus = clean(from_frame(frame), "mine")
    assert (corpus.classes, len(corpus.texts)) == (("0", "1"), 3)


def test_rows_lead_to_the_other_columns_of_their_table():
    rows = from_frame(frame_of(["text", "label", "gpt4"], TEXTS, LABELS, OTHER_LABELS))
    assert (rows.texts, rows.table.by_name["gpt4"]) == (TEXTS, OTHER_LABELS)
