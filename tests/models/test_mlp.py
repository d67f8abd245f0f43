import numpy as np

from alharness_plugins.models.mlp import MLP
from models.tiny import examples, fitted

TEXTS = ["The players played, and played!", "Playing in the markets.", "A market player plays"]
LABELS = np.array([0, 1, 1])


def test_the_vocabulary_is_the_most_frequent_stems_without_stop_words():
    assert list(fitted(MLP(steps=1), TEXTS, LABELS).vocabulary) == ["play", "player", "market"]
    assert list(fitted(MLP(words=1, steps=1), TEXTS, LABELS).vocabulary) == ["play"]


def test_only_a_stems_presence_counts():
    model = fitted(MLP(steps=5), TEXTS, LABELS)
    once, often, other = model.predict_proba(["market", "the markets, Market, market", "play"])
    np.testing.assert_allclose(once, often, atol=1e-6)
    assert not np.allclose(once, other, atol=1e-3)


def test_the_embedding_is_the_hidden_layer():
    texts, labels = examples(30)
    embeddings = fitted(MLP(hidden=7), texts, labels).embed(texts)
    assert embeddings.shape == (30, 7)
    assert embeddings.min() == 0
