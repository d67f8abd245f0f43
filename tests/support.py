"""What tests share: toy data, and ways to run the product in and out of this process."""

import gc
import signal
import subprocess
import sys
import textwrap
import time
import types
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from alharness.loop.simulation import Simulation
from alharness.registry.discovery import Registry
from alharness.study.options import Study
from alharness.study.plan import make_plan

TOPICS = {
    "film": "film story actor scene music ending director wonderful",
    "food": "meal soup waiter table kitchen dinner terrible sauce",
    "travel": "journey train station ticket delay platform quick luggage",
}
SMALL = {"start": 12, "batch": 6, "budget": 30, "seeds": 2}
SMALL_ARGUMENTS = ["--dataset", "toy.csv", *(f"--set={key}={n}" for key, n in SMALL.items())]
COMMAND = [sys.executable, "-m", "alharness"]


def toy_frame(size=300, seed=0, shares=None):
    """Distinct texts whose topic shows through noise, so that more labels help."""
    rng = np.random.default_rng(seed)
    any_word = " ".join(TOPICS.values()).split()
    labels = rng.choice(list(TOPICS), size, p=shares)
    texts = [
        " ".join([*rng.choice(TOPICS[label].split(), 3), *rng.choice(any_word, 5), f"n{row}"])
        for row, label in enumerate(labels)
    ]
    return pd.DataFrame({"text": texts, "label": labels})


def plan(overrides=SMALL, plugins=(), **choices):
    choices.setdefault("dataset", toy_frame())
    study = Study.of(None, {"set": overrides, "baselines": False, **choices})
    return make_plan(Registry(plugins), study.grids)


def finish(simulation):
    while not simulation.ending:
        simulation.step()
    return simulation


def first_run(overrides=SMALL, seed=0, **choices):
    """The setup, the split and the seed that a `Simulation` takes."""
    planned = plan(overrides, **choices).arms[0]
    return planned.setup, planned.splitter.split(seed), seed


def simulate(overrides=SMALL, **choices):
    """Play the first run of a plan in this process."""
    return finish(Simulation(*first_run(overrides, **choices)))


def outcome(rounds):
    """What must be repeatable: everything but the seconds."""
    return [round_.model_dump(exclude={"seconds"}) for round_ in rounds]


def reachable_from(start):
    """Every object that references lead to, by its id, without going through modules or classes."""
    reached, waiting = {}, [start]
    while waiting:
        thing = waiting.pop()
        if id(thing) in reached or isinstance(thing, type | types.ModuleType):
            continue
        reached[id(thing)] = thing
        is_function = isinstance(thing, types.FunctionType)
        waiting += (thing.__closure__ or ()) if is_function else gc.get_referents(thing)
    return reached


def timeless(results):
    scores = results.scores().filter(regex="^(?!.*seconds$)")
    return scores.sort_values(["sampler", "augmenter", "seed", "round"], ignore_index=True)


def run(*arguments, status=0, **options):
    done = subprocess.run(
        [*COMMAND, *arguments], capture_output=True, text=True, timeout=300, **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def write(path, source):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(textwrap.dedent(source), encoding="utf-8")
    return str(path)


def sampler_file(path, body, name="mine", head=""):
    """A plugin file with one sampler, whose `select` has this body."""
    source = f"""
import numpy as np
import alharness
{textwrap.dedent(head)}

class Mine:
    "My sampler."

    def select(self, query):
{textwrap.indent(textwrap.dedent(body), " " * 8)}

@alharness.hookimpl
def alharness_samplers():
    return {{{name!r}: Mine}}
"""
    return write(path, source)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value


def naive_bayes():
    return make_pipeline(TfidfVectorizer(), MultinomialNB())


def heed_ctrl_c():
    """For a child process: one that descends from a background job would ignore the signal."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
