"""The work that `bench` gives a worker: simulating a run, and making its record."""

import platform
import sys
from collections.abc import Iterator
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from time import monotonic

from alharness.data.split import Split
from alharness.errors import AlharnessError
from alharness.loop.simulation import Setup, Simulation
from alharness.records import Checkpoint, Input, Record, Run
from alharness.registry.choice import Choice, watching_make
from alharness.registry.inputs import files_read, plugins_made
from alharness.workers.devices import Device

SECONDS_BETWEEN_CHECKPOINTS = 0.5

_RECORDED_PACKAGES = {
    "alharness": "alharness",
    "numpy": "numpy",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "keras": "keras",
    "tensorflow": "tensorflow",
    "jax": "jax",
    "torch": "torch",
    "transformers": "transformers",
}


def play(
    setup: Setup, device: Device, run: Run, split: Split, checkpoint: Checkpoint
) -> Iterator[Checkpoint | Record]:
    """Simulate a run from its checkpoint on. Yield checkpoints now and then, and last a record."""

    def inputs() -> tuple[Input, ...]:
        found = {*checkpoint.inputs, *files_read(setup.own_files), *plugins_made(made)}
        return tuple(sorted(found, key=str))

    due = monotonic() + SECONDS_BETWEEN_CHECKPOINTS
    trained_on = None
    with watching_make() as made:
        simulation = Simulation(setup, split, run.seed, checkpoint)
        while not simulation.ending:
            simulation.step()
            if simulation.rounds[-1].evaluations:
                trained_on = simulation.model_says("device")
            if device == "gpu" and trained_on == "cpu":
                model = setup.plugins["model"]
                raise AlharnessError(f"--device gpu was given, but the {model} used a CPU.")
            if monotonic() >= due and not simulation.ending:
                known = {"inputs": inputs(), "device": trained_on}
                yield simulation.checkpoint().model_copy(update=known)
                due = monotonic() + SECONDS_BETWEEN_CHECKPOINTS
    yield Record(
        run=run,
        device=simulation.model_says("device") or "cpu",
        precision=simulation.model_says("precision"),
        hardware=simulation.model_says("hardware"),
        packages=_packages(),
        inputs=inputs(),
        rounds=tuple(simulation.rounds),
        ending=simulation.ending,
        answers=simulation.answer_digests,
        assistant=simulation.score_assistant(),
    )


def ask_for_gpu(model: Choice, *_: object) -> Iterator[str | None]:
    """Yield the model's advice if it finds no GPU, and else None.

    This runs in a worker, so that the main process never takes up a GPU's memory.
    """
    yield model.build().missing_gpu()


def _packages() -> dict[str, str]:
    """Return the versions of Python and of the libraries that this worker has imported."""
    in_use = (name for module, name in _RECORDED_PACKAGES.items() if module in sys.modules)
    return {"python": platform.python_version()} | {name: _version(name) for name in in_use}


@cache
def _version(distribution: str) -> str:
    try:
        return version(distribution)
    except PackageNotFoundError:  # Installed under another name, such as tensorflow-cpu.
        return str(getattr(sys.modules.get(distribution), "__version__", "unknown"))
