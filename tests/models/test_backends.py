"""The networks in fresh processes, on each of Keras' back ends and on the code path of a GPU."""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from models.pretend_card import ROUNDS, STEPS, TRUTH

WITHOUT_TENSORFLOW = "import sys; sys.modules['tensorflow'] = None\n"
PRETEND = "import runpy; runpy.run_module('models.pretend_card', run_name='__main__')"
QUICK_TO_COMPILE = "--xla_backend_optimization_level=0 --xla_llvm_disable_expensive_passes=true"


def python(code, **settings):
    """With none of the back ends' settings but those given."""
    theirs = ("TF_", "XLA_", "JAX_", "KERAS_")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(theirs)}
    environment = inherited | {"CUDA_VISIBLE_DEVICES": "-1"} | settings
    command, tests = [sys.executable, "-c", code], Path(__file__).parents[1]
    return subprocess.run(command, cwd=tests, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module", params=["tensorflow", "jax"])
def report(request):
    """JAX is not asked for: it is the default where TensorFlow is absent."""
    code = WITHOUT_TENSORFLOW + PRETEND if request.param == "jax" else PRETEND
    done = python(code, XLA_FLAGS=QUICK_TO_COMPILE)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout) | {"backend": request.param}


@cache
def on_this_cpu(name):
    return ROUNDS[name](STEPS)


@pytest.mark.parametrize("name", ROUNDS)
def test_a_card_gives_the_predictions_of_a_cpu(report, name):
    probabilities = np.array(report[name][0]["probabilities"])
    assert (probabilities.argmax(axis=-1) == TRUTH).mean() > 0.8
    np.testing.assert_allclose(probabilities, on_this_cpu(name), atol=0.005)


def test_the_back_ends_agree_on_a_cpu(report):
    np.testing.assert_allclose(report["cpu path"], on_this_cpu("cnn"), atol=0.005)


@pytest.mark.parametrize("name", ROUNDS)
def test_a_round_is_one_call_to_fit_and_one_for_each_prediction(report, name):
    predictions = 2 if name == "restarts" else 1
    for seen in report[name]:
        assert seen["calls"] == 1 + predictions
        assert seen["fetched"] == [2] * predictions  # Only probabilities come back to the host.


@pytest.mark.parametrize("name", ROUNDS)
def test_another_length_of_training_compiles_nothing(report, name):
    first, second = report[name]
    assert 0 < first["traces"] <= 2
    assert second["traces"] == 0


def test_the_install_advice_fits_the_back_end(report):
    extra = {"tensorflow": "gpu", "jax": "gpu-jax"}[report["backend"]]
    assert report["advice"].endswith(f"pip install '.[{extra}]'")


def test_making_a_model_does_not_import_keras():
    code = "from alharness_plugins.models.cnn import CNN; import sys; CNN().device"
    assert python(f"{code}; print('keras' in sys.modules)").stdout == "False\n"


def test_a_failed_import_is_not_silenced():
    failed = python(WITHOUT_TENSORFLOW + PRETEND, KERAS_BACKEND="tensorflow")
    assert "ModuleNotFoundError" in failed.stderr
    assert "tensorflow" in failed.stderr.splitlines()[-1]
