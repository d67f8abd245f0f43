"""What `finetune` and `setfit` do beyond the contract of every model."""

import copy
import gc
import weakref
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pandas as pd
import pytest
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from torch.utils._python_dispatch import TorchDispatchMode
from transformers import get_linear_schedule_with_warmup

import alharness
from alharness_plugins.models import FineTune, Sentence, SetFit
from alharness_plugins.models.encoders import hardware
from alharness_plugins.models.encoders.transformer import Transformer
from alharness_plugins.models.tuning import capture, training
from alharness_plugins.models.tuning.batches import by_length, draw, partners
from alharness_plugins.models.tuning.losses import Head, PairLoss
from models.tiny import WIDTH, examples, fitted, write_architecture, write_encoder
from support import outcome, sampler_file, simulate

TEXTS, LABELS = examples(24)
BOTH = pytest.mark.parametrize("model", [FineTune, SetFit])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def batches(monkeypatch):
    """The texts of each step of each fit, which is not carried out."""
    seen = []

    def train(encoder, loss, texts, labels, batches, **_):
        seen.append(np.array(texts)[batches])

    monkeypatch.setattr(training, "train", train)
    return seen


@pytest.mark.parametrize(
    ("model", "settings", "labels", "steps"),
    [
        (FineTune, {}, 8, 60),
        (FineTune, {}, 512, 160),
        (SetFit, {}, 8, 60),
        (SetFit, {}, 512, 320),
        (FineTune, {"epochs": 2}, 16, 2),
        (SetFit, {"steps": 7}, 512, 7),
    ],
)
def test_training_length_follows_the_labels_bought(folder, batches, model, settings, labels, steps):
    fitted(model(folder, **settings), TEXTS, LABELS, weights=np.full(24, labels / 24))
    assert batches[0].shape == (steps, 16)


@BOTH
def test_texts_are_drawn_by_weight_and_classes_equally(folder, batches, model):
    texts, labels, weights = ["goal", "match", "bank", "film"], [0, 0, 1, 1], [6, 2, 2, 0]
    for balanced, shares in [(False, [0.6, 0.2, 0.2, 0]), (True, [0.375, 0.125, 0.5, 0])]:
        fitted(model(folder, balanced=balanced), texts, labels, weights=np.array(weights))
        assert [np.mean(batches[-1] == text) for text in texts] == pytest.approx(shares, abs=0.03)


def test_each_pass_holds_each_text_once_and_dealing_by_length_keeps_them():
    rng = np.random.default_rng(0)
    drawn = draw(np.ones(24), 72, rng)
    assert (np.sort(drawn.reshape(3, 24)) == np.arange(24)).all()
    dealt = by_length(drawn.reshape(9, 8), ["x" * length for length in range(24)], rng)
    assert sorted(dealt.ravel()) == sorted(drawn)
    assert dealt.max(axis=1).sum() < drawn.reshape(9, 8).max(axis=1).sum()
    assert (LABELS[partners(drawn, LABELS, np.ones(24), rng)] == LABELS[drawn]).all()


def test_the_pair_loss_is_the_mean_of_setfit_s_over_its_random_partners():
    rows = torch.nn.functional.normalize(torch.tensor(np.random.default_rng(0).normal(size=(7, 4))))
    labels = [0, 0, 0, 1, 1, 2, 2]
    errors = []
    for i, row in enumerate(rows):
        own = [(row @ rows[j] - 1) ** 2 for j in range(7) if labels[j] == labels[i] and j != i]
        others = [(row @ rows[j]) ** 2 for j in range(7) if labels[j] != labels[i]]
        errors += [np.mean(own), np.mean(others)]
    assert PairLoss()(rows, torch.tensor(labels)).item() == pytest.approx(np.mean(errors))


