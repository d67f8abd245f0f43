import numpy as np
import pytest

from alharness_plugins.models.albert_head import AlbertHead
from alharness_plugins.models.networks.backend import keras


def test_the_head_has_the_thesis_parameter_counts_on_albert_large():
    head = AlbertHead(128, 1024, n_classes=2)
    layers = [head.conv1, head.conv2, head.conv3, head.output]
    assert [layer.count_params() for layer in layers] == [196_672, 3_088, 392, 9]
    assert sum(np.prod(variable.shape) for variable in head.variables) == 200_161


@pytest.mark.parametrize("tokens", [6, 30])
def test_a_padded_text_gives_what_the_plain_layers_give_without_padding(tokens):
    head, rng = AlbertHead(32, 5, n_classes=3), np.random.default_rng(0)
    for variable in head.variables:
        variable.assign(rng.normal(0.05, 0.3, variable.shape))
    states = rng.normal(size=(tokens, 5)).astype(np.float16)
    centre = rng.normal(size=5).astype(np.float32)
    pool, average = keras.layers.MaxPooling1D(3), keras.layers.GlobalAveragePooling1D()
    plain = keras.Sequential([head.conv1, pool, head.conv2, head.conv3, average])

    expected = np.asarray(plain(states[None] - centre))

    assert expected.any()
    np.testing.assert_allclose(
        head.features(head.inputs([states], centre))[:1], expected, rtol=1e-4
    )
