"""Holds each built-in to its declared version: what it picks and scores must stay as stored.

After raising a version, store its new run with: python tests/golden/test_golden.py
"""

import json
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parents[1]))
    import conftest  # noqa: F401  It sets a worker's environment, before NumPy is imported.

import numpy as np
import pytest

from alharness.leaderboard.verifying.replay import Script, replay
from alharness.loop.learner import LOOP_VERSION
from alharness.loop.simulation import Simulation
from alharness.records import Round
from alharness.registry.discovery import Registry
from models import tiny
from support import SMALL, finish, first_run, toy_frame, write

FILE = Path(__file__).with_name("runs.json")
BUILT_INS = [
    f"{kind} {name}"
    for kind in ("sampler", "augmenter", "model", "policy", "labeller")
    for name, [offer, *_] in Registry().offers(kind).items()
    if offer.origin.distribution == "alharness"
    and (kind != "labeller" or name in ("noisy", "column"))  # The others decide nothing here.
]
RARE = {"skew": 3, "test_positives": 15, "batch": 6, "budget": 3}
OWN_CODE = """
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    pipeline = make_pipeline(TfidfVectorizer(), MultinomialNB())

    def vary(text):
        return text[3:]
"""


def sureness(truth, probabilities):
    """It moves with any change to a model, where F1 on so few texts would not."""
    return probabilities[np.arange(len(truth)), truth].mean()


def language_model(folder):
    """The tiny encoder, with a seeded head that fills gaps."""
    import transformers

    tiny.write_encoder(folder)
    transformers.set_seed(0)
    transformers.BertForMaskedLM.from_pretrained(folder).save_pretrained(folder)
    marks = {"pad_token": "[PAD]", "unk_token": "[UNK]", "mask_token": "[UNK]"}
    file = str(folder / "tokenizer.json")
    transformers.PreTrainedTokenizerFast(tokenizer_file=file, **marks).save_pretrained(folder)
    return folder


def choices_for(kind, name, folder):
    own, small = write(folder / "own.py", OWN_CODE), "max_tokens=12,steps=8"
    tuned = ["albert", "finetune", "setfit"]
    parameters = {
        "function": lambda: f"call={own}:vary",
        "sklearn": lambda: f"pipeline={own}:pipeline",
        "column": lambda: "name=worker_*",
        "switch": lambda: "to=entropy,at=18",
        "masked-lm": lambda: f"encoder={language_model(folder)}",
        "mda-bilstm": lambda: "width=16,hidden=16",
        "sentence": lambda: f"encoder={tiny.write_encoder(folder)}",
        **dict.fromkeys(["cnn", "colstm"], lambda: small),
        **dict.fromkeys(tuned, lambda: f"encoder={tiny.write_encoder(folder)},{small}"),
    }
    choices = {kind: f"{name}:{parameters[name]()}" if name in parameters else name}
    if "encoder" in choices[kind]:  # Which knows only these words.
        texts, labels = tiny.examples(200)
        return choices | {"dataset": toy_frame(200).assign(text=texts, label=labels)}
    if name == "column":
        return choices | {"dataset": toy_frame().eval("worker_a = label").assign(worker_b="film")}
    if name == "disputed":  # Which also holds the weighing of an assistant's labels in place.
        return choices | {"assistant": "noisy:rate=0.1"}
    if kind == "policy" and name not in ("batch", "switch"):
        toy_frame(90, seed=5).to_csv(folder / "written.csv", index=False)
        rare = {"protocol": "skewed", "overrides": RARE, "generated": folder / "written.csv"}
        return choices | rare
    return choices


def simulation_of(built_in, folder):
    """With the versions of all that takes part in it."""
    setup, split, seed = first_run(**{"overrides": SMALL} | choices_for(*built_in.split(), folder))
    setup = replace(setup, scoring=replace(setup.scoring, offered={"sureness": sureness}))
    versions = {c.component.name: c.component.declared_version for c in setup.plugins.values()}
    return Simulation(setup, split, seed), versions | {"loop": LOOP_VERSION}


def stored():
    return json.loads(FILE.read_text()) if FILE.exists() else {}


@pytest.mark.parametrize("built_in", BUILT_INS)
def test_a_built_in_picks_and_scores_as_its_version_did(built_in, tmp_path):
    tiny.skip_if_not_installable(built_in.split()[1])
    simulation, versions = simulation_of(built_in, tmp_path)
    assert None not in versions.values(), "It declares no version."
    golden = stored().get(built_in, {})
    assert golden.get("versions") == versions, "Run: python tests/golden/test_golden.py"

    rounds = tuple(Round(**each, seconds={}) for each in golden["rounds"])
    replayed = list(replay(simulation, Script(rounds, frozenset(range(len(rounds))))))
    advice = "Its behaviour has changed: raise its version."
    # Another processor may flip a tie, and a network magnifies its rounding.
    assert np.mean([each.overlap for each in replayed[1:]]) > 0.85, advice
    gap = 2e-3 if simulation.model_says("device") else 1e-4
    for each in replayed:
        [here], [then] = each.here.evaluations, each.recorded.evaluations
        assert here.scores["sureness"] == pytest.approx(then.scores["sureness"], abs=gap), advice
        assert each.here.train_size == each.recorded.train_size, advice


def store_new_versions():
    old, new = stored(), {}
    for built_in in BUILT_INS:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["ALHARNESS_CACHE"] = folder
            Path(folder, "files").mkdir()
            simulation, versions = simulation_of(built_in, Path(folder, "files"))
            new[built_in] = old.get(built_in, {})
            if new[built_in].get("versions") != versions:
                rounds = finish(simulation).rounds
                plain = [r.model_dump(exclude={"seconds"}, exclude_defaults=True) for r in rounds]
                new[built_in] = {"versions": versions, "rounds": plain}
    lines = (f"{json.dumps(name)}: {json.dumps(run)}" for name, run in new.items())
    FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    store_new_versions()
