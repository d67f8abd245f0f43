import json
import os
import shutil
import subprocess
import sys
import tarfile
import threading
import time
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import torch

import alharness
from alharness_plugins.models.albert import Albert
from alharness_plugins.models.encoders.checkpoint import Checkpoint
from alharness_plugins.models.encoders.frozen import FrozenEncoder
from alharness_plugins.models.encoders.hugging_face import HuggingFace
from alharness_plugins.models.sentence import Sentence
from models.literal_transformers import token_vectors
from models.tiny import examples, fitted, write_encoder


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ALHARNESS_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def own_folder(tmp_path):
    return write_encoder(tmp_path / "encoder")


@pytest.fixture
def encoded(monkeypatch):
    """The texts that reach a Hugging Face model, which is replaced by a cheap one."""
    seen = []

    class Cheap:
        def shapes(self, texts):
            return [(2, len(text) % 5) for text in texts]

        def encode(self, texts, pooled):
            seen.extend(texts)
            time.sleep(0.001)  # Lets other threads run.
            return [np.full((100, 100), len(text) / 3) for text in texts]

    monkeypatch.setattr(HuggingFace, "load", lambda self: Cheap())
    return seen


@pytest.fixture
def server(tmp_path):
    """The address at which `tmp_path` is served."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


def encoder(name, preprocessor=None, max_tokens=12, pooled=False):
    return FrozenEncoder(str(name), preprocessor, max_tokens=max_tokens, pooled=pooled)


def python(script, **environment):
    command = [sys.executable, "-c", script]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_token_vectors_are_those_of_a_literal_bert(folder):
    texts = ["The<br />GOAL zzz", "", "the " * 99]
    ids = [[2, 4, 10, 1, 3], [2, 3], [2, *[4] * 10, 3]]
    for ours, tokens in zip(encoder(folder)(texts), ids, strict=True):
        assert ours.dtype == np.float16
        np.testing.assert_allclose(ours, token_vectors(Path(folder), tokens), atol=0.005)


def test_a_sentence_embedding_is_the_mean_token_vector_at_unit_length(folder):
    mean = token_vectors(Path(folder), [2, 4, 10, 3]).mean(axis=0)
    ours = Sentence(folder, max_tokens=12).embed(["the goal"])
    np.testing.assert_allclose(ours, [mean / np.linalg.norm(mean)], atol=0.001)


def test_a_text_is_cut_to_what_the_encoder_can_take(folder):
    assert len(encoder(folder, max_tokens=500)(["the " * 99])[0]) == 40


def test_a_value_does_not_depend_on_who_filled_the_store(folder, own_folder, tmp_path, monkeypatch):
    texts = ["goal", "bank", "the big new film today", *examples(40)[0]]
    together = encoder(folder)(texts)
    monkeypatch.setenv("ALHARNESS_CACHE", str(tmp_path / "another"))
    for text, states in zip(texts[::-1], together[::-1], strict=True):
        np.testing.assert_array_equal(encoder(own_folder)([text])[0], states)


def test_only_texts_that_are_asked_for_are_encoded_and_only_once(own_folder, encoded):
    first = encoder(own_folder)(["a", "bb", "a"])
    second = encoder(own_folder)(["ccc", "bb"])
    assert encoded == ["a", "bb", "ccc"]
    np.testing.assert_array_equal(first[1], second[1])


def test_workers_that_want_the_same_texts_encode_each_once(own_folder, encoded):
    texts = ["x" * length for length in range(40)]
    with ThreadPoolExecutor(3) as workers:
        results = list(workers.map(lambda _: encoder(own_folder)(texts), range(3)))
    assert sorted(encoded) == texts
    for result in results:
        assert [round(3 * float(states[0, 0])) for states in result] == list(range(40))


def test_the_key_follows_weights_and_settings_but_not_names(own_folder, tmp_path, encoded):
    encoder(own_folder)(["a"])
    encoder(shutil.copytree(own_folder, tmp_path / "copy"))(["a"])
    assert len(encoded) == 1
    encoder(own_folder, max_tokens=5)(["a"])
    encoder(own_folder, pooled=True)(["a"])
    encoder(write_encoder(Path(own_folder), seed=1))(["a"])
    Sentence(own_folder, max_tokens=12).embed(["a"])
    Sentence(own_folder, max_tokens=12, prompt="the ").embed(["a"])
    assert len(encoded) == 6


@pytest.mark.parametrize("damaged", ["cache.db", "*/*/*.val"])
def test_a_store_that_was_cut_short_mends_itself(own_folder, tmp_path, monkeypatch, damaged):
    class Large:  # Values of this size get files of their own.
        def shapes(self, texts):
            return [(1, 0)] * len(texts)

        def encode(self, texts, pooled):
            return [np.full((200, 100), len(text)) for text in texts]

    monkeypatch.setattr(HuggingFace, "load", lambda self: Large())
    first = encoder(own_folder)
    first(["a", "bb"])
    first._store.close()
    files = list((tmp_path / "cache" / "encodings").glob(damaged))
    assert files
    for file in files:
        os.truncate(file, file.stat().st_size // 3)
    assert [states[0, 0] for states in encoder(own_folder)(["a", "bb"])] == [1, 2]


def test_the_store_keeps_to_its_bound_and_answers_stay_right(own_folder, encoded, monkeypatch):
    monkeypatch.setenv("ALHARNESS_ENCODINGS_GB", "0.0005")
    results = encoder(own_folder)(["x" * length for length in range(100)])  # 2 MB.
    assert [round(3 * float(states[0, 0])) for states in results] == list(range(100))
    assert alharness.cache.store("encodings", size_limit=500_000).volume() < 600_000


@pytest.mark.parametrize("setting", ["lots", "0", "nan", "inf"])
def test_a_wrong_bound_is_refused(monkeypatch, setting):
    monkeypatch.setenv("ALHARNESS_ENCODINGS_GB", setting)
    with pytest.raises(alharness.UsageError, match="ALHARNESS_ENCODINGS_GB must be a number"):
        Sentence()


def test_planning_imports_no_pytorch_and_stored_texts_need_no_encoder(folder):
    encoder(folder, pooled=True)(["goal", "bank"])
    result = python(f"""
