"""From texts to batches: the schedule, the vocabulary and packing."""

import numpy as np
import pytest

from alharness_plugins.models.networks import embedding, packing, vocabulary
from alharness_plugins.models.networks.backend import keras
from alharness_plugins.models.networks.schedule import Schedule
from alharness_plugins.models.networks.vocabulary import Lexicon, Vocabulary, lexicon_for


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
    assert drawn.texts == ("0", "2", "3", "4")
    shares = np.bincount(drawn.batches.ravel()) / drawn.batches.size
    np.testing.assert_allclose(shares, [1 / 4, 3 / 16, 1 / 16, 1 / 2], atol=0.01)


def test_nothing_to_train_on_is_an_error():
    with pytest.raises(ValueError, match="at least one text"):
        plan(Schedule(), [])


def test_words_are_numbered_as_they_occur_in_training():
    lexicon = Lexicon(str.split, max_tokens=3)
    lexicon.read(["d c b", "a"])
    known = Vocabulary(["a b a", "", "c a b d"], lexicon)
    words, lengths = known.encode(["c d a", "", "new", "new b b b"])
    assert (words.tolist(), lengths.tolist()) == ([3, 1, 2, 2], [2, 0, 0, 2])
    assert known.size == 4


def test_a_text_is_tokenised_once_until_the_lexicon_is_full(monkeypatch):
    read = []

    def tokenise(text):
        read.append(text)
        return text.split()

    for _ in range(2):
        Vocabulary(["a b"], lexicon_for(tokenise, 10)).encode(["a b", "b c"])
    assert read == ["a b", "b c"]
    monkeypatch.setattr(vocabulary, "MAX_CHARACTERS", 5)
    Vocabulary(["a b"], lexicon_for(tokenise, 10))
    assert read == ["a b", "b c", "a b"]


@pytest.mark.parametrize(("room", "added"), [(None, 0), (9, 2)])
def test_an_empty_cell_comes_before_each_text(room, added):
    texts = packing.lay_out(np.array([5, 6, 7, 8]), np.array([3, 0, 1]))
    packed = packing.pack(packing.for_device(texts), np.array([2, 1, 0, 2], np.int32), room)
    words, starts, lengths, owners = (
        np.asarray(packed[name]).tolist() for name in ("words", "starts", "lengths", "owners")
    )
    empty, eight = [0, 0, 0], [8, 0, 0]
    assert words == empty + eight + empty + empty + [5, 6, 7] + empty + eight + empty * added
    assert (starts, lengths) == ([3, 9, 12, 18], [1, 0, 3, 1])
    assert owners[:7] == [0, 0, 1, 2, 2, 3, 3]


def test_renumbering_closes_up_each_text_around_its_unknown_words():
    texts = packing.lay_out(np.array([1, 2, 2, 3, 2, 9, 3]), np.array([4, 1, 0, 2]))
    packed = packing.pack(packing.for_device(texts), np.arange(4, dtype=np.int32), 9)
    batch = packing.renumbered(packed, keras.ops.array([0, 7, 0, 5, 0], "int32"))
    words = np.asarray(batch["words"])
    assert np.asarray(batch["lengths"]).tolist() == [2, 0, 0, 1]
    assert {place: words[place] for place in np.flatnonzero(words)} == {3: 7, 4: 5, 21: 5}


def test_chunks_keep_the_order_and_their_limits():
    sizes = np.array([2, 2, 2, 34, 1, 1, 1, 1])
    assert packing.bounds(sizes, max_cells=4, max_texts=3) == [0, 2, 3, 4, 7, 8]


@pytest.mark.parametrize("seed", range(3))
def test_the_room_for_distinct_words_holds_those_of_every_batch(seed):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(0, 90, 200)
    words = 1 + rng.zipf(1.1, lengths.sum()) % 5000
    texts, batches = packing.lay_out(words, lengths), rng.integers(200, size=(20, 32))
    each = np.split(words, np.cumsum(lengths))
    most = max(len({0, *np.concatenate([each[row] for row in batch])}) for batch in batches)
    assert most <= embedding.max_distinct_words(texts["cells"], texts["starts"], batches) < 2 * most
