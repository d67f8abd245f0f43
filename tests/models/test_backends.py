"""The networks in fresh processes, on each of Keras' back ends and on the code path of a GPU."""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from models.pretend_card import ROUNDS, STEPS, TRUTH, WORD_MODELS, parts_of_a_pool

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


@pytest.mark.parametrize("name", WORD_MODELS)
def test_texts_that_stay_on_a_card_get_the_features_of_a_cpu(report, name):
    expected = parts_of_a_pool(WORD_MODELS[name])
    assert expected.std(axis=0).max() > 0.05
    np.testing.assert_allclose(report["pool"][name], expected, atol=0.005)


def test_the_back_ends_agree_on_a_cpu(report):
    np.testing.assert_allclose(report["cpu path"], on_this_cpu("cnn"), atol=0.005)


@pytest.mark.parametrize("name", ROUNDS)
def test_a_round_is_one_call_to_fit_and_one_to_predict(report, name):
    for seen in report[name]:
        assert seen["calls"] == 2
        assert seen["fetched"] == [2]  # Only probabilities come back to the host.


@pytest.mark.parametrize("name", ROUNDS)
def test_another_length_of_training_compiles_nothing(report, name):
    first, second = report[name]
    assert 0 < first["traces"] <= 2
    assert second["traces"] == 0


def test_without_a_card_the_advice_names_the_extra(report):
    assert report["advice"].endswith("pip install '.[gpu]'")


def test_making_a_model_does_not_import_keras():
    code = "from alharness_plugins.models.cnn import CNN; import sys; CNN().device"
    assert python(f"{code}; print('keras' in sys.modules)").stdout == "False\n"


def test_a_failed_import_is_not_silenced(tmp_path):
    (tmp_path / "tensorflow.py").write_text("import os; os.write(2, b'its last words'); 1 / 0")
    failed = python(f"import sys; sys.path.insert(0, {str(tmp_path)!r})\n{PRETEND}")
    assert "its last words" in failed.stderr
    assert "ZeroDivisionError" in failed.stderr.splitlines()[-1]


def start(tmp_path, cards, **settings):
    """What a worker does that finds these back ends' cards, and JAX's support for GPUs."""
    (tmp_path / "jax_plugins").mkdir(exist_ok=True)
    code = f"from models.pretend_start import main; main({str(tmp_path)!r}, {cards!r})"
    worker = {"NPROC": "1", "CUDA_VISIBLE_DEVICES": "0", "JAX_PLATFORMS": "cpu"}
    done = python(code, ALHARNESS_CACHE=str(tmp_path / "cache"), **worker, **settings)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def is_compiled_without_triton(dump):
    """XLA writes down the options that differ from its defaults."""
    [options] = dump.glob("*.debug_options")
    return "xla_gpu_enable_triton_gemm: false" in options.read_text()


def dumping(folder):
    return f"--xla_dump_to={folder} --xla_dump_hlo_module_re=.*(double|bound).*"


def test_jax_takes_a_card_that_tensorflow_does_not_see_and_workers_share_its_programs(tmp_path):
    first = start(tmp_path, ["jax"], XLA_FLAGS=dumping(tmp_path / "first"))
    assert first == {"title": "JAX", "card": "Pretend card", "NPROC": None, "KERAS_BACKEND": None}
    assert is_compiled_without_triton(tmp_path / "first")
    assert list((tmp_path / "cache" / "compiled").glob("*double*"))
    start(tmp_path, ["jax"], XLA_FLAGS=dumping(tmp_path / "second"))
    compiled = [list(tmp_path.glob(f"{run}/*before_optimizations*")) for run in ("first", "second")]
    assert compiled[0]
    assert not compiled[1]


def test_tensorflow_keeps_a_card_that_it_sees(tmp_path):
    seen = start(tmp_path, ["jax", "tensorflow"], XLA_FLAGS=dumping(tmp_path / "dump"))
    assert (seen["title"], seen["card"], seen["NPROC"]) == ("TensorFlow", "Pretend card", None)
    assert is_compiled_without_triton(tmp_path / "dump")


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads as Linux lists them")
def test_jax_that_finds_no_card_computes_on_one_thread(tmp_path):
    seen = start(tmp_path, [], KERAS_BACKEND="jax")
    assert (seen["title"], seen["card"], seen["NPROC"]) == ("JAX", None, "1")
    assert (tmp_path / "threads").read_text().count("XLAEigen") == 1
    assert not (tmp_path / "cache").exists()
