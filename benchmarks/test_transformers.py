"""Encoding against sentence-transformers, and the memory of many fits. See also tuning.py."""

import time

import numpy as np
import psutil
import pytest

import alharness
from alharness_plugins.datasets.embedded import Imdb, RottenTomatoes
from alharness_plugins.models.encoders.checkpoint import Checkpoint
from models.tiny import examples, write_encoder


@pytest.fixture(autouse=True)
def _empty_store(tmp_path, monkeypatch):
    monkeypatch.setenv("ALHARNESS_CACHE", str(tmp_path / "cache"))


@pytest.mark.benchmark(timer=time.process_time)
@pytest.mark.parametrize("who", ["sentence", "sentence-transformers"])
@pytest.mark.parametrize(("dataset", "size"), [(RottenTomatoes, 1000), (Imdb, 100)])
def test_first_pass(benchmark, smoke, dataset, size, who):
    from sentence_transformers import SentenceTransformer

    texts = dataset().load().text.sample(4 if smoke else size, random_state=0).tolist()
    texts = [text.replace("<br />", " ") for text in texts]
    model = alharness.make("model", "sentence")
    folder = str(Checkpoint(model.encoder).folder())
    encode = model.embed if who == "sentence" else SentenceTransformer(folder).encode
    encode([f"This loads the weights for {dataset.__name__}."])
    benchmark.group = f"MiniLM on {size:,} new texts of {dataset.__name__}, CPU time"
    benchmark.extra_info["who"] = who
    benchmark.pedantic(encode, [texts])


@pytest.mark.benchmark(timer=time.process_time)
@pytest.mark.parametrize("name", ["finetune", "setfit"])
def test_memory_over_50_fits(benchmark, smoke, name):
    """Each fit is a new object's, on new texts, and its weights take 90 MB."""
    rng, sizes = np.random.default_rng(0), []

    def fit():
        model, (texts, labels) = alharness.make("model", f"{name}:steps=1"), examples(6, seed=rng)
        model.fit(texts, labels, n_classes=3, rng=rng)
        model.predict_proba(texts)
        sizes.append(psutil.Process().memory_info().rss / 1e6)

    benchmark.group = "a fit of one step, 50 times over, CPU time"
    benchmark.pedantic(fit, rounds=1 if smoke else 50)
    early, late = max(sizes[:10]), max(sizes[-10:])
    benchmark.extra_info.update({"who": name, "MB in the first ten": early, "in the last": late})


def test_the_comparison_with_peers_runs(tmp_path, monkeypatch, capsys):
    import tuning
    import tuning_peers

    monkeypatch.setattr(tuning_peers, "MAX_TOKENS", 12)
    monkeypatch.setattr(tuning_peers, "epochs_for", lambda labels: 1)
    sizes = ["--pool=40", "--test=20", "--start=10", "--batch=10", "--budget=20"]
    tuning.main([*sizes, "--encoder", write_encoder(tmp_path / "encoder"), "--who", *tuning.WHO])
    assert capsys.readouterr().out.count("F1") == len(tuning.WHO)
