"""Where models train, and the environment that makes a worker's results repeatable."""

import os
import subprocess
import sys
from importlib.util import find_spec
from typing import Literal, get_args

from alharness.errors import UsageError

Device = Literal["auto", "cpu", "gpu"]
DEVICES: tuple[Device, ...] = get_args(Device)

# Thread counts change rounding, so every run trains on one thread.
_THREAD_COUNTS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "TF_NUM_INTRAOP_THREADS",
    "TF_NUM_INTEROP_THREADS",
    "NPROC",  # XLA's thread pool.
)
_LIST_GPUS = """
import keras
if keras.backend.backend() == "jax":
    import jax
    print(sum(device.platform == "gpu" for device in jax.devices()))
else:
    import tensorflow
    print(len(tensorflow.config.list_physical_devices("GPU")))
"""


def worker_environment(device: Device) -> dict[str, str]:
    environment = dict.fromkeys(_THREAD_COUNTS, "1") | {
        "PYTHONHASHSEED": "0",
        "PYTHONUNBUFFERED": "1",  # Workers are killed, and what a plugin prints must not be lost.
        "TOKENIZERS_PARALLELISM": "false",
        "TF_CPP_MIN_LOG_LEVEL": "3",
        # Take a card's memory as it is needed, so that several workers can share the card.
        "TF_FORCE_GPU_ALLOW_GROWTH": "true",
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    }
    if "KERAS_BACKEND" not in os.environ and find_spec("tensorflow") is None:
        environment["KERAS_BACKEND"] = "jax"
    if device == "cpu":
        environment |= {"CUDA_VISIBLE_DEVICES": "-1", "JAX_PLATFORMS": "cpu"}
    return environment


def require_gpu() -> None:
    """Ask Keras's back end, in a process of its own so that this one holds no GPU memory."""
    answer = subprocess.run(
        [sys.executable, "-c", _LIST_GPUS],
        env=os.environ | worker_environment("gpu"),
        capture_output=True,
        text=True,
    )
    if answer.returncode or answer.stdout.split()[-1] == "0":
        raise UsageError(
            "--device gpu was given, but Keras finds no GPU. Check the driver with nvidia-smi "
            "and, in alharness's folder, run: pip install '.[gpu]'"
        )
