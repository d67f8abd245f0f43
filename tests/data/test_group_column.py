"""Which column says that texts belong together."""

import json

import pandas as pd
import pytest

from alharness.errors import UsageError
from alharness.readers.read import from_frame

ROWS = range(60)
THREADS = [str(row // 2) for row in ROWS]
TEAMS = [f"team {row % 3}" for row in ROWS]


def frame_with(**columns):
    texts, labels = [f"a message, number {row}" for row in ROWS], ["a", "b"] * 30
    return pd.DataFrame({"text": texts, "label": labels} | columns)


@pytest.mark.parametrize(
    ("columns", "name"),
    [
        ({"group": THREADS}, "group"),
        ({"Conversation ID": list(map(int, THREADS))}, "Conversation ID"),
        ({"author": THREADS[1:] + THREADS[:1], "threadId": THREADS}, "threadId"),
        ({"group": TEAMS, "thread_id": list(ROWS), "customer": THREADS}, "customer"),
        ({"user": [{"id": thread, "lang": "en"} for thread in THREADS]}, "user.id"),
        ({"meta": [json.dumps({"thread_id": thread}) for thread in THREADS]}, "meta.thread_id"),
    ],
)
def test_a_column_with_a_usual_name_groups(columns, name):
    rows = from_frame(frame_with(**columns))
    assert (rows.groups.name, rows.groups.of_row) == (name, THREADS)
    assert (name.partition(".")[0], "group") in rows.uses


@pytest.mark.parametrize(
    ("columns", "hints"),
    [
        ({"batch": THREADS, "user_rating": THREADS}, {}),
        ({"thread_id": THREADS}, {"group_column": "none"}),
        ({"author": TEAMS}, {"label_column": "author"}),
        ({"conversation": TEAMS}, {"text_column": "conversation"}),
    ],
)
def test_no_other_column_groups(columns, hints):
    rows = from_frame(frame_with(**columns), **hints)
    assert rows.groups is None


def test_rows_without_an_author_are_in_no_group():
    rows = from_frame(frame_with(author=[None, " ", "[deleted]", "Anonymous", *THREADS[4:]]))
    assert rows.groups.of_row == ["", "", "", "", *THREADS[4:]]


def test_a_named_column_groups_and_is_not_taken_for_the_label():
    frame = frame_with(batch=THREADS, author=TEAMS).rename(columns={"label": "Urteil"})
    assert from_frame(frame, label_column="2", group_column="Batch").groups.of_row == THREADS
    found = from_frame(frame.drop(columns="author"), group_column="batch")
    assert set(found.labels) == {"a", "b"}


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        ("thread", "--group-column 'thread' is none of its columns.*'text', 'label', 'meta.id'"),
        ("label", "--group-column cannot be 'label'"),
        ("meta", "'meta.id'.*--group-column"),
    ],
)
def test_a_named_column_that_cannot_group_is_refused(chosen, message):
    with pytest.raises(UsageError, match=message):
        from_frame(frame_with(meta=[{"id": thread} for thread in THREADS]), group_column=chosen)
