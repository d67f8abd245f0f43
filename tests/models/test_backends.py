"""The networks in fresh processes, on each of Keras' back ends."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

TRAIN = """
import json, sys
import numpy as np
from alharness_plugins.models.cnn import CNN
from alharness_plugins.models.colstm import CoLSTM

assert "keras" not in sys.modules
texts = ["a good film", "good, very good", "a bad film", "bad and dull", ""]
report = {}
for cls in (CNN, CoLSTM):
    model = cls(steps=12, max_tokens=20)
    model.fit(texts, np.array([1, 1, 0, 0, 0]), n_classes=2, rng=np.random.default_rng(0))
    report[cls.__name__] = [model.device, model.predict_proba(texts)[:, 1].tolist()]
print(json.dumps(report))
"""
WITHOUT_TENSORFLOW = "import sys; sys.modules['tensorflow'] = None\n"


def python(code, backend):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
    settings = {"KERAS_BACKEND": backend, "CUDA_VISIBLE_DEVICES": "-1", "JAX_PLATFORMS": "cpu"}
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=inherited | settings, capture_output=True, text=True)


@pytest.fixture(scope="module")
def on_tensorflow():
    return python(TRAIN, "tensorflow")


def test_tensorflow_starts_and_trains_in_silence(on_tensorflow):
    assert (on_tensorflow.returncode, on_tensorflow.stderr) == (0, "")


def test_jax_without_tensorflow_trains_the_same_networks(on_tensorflow):
    on_jax = python(WITHOUT_TENSORFLOW + TRAIN, "jax")
    assert on_jax.returncode == 0, on_jax.stderr
    for name, (_, expected) in json.loads(on_tensorflow.stdout).items():
        device, probabilities = json.loads(on_jax.stdout)[name]
        assert device == "cpu"
        assert min(probabilities[:2]) > 0.5 > max(probabilities[2:4])
        np.testing.assert_allclose(probabilities, expected, atol=0.02)


def test_a_failed_import_is_not_silenced():
    failed = python(WITHOUT_TENSORFLOW + TRAIN, "tensorflow")
    assert "ModuleNotFoundError" in failed.stderr
    assert "tensorflow" in failed.stderr.splitlines()[-1]