def test_training_equals_a_plain_loop_over_the_whole_network(tmp_path):
    still = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
    pretrained = FineTune(write_architecture(tmp_path, "bert", **still))._source.load()
    texts = [" ".join(text.split()[: 2 + row % 5]) for row, text in enumerate(TEXTS)]
    rows = np.random.default_rng(0).integers(6, size=(10, 4))
    head = Head(np.array(pretrained.encode(texts, pooled=True)), LABELS, np.ones(24))
    ours, plain, plain_head = (
        pretrained.copy("float32"),
        pretrained.copy("float32"),
        copy.deepcopy(head),
    )

    training.train(
        ours, head, texts, LABELS, rows, rate=0.01, capture=False, rng=np.random.default_rng(0)
    )

    named = [*plain.network.named_parameters(), *plain_head.named_parameters()]
    decays = [
        name.startswith("0.") and x.ndim == 2 and "embeddings" not in name for name, x in named
    ]
    groups = [
        {"params": x, "weight_decay": 0.01 * d} for (_, x), d in zip(named, decays, strict=True)
    ]
    optimiser = torch.optim.AdamW(groups, 0.01)
    schedule = get_linear_schedule_with_warmup(optimiser, 0, 10)
    for batch in rows:
        inputs = plain.network[0].preprocess([texts[row] for row in batch])
        plain_head(plain.embeddings(inputs), torch.tensor(LABELS[batch])).backward()
        torch.nn.utils.clip_grad_norm_([x for _, x in named], 1)
        optimiser.step(), schedule.step(), optimiser.zero_grad()
    before, after, expected = (
        each.encode(texts, pooled=True) for each in (pretrained, ours, plain)
    )
    np.testing.assert_allclose(after, expected, atol=0.001)
    assert np.abs(np.subtract(after, before)).max() > 0.05


@pytest.mark.parametrize(
    ("model_type", "settings"), [("bert", {}), ("t5", {"d_ff": WIDTH, "num_decoder_layers": 1})]
)
def test_the_vectors_of_the_words_trained_on_change_and_no_others(tmp_path, model_type, settings):
    model = FineTune(write_architecture(tmp_path, model_type, **settings), steps=2)
    fitted(model, ["goal", "bank"], np.arange(2))
    pretrained, tuned = (each.network[0] for each in (model._source.load(), model._tuned))
    before, after = (each.model.get_input_embeddings().weight for each in (pretrained, tuned))
    changed = (before != after).any(dim=1).nonzero().ravel().tolist()
    assert tuned.tokenizer.convert_ids_to_tokens(changed) == ["[CLS]", "[SEP]", "goal", "bank"]


@BOTH
def test_embeddings_are_pretrained_before_a_fit_and_tuned_after(folder, model):
    pretrained, tuned = Sentence(folder).embed(TEXTS), model(folder, steps=10, rate=0.01)
    np.testing.assert_array_equal(tuned.embed(TEXTS), pretrained)

    def contrast(rows):
        same = LABELS[:, None] == LABELS
        return (rows @ rows.T)[same].mean() - (rows @ rows.T)[~same].mean()

    assert contrast(fitted(tuned, TEXTS, LABELS).embed(TEXTS)) > contrast(pretrained) + 0.05


@BOTH
@pytest.mark.parametrize("precision", ["bfloat16", "float32"])
def test_a_fit_says_where_it_trained(folder, monkeypatch, model, precision):
    monkeypatch.setattr(hardware, "has_bfloat16", lambda: True)
    tuned = fitted(model(folder, steps=2, bfloat16=precision == "bfloat16"), TEXTS, LABELS)
    assert (tuned.device, tuned.precision, tuned.hardware) == ("cpu", precision, None)
    assert (tuned.predict_proba(TEXTS).argmax(axis=1) == LABELS).mean() > 0.8
    assert "PyTorch" in tuned.missing_gpu()


@BOTH
def test_a_fit_reads_no_file_and_frees_the_last_one_s_weights(tmp_path, model):
    tuned = fitted(model(write_encoder(tmp_path), steps=1), TEXTS, LABELS)
    (tmp_path / "config.json").unlink()
    last = [weakref.ref(weight) for weight in tuned._tuned.network.parameters()]
    gc.disable()  # The collector knows nothing of a tensor's size, and may come far too late.
    try:
        fitted(tuned, TEXTS, LABELS)
        assert not any(weight() is not None for weight in last)
    finally:
        gc.enable()


@pytest.mark.parametrize("model", [FineTune, SetFit, Sentence])
def test_a_lack_of_memory_is_one_clear_line(folder, monkeypatch, model):
    monkeypatch.setattr(Transformer, "embeddings", lambda *_: torch.empty(2**60, dtype=torch.int8))
    with pytest.raises(MemoryError, match=r"^There is too little memory left for .*\.$"):
        fitted(model(folder), ["never stored", "nor this"], np.arange(2))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"steps": 0}, "steps must be"),
        ({"steps": 1, "epochs": 1}, "not both"),
        ({"rate": 5}, "rate must be"),
        ({"batch_size": 5}, "batch_size must be"),
        ({"max_tokens": 2}, "max_tokens must be"),
        ({"encoder": "http://127.0.0.1/model"}, "cannot be fine-tuned"),
    ],
)
def test_wrong_parameters_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        SetFit(**settings)


