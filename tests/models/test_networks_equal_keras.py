"""The packed networks compute what the thesis' layers compute in plain Keras."""

import numpy as np
import pytest

from alharness_plugins.models.networks.backend import backend, keras
from alharness_plugins.models.networks.fitted import Fit
from alharness_plugins.models.networks.graphs import CNNNetwork, CoLSTMNetwork
from alharness_plugins.models.networks.packing import pack
from alharness_plugins.models.networks.recipe import Recipe
from alharness_plugins.models.networks.training import graph_of
from alharness_plugins.models.networks.vocabulary import Vocabulary

layers, ops = keras.layers, keras.ops

MAX_TOKENS = 20
WORDS = [f"w{number}" for number in range(30)]
LENGTHS = [1, 2, 3, 4, 6, 7, 11, MAX_TOKENS]
TEXTS = [" ".join(np.random.default_rng(length).choice(WORDS, length)) for length in LENGTHS]


def convolution(filters, size):
    return layers.Conv1D(filters, size, padding="same", activation="relu")


def plain_cnn(embedded):
    x = convolution(32, 3)(convolution(64, 3)(embedded))
    x = layers.MaxPooling1D(3)(layers.ZeroPadding1D((0, 2))(x))  # A short last window counts.
    return layers.GlobalAveragePooling1D()(convolution(8, 2)(convolution(16, 3)(x)))


def plain_colstm(embedded):
    means = [ops.mean(convolution(5, size)(embedded), axis=-1) for size in (3, 5, 7)]
    stack = layers.Lambda(
        lambda x: ops.pad(x, [(0, 0), (0, 0), (0, MAX_TOKENS - x.shape[2])]), (3, MAX_TOKENS)
    )(ops.stack(means, axis=1))
    return layers.Dense(100, "relu")(layers.LSTM(100)(stack))


@pytest.fixture(params=[("cnn", 2), ("cnn", 3), ("colstm", 2), ("colstm", 3)], ids=str)
def pair(request):
    """A fast and a plain network with the same random weights, none of them zero."""
    name, n_classes = request.param
    if name == "cnn":
        graph, features = graph_of(CNNNetwork, n_classes), plain_cnn
    else:
        graph, features = graph_of(CoLSTMNetwork, n_classes, MAX_TOKENS), plain_colstm
    rng = np.random.default_rng(0)
    recipe = Recipe(rate=0.01, embedding_rate=0.01, embedding_scale=1, bag_of_words=False)
    fit = Fit(graph, Vocabulary(TEXTS, str.split, MAX_TOKENS), recipe, rng)
    fit.trainer.weights += rng.normal(0, 0.05, fit.trainer.weights.shape).astype(np.float32)

    embedded = keras.Input((None, 300))
    hidden = features(embedded)
    output = layers.Dense(1, "sigmoid") if n_classes == 2 else layers.Dense(n_classes, "softmax")
    plain = keras.Model(embedded, [output(hidden), hidden])
    plain.set_weights(graph.split(fit.trainer.weights))
    return fit, plain


def by_class(output):
    return ops.concatenate([1 - output, output], axis=1) if output.shape[1] == 1 else output


def test_packed_texts_get_the_outputs_of_single_texts(pair):
    fit, plain = pair
    [(probabilities, features)] = fit.predict(TEXTS)
    assert probabilities.std(axis=0).min() > 0.001
    for row, words in enumerate(fit.vocabulary.encode(TEXTS)):
        output, hidden = plain(fit.embedding.table[words][None])
        np.testing.assert_allclose(probabilities[row], by_class(output)[0], atol=1e-5)
        np.testing.assert_allclose(features[row], hidden[0], atol=1e-4)


def test_a_step_is_keras_adam_on_the_gradient_of_single_texts(pair):
    fit, plain = pair
    texts, labels = fit.vocabulary.encode(TEXTS), np.arange(len(TEXTS)) % 2

    def loss(learnt):
        weights, table = learnt
        total = 0
        for words, label in zip(texts, labels, strict=True):
            embedded = ops.take(table, words, axis=0)[None]
            (output, _), _ = plain.stateless_call(weights, plain.non_trainable_variables, embedded)
            total -= ops.log(by_class(output)[0, label])
        return total / len(texts)

    adam = keras.optimizers.Adam(0.01)
    inputs = pack(texts, backend.room_for) | {"embeddings": fit.embedding.table}
    for _ in range(2):
        values = [ops.convert_to_tensor(value) for value in plain.get_weights()]
        table = ops.convert_to_tensor(fit.embedding.table)
        gradients, table_gradient = backend.gradient(loss, (values, table))
        adam.apply(gradients, plain.trainable_variables)
        fast_gradient = fit.trainer.step(inputs, labels, 0.01)["embeddings"]
        np.testing.assert_allclose(fast_gradient[1:], table_gradient[1:], atol=1e-4)
    stepped = fit.trainer.graph.split(fit.trainer.weights)
    for fast, expected in zip(stepped, plain.get_weights(), strict=True):
        np.testing.assert_allclose(fast, expected, atol=5e-4)


@pytest.mark.parametrize(
    ("network", "expected"),
    [
        (lambda: CNNNetwork(2), [57_664, 6_176, 1_552, 264, 9]),
        (lambda: CNNNetwork(6), [57_664, 6_176, 1_552, 264, 54]),
        (lambda: CoLSTMNetwork(2, 800), [4_505, 7_505, 10_505, 360_400, 10_100, 101]),
    ],
)
def test_the_layers_have_the_thesis_parameter_counts(network, expected):
    variables = network().variables
    totals = np.cumsum([np.prod(variable.shape) for variable in variables])
    is_last_of_layer = [variable.name == "bias" for variable in variables]
    assert np.diff(totals[is_last_of_layer], prepend=0).tolist() == expected
