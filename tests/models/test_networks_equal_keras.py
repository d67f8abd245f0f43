"""The packed networks compute what the thesis' layers compute in plain Keras."""

import numpy as np
import pytest

from alharness_plugins.models.networks import embedding, packing
from alharness_plugins.models.networks.backend import backend, keras
from alharness_plugins.models.networks.fitted import Fit
from alharness_plugins.models.networks.graphs import CNNNetwork, CoLSTMNetwork
from alharness_plugins.models.networks.network import network_of
from alharness_plugins.models.networks.schedule import Rates
from alharness_plugins.models.networks.shapes import Capacity, capacity_for
from alharness_plugins.models.networks.training import Adam, Steps, train
from alharness_plugins.models.networks.vocabulary import Lexicon, Vocabulary

layers, ops = keras.layers, keras.ops

MAX_TOKENS = 20
WORDS = [f"w{number}" for number in range(30)]
LENGTHS = [1, 2, 3, 4, 6, 7, 11, MAX_TOKENS]
TEXTS = [" ".join(np.random.default_rng(length).choice(WORDS, length)) for length in LENGTHS]
LABELS = np.arange(len(TEXTS)) % 2
VOCABULARY = Vocabulary(TEXTS, Lexicon(str.split, MAX_TOKENS))
ENCODED = [VOCABULARY.encode([text])[0] for text in TEXTS]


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
        network, features = network_of(CNNNetwork, n_classes), plain_cnn
    else:
        network, features = network_of(CoLSTMNetwork, n_classes, MAX_TOKENS), plain_colstm
    rng = np.random.default_rng(0)
    weights = network.drawn(network.initial, rng)
    weights += rng.normal(0, 0.05, weights.shape)
    table = rng.uniform(-1, 1, (VOCABULARY.size, 300)).astype(np.float32)

    def fast(steps):
        """After that many steps on all the texts."""
        rows = np.tile(np.arange(len(TEXTS)), (1, steps, 1))
        data = packing.for_device(packing.lay_out(*VOCABULARY.encode(TEXTS)))
        plan = Steps.of(rows, LABELS[rows], Rates(layers=0.01, embeddings=0.02))
        capacity = Capacity(cells=capacity_for(32), words=capacity_for(32))
        start = Adam.start([weights])
        _, [trained] = train(network, start, data, plan, capacity, [embedding.given(table)])
        return Fit(trained, VOCABULARY)

    embedded = keras.Input((None, 300))
    hidden = features(embedded)
    output = layers.Dense(1, "sigmoid") if n_classes == 2 else layers.Dense(n_classes, "softmax")
    plain = keras.Model(embedded, [output(hidden), hidden])
    plain.set_weights(network.split(weights))
    return fast, plain, table


def by_class(output):
    return ops.concatenate([1 - output, output], axis=1) if output.shape[1] == 1 else output


def assert_same_outputs(fit, plain, table, atol):
    probabilities, features = (fit.predict(TEXTS, name) for name in ("probabilities", "features"))
    assert probabilities.std(axis=0).min() > 0.001
    for row, words in enumerate(ENCODED):
        output, hidden = plain(table[words][None])
        np.testing.assert_allclose(probabilities[row], by_class(output)[0], atol=atol)
        np.testing.assert_allclose(features[row], hidden[0], atol=10 * atol)


def test_packed_texts_get_the_outputs_of_single_texts(pair):
    fast, plain, table = pair
    assert_same_outputs(fast(steps=0), plain, table, atol=1e-5)


def test_steps_are_keras_adam_on_the_gradient_of_single_texts(pair):
    fast, plain, table = pair

    def loss(learnt):
        weights, table = learnt
        total = 0
        for words, label in zip(ENCODED, LABELS, strict=True):
            embedded = ops.take(table, words, axis=0)[None]
            (output, _), _ = plain.stateless_call(weights, plain.non_trainable_variables, embedded)
            total -= ops.log(by_class(output)[0, label])
        return total / len(TEXTS)

    adam, squares = keras.optimizers.Adam(0.01), 0
    for step in (1, 2):
        values = [ops.convert_to_tensor(value) for value in plain.get_weights()]
        gradients, of_table = backend.gradient(loss, (values, ops.convert_to_tensor(table)))
        adam.apply(gradients, plain.trainable_variables)
        squares = 0.999 * squares + 0.001 * np.square(of_table).mean(axis=1, keepdims=True)
        table = table - 0.02 * np.asarray(of_table) / (np.sqrt(squares / (1 - 0.999**step)) + 1e-12)

    fit = fast(steps=2)
    stepped = fit.trained.network.split(fit.trained.weights)
    for weights, expected in zip(stepped, plain.get_weights(), strict=True):
        np.testing.assert_allclose(weights, expected, atol=5e-4)
    assert_same_outputs(fit, plain, table, atol=1e-4)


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