import sys
from alharness_plugins.models import FineTune, Sentence
model = Sentence({folder!r}, max_tokens=12)
for each in model, FineTune({folder!r}):
    each.weights_digest(), each.fetch()
print("torch" in sys.modules)
import torch
torch.set_num_threads({torch.get_num_threads()})
model.fit(["goal", "bank"], [0, 1], n_classes=2, rng=None)
print(model.predict_proba(["bank"]).argmax(), "transformers" in sys.modules)
""")
    assert result.stdout == "False\n1 False\n", result.stderr


def test_wrong_folders_are_named(own_folder, tmp_path):
    with pytest.raises(ValueError, match=r"folder '\./nowhere' does not exist"):
        Albert("./nowhere")
    with pytest.raises(ValueError, match="only for an encoder from TensorFlow Hub"):
        Albert(own_folder, preprocessor=own_folder)
    with pytest.raises(ValueError, match="revision is only for a model on huggingface"):
        Sentence(own_folder, revision="main")
    with pytest.raises(alharness.UsageError, match=r"has no model\.safetensors"):
        Albert(str(tmp_path)).fetch()
    Path(own_folder, "config.json").write_text(json.dumps({"model_type": "unheard-of"}))
    with pytest.raises(alharness.UsageError, match=r"^Cannot load the encoder .*unheard-of.*\.$"):
        Sentence(own_folder).embed(["goal"])


@pytest.mark.parametrize(
    ("module", "name", "extra"),
    [("torch", "org/name", "transformers"), ("tensorflow_hub", "http://127.0.0.1/model", "hub")],
)
def test_a_missing_extra_gives_the_install_command(monkeypatch, module, name, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(alharness.UsageError, match=rf"pip install '\.\[{extra}\]'"):
        Sentence(name)


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    """SavedModels with the interfaces of the Hub's ALBERT, its preprocessor and a text embedder."""
    import tensorflow as tf

    root = tmp_path_factory.mktemp("hub")
    table = np.random.default_rng(0).normal(size=(97, 16)).astype(np.float32)

    def preprocess(texts):
        ids = tf.cast(tf.strings.to_hash_bucket_fast(tf.strings.split(texts), 97), tf.int32)
        parts = {"word_ids": ids, "mask": tf.ones_like(ids), "type_ids": tf.zeros_like(ids)}
        return {f"input_{name}": x.to_tensor(shape=[None, 128]) for name, x in parts.items()}

    def encode(inputs):
        states = tf.gather(table, inputs["input_word_ids"])
        return {"sequence_output": states, "pooled_output": states[:, 0]}

    def embed(texts):
        return encode(preprocess(texts))["pooled_output"]

    strings, numbers = tf.TensorSpec([None], tf.string), tf.TensorSpec([None, None], tf.int32)
    tokens = dict.fromkeys(["input_word_ids", "input_mask", "input_type_ids"], numbers)
    for function, signature in [(preprocess, strings), (encode, tokens), (embed, strings)]:
        module = tf.Module()
        module.__call__ = tf.function(function, input_signature=[signature], autograph=False)
        tf.saved_model.save(module, str(root / function.__name__))
    return root


