"""Names the devices that models train on, and the settings that make results repeatable."""

from typing import Literal, get_args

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
    "NPROC",  # XLA's thread pool. The networks lift this limit once they have found a card.
)


def worker_environment(device: Device) -> dict[str, str]:
    """Return the environment variables that a process needs before it imports NumPy."""
    environment = dict.fromkeys(_THREAD_COUNTS, "1") | {
        "PYTHONHASHSEED": "0",
        "PYTHONUNBUFFERED": "1",  # Workers are killed, and what a plugin prints must not be lost.
        "TOKENIZERS_PARALLELISM": "false",
    }
    if device == "cpu":
        environment["CUDA_VISIBLE_DEVICES"] = "-1"
    return environment
