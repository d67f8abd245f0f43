"""One `compact` run of fine-tuning with `margin`, by `finetune` and by its peers, side by side.

It uses a GPU if there is one, and otherwise one thread of the CPU. The texts are Rotten Tomatoes'.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import torch
from sklearn.metrics import f1_score

import tuning_peers
from alharness_plugins.datasets.embedded import RottenTomatoes
from alharness_plugins.models import FineTune
from alharness_plugins.models.encoders.checkpoint import Checkpoint

WHO = ["finetune", "finetune-float32", "finetune-uncaptured", "small-text", "Trainer"]


def builder(who, encoder, texts):
    """From a number of labels to a model that is yet to be fitted."""
    folder = Checkpoint(encoder).folder()
    rate = 5e-5 * 768 / json.loads(Path(folder, "config.json").read_bytes())["hidden_size"]
    if who.startswith("finetune"):
        settings = {"bfloat16": "float32" not in who, "capture": "uncaptured" not in who}
        return lambda labels: FineTune(
            encoder, rate=rate, steps=tuning_peers.steps_for(labels), **settings
        )
    if who == "small-text":
        peer = tuning_peers.SmallText(str(folder), rate, texts)
    else:
        peer = tuning_peers.Trainer(str(folder), rate)
    return lambda labels: peer


def run(who, options):
    """The seconds spent on fitting and on all else, and each round's F1."""
    clock = time.perf_counter if torch.cuda.is_available() else time.process_time
    frame = RottenTomatoes().load().drop_duplicates("text")
    frame = frame.sample(options.test + options.pool, random_state=options.seed)
    texts, labels = frame.text.to_numpy(object), (frame.label == "positive").to_numpy(int)
    test, labelled, pool = np.split(
        np.arange(len(texts)), [options.test, options.test + options.start]
    )
    rng, scores, fitting, started = np.random.default_rng(options.seed), [], 0, clock()
    build = builder(who, options.encoder, texts.tolist())
    while True:
        model, before = build(len(labelled)), clock()
        model.fit(texts[labelled].tolist(), labels[labelled], n_classes=2, rng=rng)
        fitting += clock() - before
        predicted = model.predict_proba(texts[test].tolist()).argmax(axis=1)
        scores.append(f1_score(labels[test], predicted, average="macro"))
        if len(labelled) >= options.budget:
            return fitting, clock() - started - fitting, scores
        doubtful = model.predict_proba(texts[pool].tolist()).max(axis=1).argsort()[: options.batch]
        labelled, pool = np.append(labelled, pool[doubtful]), np.delete(pool, doubtful)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--who", nargs="+", choices=WHO, default=["finetune", "small-text"])
    parser.add_argument("--encoder", default=FineTune.encoder)
    sizes = {"pool": 3000, "test": 2000, "start": 100, "batch": 100, "budget": 500, "seed": 0}
    for name, default in sizes.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args(arguments)
    torch.set_num_threads(1)
    FineTune(options.encoder, steps=2).fit(  # Imports, and the start of a GPU, are not timed.
        ["good", "bad"], np.arange(2), n_classes=2, rng=np.random.default_rng(0)
    )
    for who in options.who:
        fitting, rest, scores = run(who, options)
        print(
            f"{who}: {fitting + rest:.1f} s, of which {fitting:.1f} s fitting; F1",
            *(f"{score:.3f}" for score in scores),
            flush=True,
        )


if __name__ == "__main__":
    main()
