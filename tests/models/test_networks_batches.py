"""From texts to batches: the schedule, the vocabulary and packing."""

import numpy as np
import pytest

from alharness_plugins.models.networks import vocabulary
from alharness_plugins.models.networks.packing import chunks, pack
from alharness_plugins.models.networks.schedule import Schedule
from alharness_plugins.models.networks.vocabulary import Vocabulary


def plan(schedule, labels, copies=1, weights=None):
    texts = [str(row) for row in range(len(labels))] * copies
    weights = np.full(len(texts), 1 / copies) if weights is None else np.array(weights)
    return schedule.plan(texts, np.tile(labels, copies), weights, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("schedule", "labels", "copies", "steps"),
    [
        (Schedule(passes=4, min_steps=10), 6, 1, 10),
        (Schedule(passes=4, min_steps=10), 320, 1, 40),
        (Schedule(passes=4, min_steps=10), 320, 6, 40),
        (Schedule(steps=7), 320, 6, 7),
        (Schedule(epochs=3), 280, 1, 27),
        (Schedule(epochs=3), 280, 6, 159),
    ],
)
def test_the_length_of_training(schedule, labels, copies, steps):
    assert plan(schedule, np.arange(labels) % 2, copies).batches.shape == (steps, 32)


def test_copies_that_share_a_weight_give_the_same_batches():
    labels = np.arange(50) % 3
    plain, copied = plan(Schedule(), labels), plan(Schedule(), labels, copies=6)
    assert copied.texts == plain.texts
    np.testing.assert_array_equal(copied.batches, plain.batches)


def test_an_epoch_holds_every_row_once_whatever_its_weight_and_class():
    epochs = plan(Schedule(epochs=2), np.arange(64) < 5, weights=np.arange(64)).batches
    first, second = epochs.reshape(2, 64).tolist()
    assert sorted(first) == sorted(second) == list(range(64))
    assert first != second


def test_classes_are_drawn_equally_and_their_rows_by_weight():
    drawn = plan(Schedule(steps=300), [0, 0, 0, 0, 1], weights=[1, 0, 0.75, 0.25, 1])
    assert drawn.texts == ["0", "2", "3", "4"]
    shares = np.bincount(drawn.batches.ravel()) / drawn.batches.size
    np.testing.assert_allclose(shares, [1 / 4, 3 / 16, 1 / 16, 1 / 2], atol=0.01)


def test_nothing_to_train_on_is_an_error():
    with pytest.raises(ValueError, match="at least one text"):
        plan(Schedule(), [])


def test_words_are_numbered_as_they_occur_in_training():
    Vocabulary(["d c b a"], str.split, 10)
    known = Vocabulary(["a b a", "", "c a b d"], str.split, max_tokens=3)
    encoded = known.encode(["c d a", "", "new", "new b b b"])
    assert [words.tolist() for words in encoded] == [[3, 1], [], [], [2, 2]]
    assert known.size == 4


def test_a_text_is_tokenised_once_until_the_lexicon_is_full(monkeypatch):
    read = []

    def tokenise(text):
        read.append(text)
        return text.split()

    for _ in range(2):
        Vocabulary(["a b"], tokenise, 10).encode(["a b", "b c"])
    assert read == ["a b", "b c"]
    monkeypatch.setattr(vocabulary, "MAX_CHARACTERS", 5)
    Vocabulary(["a b"], tokenise, 10)
    assert read == ["a b", "b c", "a b"]


def test_an_empty_cell_follows_each_text():
    packed = pack([np.array([5, 6, 7]), np.array([], int), np.array([8])], lambda n: n + 1)
    assert packed["words"].tolist() == [5, 6, 7, 0, 0, 0, 0, 0, 0, 8, 0, 0, 0, 0, 0, 0, 0, 0]
    assert packed["starts"].tolist() == [0, 6, 9, 0]
    assert packed["lengths"].tolist() == [3, 0, 1, 0]
    assert packed["owners"].tolist() == [0, 0, 1, 2, 2, 0]


def test_chunks_keep_the_order_and_their_bounds():
    texts = [np.ones(length) for length in (3, 3, 3, 99, 0, 0, 0, 0)]
    runs = [[len(text) for text in chunk] for chunk in chunks(texts, max_cells=4, max_texts=3)]
    assert runs == [[3, 3], [3], [99], [0, 0, 0], [0]]