def test_albert_trains_on_a_hub_encoder_with_its_preprocessor(hub):
    name, preprocessor = str(hub / "encode"), str(hub / "preprocess")
    shapes = [states.shape for states in encoder(name, preprocessor)(["a b c", "", "a " * 50])]
    assert shapes == [(3, 16), (0, 16), (12, 16)]
    model = fitted(Albert(name, preprocessor, max_tokens=12, steps=60), *examples(36))
    texts, labels = examples(18, seed=1)
    assert (model.predict_proba(texts).argmax(axis=1) == labels).mean() > 0.8
    assert model.embed(texts).shape == (18, 8)


def test_a_hub_encoder_without_its_preprocessor_says_so(hub):
    with pytest.raises(alharness.UsageError, match="Set preprocessor="):
        encoder(hub / "encode")(["goal"])


def test_a_hub_address_is_downloaded_once(hub, server, tmp_path):
    with tarfile.open(tmp_path / "embed", "w:gz") as archive:
        archive.add(hub / "embed", ".")
    Sentence(f"{server}/embed").fetch()
    (tmp_path / "embed").unlink()
    goal, again, bank = Sentence(f"{server}/embed").embed(["goal", "goal post", "bank"])
    assert goal @ again == pytest.approx(1, abs=0.01)  # The embedder reads the first word.
    assert goal @ bank < 0.9


@pytest.mark.parametrize("name", ["missing", "page.html"])
def test_a_hub_address_without_a_model_gives_one_clear_line(server, tmp_path, name):
    (tmp_path / "page.html").write_text("<p>Not an archive</p>")
    with pytest.raises(alharness.UsageError, match=f"Cannot download a model from {server}/{name}"):
        Sentence(f"{server}/{name}").fetch()


@pytest.mark.pretrained
def test_the_real_albert_matches_sentencepiece_and_a_literal_forward_pass():
    from sentencepiece import SentencePieceProcessor

    name, text = Albert().encoder, "A TERRIBLE film, but Amélie's café isn't dull: 7/10!"
    plain = unicodedata.normalize("NFKD", text.lower()).encode("ascii", "ignore").decode()
    ids = SentencePieceProcessor(str(Checkpoint(name).folder() / "spiece.model")).encode(plain)

    (ours,) = encoder(name, max_tokens=128)([text])

    expected = token_vectors(Checkpoint(name).folder(), [2, *ids, 3])
    np.testing.assert_allclose(ours, expected, rtol=0.001, atol=0.001)


@pytest.mark.pretrained
def test_the_real_minilm_matches_a_literal_forward_pass_and_knows_related_words():
    model = Sentence()
    words = (Checkpoint(model.encoder).folder() / "vocab.txt").read_text("utf-8").split("\n")
    ids = [words.index(word) for word in ["[CLS]", "the", "cafe", "closed", ".", "[SEP]"]]
    mean = token_vectors(Checkpoint(model.encoder).folder(), ids).mean(axis=0)
    ours = model.embed(["The Café closed."])
    np.testing.assert_allclose(ours, [mean / np.linalg.norm(mean)], atol=0.001)

    fitted(model, ["The striker scored twice.", "Interest rates rose again."], np.arange(2), 2)
    unseen = ["Banks fear inflation.", "A late goal won the match."]
    assert model.predict_proba(unseen).argmax(axis=1).tolist() == [1, 0]
