"""`sentence` gives sentence-transformers' own vectors, whatever the encoder."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from tokenizers import Tokenizer

import alharness
from alharness_plugins.models import FineTune, Sentence
from alharness_plugins.models.encoders.checkpoint import Checkpoint
from models.tiny import WIDTH, examples, fitted, write_architecture, write_encoder

TEXTS = ["goal", "The big new film today", "bank zzz", "the week " * 6]


def assert_same_vectors(model, library, texts=TEXTS, **options):
    expected = library.encode(texts, normalize_embeddings=True, **options)
    np.testing.assert_allclose(model.embed(texts), expected, atol=0.0005)  # The store's float16.


@pytest.mark.parametrize(
    ("model_type", "settings"),
    [
        ("roberta", {"pad_token_id": 0}),
        ("distilbert", {"hidden_dim": WIDTH}),
        ("mpnet", {}),
        ("t5", {"d_ff": WIDTH, "num_decoder_layers": 1}),
        ("gpt2", {}),
    ],
)
def test_other_architectures_encode_and_can_be_tuned(tmp_path, model_type, settings):
    folder = write_architecture(tmp_path, model_type, **settings)
    library = SentenceTransformer(folder)
    library.tokenizer.pad_token = "[PAD]"
    assert_same_vectors(Sentence(folder), library)
    model = fitted(FineTune(folder, steps=2), *examples(9))
    assert np.isfinite(model.predict_proba(["the " * 999])).all()  # More than it has positions.


@pytest.mark.parametrize("pooling", ["cls", "max", "lasttoken", "mean"])
def test_an_encoder_keeps_its_own_pooling_layers_and_prompt(tmp_path, pooling):
    layers = [
        modules.Transformer(write_encoder(tmp_path / "bert")),
        modules.Pooling(WIDTH, pooling, include_prompt=pooling != "mean"),
        modules.Dense(WIDTH, 8),
    ]
    prompts = {"query": "new ", "Classification": "the report "}
    library = SentenceTransformer(modules=layers, prompts=prompts, default_prompt_name="query")
    library.save(folder := str(tmp_path / "whole"), create_model_card=False)
    assert_same_vectors(
        alharness.make("model", f"sentence:encoder={folder}"), library, prompt="the report "
    )
    assert_same_vectors(Sentence(folder, prompt=""), library, prompt="")


def test_a_saved_truncation_is_kept(tmp_path):
    library = SentenceTransformer(write_encoder(tmp_path / "bert"), truncate_dim=8)
    library.save(folder := str(tmp_path / "short"), create_model_card=False)
    assert_same_vectors(Sentence(folder), library)
    assert fitted(FineTune(folder, steps=2), *examples(9)).embed(TEXTS).shape == (4, 8)


def test_a_router_sends_texts_down_its_default_route(tmp_path):
    def routed(seed):
        query, document = (
            [modules.Transformer(write_encoder(tmp_path / name, seed)), modules.Pooling(WIDTH)]
            for name, seed in [("query", 9), ("document", seed)]
        )
        router = modules.Router.for_query_document(query, document)
        library = SentenceTransformer(modules=[router, modules.Dense(WIDTH, 8)], truncate_dim=6)
        library.save(str(tmp_path / "routed"), create_model_card=False)
        return library

    folder = str(tmp_path / "routed")
    for seed in (0, 1):  # Other weights on the route must not find the first ones' stored vectors.
        torch.manual_seed(0)
        library = routed(seed)
        assert_same_vectors(Sentence(folder), library)
    model = fitted(FineTune(folder, steps=2), *examples(9))
    assert np.isfinite(model.predict_proba(TEXTS)).all()


def test_e5_gets_the_prefix_that_its_files_leave_out(tmp_path):
    folder = write_encoder(tmp_path / "e5-small-v2")
    assert_same_vectors(Sentence(folder), SentenceTransformer(folder), prompt="query: ")


def test_a_static_encoder_suits_sentence_alone(tmp_path):
    tokenizer = Tokenizer.from_file(write_encoder(tmp_path / "bert") + "/tokenizer.json")
    library = SentenceTransformer(modules=[modules.StaticEmbedding(tokenizer, embedding_dim=8)])
    library.save(folder := str(tmp_path / "static"), create_model_card=False)
    assert_same_vectors(Sentence(folder), library, [*TEXTS, ""])
    with pytest.raises(alharness.UsageError, match="suits only `sentence`"):
        fitted(FineTune(folder), *examples(9))


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("config.json", {"model_type": "own", "auto_map": {"AutoConfig": "own.Own"}}),
        ("modules.json", [{"idx": 0, "name": "0", "path": "", "type": "own.Own"}]),
    ],
)
def test_a_checkpoint_s_own_code_is_never_run(tmp_path, file, content):
    folder = write_encoder(tmp_path / "encoder")
    Path(folder, "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    Path(folder, file).write_text(json.dumps(content))
    with pytest.raises(alharness.UsageError, match="code of its own, which alharness never runs"):
        Sentence(folder).embed(TEXTS)
    assert not (tmp_path / "ran").exists()


@pytest.mark.pretrained
@pytest.mark.parametrize(
    ("name", "prompt"),
    [
        ("sentence-transformers/all-MiniLM-L6-v2", None),
        ("sentence-transformers/all-mpnet-base-v2", None),
        ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", None),
        ("intfloat/e5-small-v2", "query: "),
    ],
)
def test_real_encoders(name, prompt):
    library = SentenceTransformer(str(Checkpoint(name).folder()))
    texts = ["Amélie's café isn't dull: 7/10!", "质量很好 😀", ""]
    assert_same_vectors(Sentence(name), library, texts, prompt=prompt)
