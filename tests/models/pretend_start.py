"""Starts a back end as a worker does, on a CPU that some of the back ends take for a card."""

import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import jax
import numpy as np

from alharness_plugins.models.networks import backend_choice

CARD = "Pretend card"


def double(state, inputs, settings):
    return 2 * inputs


def main(folder, cards):
    sys.path.insert(0, folder)
    if "jax" in cards:
        jax.devices = lambda *_: [SimpleNamespace(platform="gpu", device_kind=CARD)]
    if "tensorflow" in cards:
        backend_choice.tensorflow_card = lambda: CARD
    from alharness_plugins.models.networks.backend import backend

    assert np.asarray(backend.call(double, (), np.ones(2, np.float32), None)).tolist() == [2, 2]
    names = [path.read_text() for path in Path("/proc/self/task").glob("*/comm")]
    Path(folder, "threads").write_text("".join(names))
    settings = {name: os.environ.get(name) for name in ("NPROC", "KERAS_BACKEND")}
    json.dump({"title": backend.title, "card": backend.card} | settings, sys.stdout)