class Crossings(TorchDispatchMode):
    """Notes the operations that would move a value between a GPU and Python."""

    NAMES = ("_local_scalar_dense", "lift_fresh", "nonzero", "is_nonzero", "equal", "item")

    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.seen += [name for name in self.NAMES if name == operation.__name__.split(".")[0]]
        return operation(*args, **kwargs or {})


def crossings_in_a_step(encoder, monkeypatch):
    inputs = encoder.tokens.padded(encoder.tokens(["goal", "the bank"]), 8, encoder.device)
    labels = torch.arange(2)
    head = Head(np.eye(2, WIDTH, dtype=np.float32), np.arange(2), np.ones(2))
    monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: True)
    with Crossings() as crossings:
        encoder.network.train()
        embeddings = encoder.embeddings(inputs)
        (head(embeddings, labels) + PairLoss()(embeddings, labels)).backward()
    return crossings.seen


@pytest.mark.parametrize("model_type", capture.CAPTURABLE)
def test_a_network_that_is_captured_never_waits_for_a_value(tmp_path, monkeypatch, model_type):
    folder = write_architecture(tmp_path, model_type, pad_token_id=0, hidden_dim=WIDTH)
    encoder = FineTune(folder)._source.load().copy("bfloat16")
    assert capture.can_capture(encoder)
    assert crossings_in_a_step(encoder, monkeypatch) == []


@pytest.mark.parametrize("pooling", ["cls", "max", "mean", "weightedmean", "lasttoken"])
@pytest.mark.parametrize(("prompt", "included"), [("the ", True), ("", False), ("the ", False)])
def test_a_pooling_is_captured_unless_it_waits_for_a_value(
    folder, tmp_path, monkeypatch, pooling, prompt, included
):
    layers = [modules.Transformer(folder), modules.Pooling(WIDTH, pooling, include_prompt=included)]
    SentenceTransformer(modules=layers).save(str(tmp_path), create_model_card=False)
    encoder = FineTune(str(tmp_path), prompt=prompt)._source.load().copy("bfloat16")
    waits = bool(crossings_in_a_step(encoder, monkeypatch))
    assert waits == (bool(prompt) and not included)
    assert capture.can_capture(encoder) == (not waits)


def test_a_captured_step_takes_each_batch_once(monkeypatch):
    """With a stand-in for CUDA, whose graph repeats a call on the very tensors that it recorded."""
    cuda, taken, recording = MagicMock(), [], []

    @contextmanager
    def record(graph, *_):
        recording.append(graph)
        yield
        recording.clear()

    def step(inputs, labels):
        if recording:
            recording[0].replay = lambda: step(inputs, labels)
        else:
            taken.append((inputs["input_ids"].tolist(), labels.item()))

    cuda.graph, cuda.CUDAGraph = record, SimpleNamespace
    monkeypatch.setattr(capture, "torch", SimpleNamespace(cuda=cuda, is_tensor=torch.is_tensor))
    monkeypatch.setattr(capture, "_side_stream", MagicMock())
    given = [([number] * length, number) for number, length in enumerate([2, 3, 2, 2, 3, 4, 3])]
    captured = capture.CapturedStep(step)
    for ids, label in given:
        captured({"input_ids": torch.tensor(ids), "modality": "text"}, torch.tensor(label))
    assert taken == given
    assert len(captured._graphs) == 2


def test_one_worker_trains_both_frameworks_and_resumes_after_a_kill(here, folder):
    texts, labels = examples(150)
    frame = pd.DataFrame({"text": texts, "label": np.where(np.arange(150) % 7, labels, 0)})
    frame.to_csv("topics.csv", index=False)
    body = """
        if query.round == 1:
            time.sleep(0.6)  # Long enough for a checkpoint.
        mark = pathlib.Path("killed")
        if query.round == 2 and "FineTune" in repr(query.model) and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return query.pool.probabilities.max(axis=1).argsort()[: query.n]
    """
    plugin = sampler_file("fatal.py", body, head="import os, pathlib, signal, time")
    tuned = [f"{name}:encoder={folder},steps=4" for name in ("finetune", "setfit")]
    sizes = {"start": 12, "batch": 6, "budget": 24, "seeds": 1}
    choices = {"dataset": "topics.csv", "sampler": "mine"}

    results = alharness.bench(
        model=[*tuned, "cnn:steps=2"], plugin=plugin, set=sizes, jobs=1, baselines=False, **choices
    )

    assert Path("killed").exists()
    records = {r.run.arm.model.name: r for r in results.records}
    assert records.keys() == {"finetune", "setfit", "cnn"}
    for model in tuned:
        unbroken = simulate(sizes, plugins=[plugin], model=model, **choices)
        assert outcome(records[model.partition(":")[0]].rounds) == outcome(unbroken.rounds)
