"""Each model's own part of an export: `model.py`, and what it reads."""

import copy
import runpy

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from tokenizers import Tokenizer

import alharness
from alharness_plugins.models.finetune import FineTune
from alharness_plugins.models.logreg import LogReg
from alharness_plugins.models.sentence import Sentence
from alharness_plugins.models.setfit import SetFit
from alharness_plugins.models.standalone import tfidf
from exported import ODD_TEXTS
from models.tiny import examples, fitted, write_architecture, write_encoder

ASKED = [*map(str.strip, ODD_TEXTS), *examples(9, seed=1)[0]]


def assert_exports(model, folder, within=1e-3):
    folder.mkdir()
    model.export(folder)
    exported = runpy.run_path(str(folder / "model.py"))["predict_proba"]
    assert exported(ASKED) == pytest.approx(model.predict_proba(ASKED), abs=within)
    assert exported([""]) == pytest.approx(model.predict_proba([""]), abs=within)


@given(st.lists(st.text() | st.sampled_from(["<BR/>", "_", "#️⃣", "İ", "น้ำ", "e\u0301", "\ud83d"])))
def test_an_export_finds_the_same_words(parts):
    assert tfidf.words("".join(parts)) == alharness.text.words("".join(parts))


@pytest.mark.parametrize("classes", [(1,), (0, 2), (0, 1, 2)])
def test_logreg_with_any_classes_present(tmp_path, classes):
    model = LogReg()
    model.prepare([*examples(30)[0], *ASKED[3:6]])
    assert_exports(fitted(model, *examples(12, classes)), tmp_path / "out", within=1e-6)


def test_logreg_on_texts_without_words(tmp_path):
    assert_exports(fitted(LogReg(), ["?", "!"], [0, 1]), tmp_path / "out")


def test_a_copy_of_a_fitted_logreg_still_knows_its_pool():
    model = LogReg()
    model.prepare(examples(60)[0])
    twin = copy.deepcopy(fitted(model, *examples(6)))
    first, second = (fitted(each, *examples(12)).predict_proba(ASKED) for each in (model, twin))
    assert first == pytest.approx(second, abs=1e-4)


@pytest.mark.parametrize("kind", [Sentence, FineTune, SetFit])
@pytest.mark.parametrize("classes", [(0, 2), (0, 1, 2)])
def test_an_encoder_keeps_its_prompt_and_length(tmp_path, kind, classes):
    tuning = {} if kind is Sentence else {"steps": 3, "rate": 0.01, "bfloat16": False}
    model = kind(write_encoder(tmp_path / "tiny"), max_tokens=7, prompt="report ", **tuning)
    assert_exports(fitted(model, *examples(12, classes)), tmp_path / "out")


def test_an_encoder_that_makes_no_token_of_an_empty_text(tmp_path):
    folder = write_architecture(tmp_path / "tiny", "gpt2")
    tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
    tokenizer.post_processor = None
    tokenizer.save(f"{folder}/tokenizer.json")
    assert_exports(fitted(Sentence(folder), *examples(12)), tmp_path / "out")


def test_a_static_encoder(tmp_path):
    tokenizer = Tokenizer.from_file(f"{write_encoder(tmp_path / 'tiny')}/tokenizer.json")
    static = SentenceTransformer(modules=[modules.StaticEmbedding(tokenizer, embedding_dim=8)])
    static.save(str(tmp_path / "static"), create_model_card=False)
    assert_exports(fitted(Sentence(str(tmp_path / "static")), *examples(12)), tmp_path / "out")
