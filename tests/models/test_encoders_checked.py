"""An encoder is checked before any run: it is whole, and it can read the texts."""

import json
import os
import string
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import transformers
from safetensors.numpy import load_file, save_file
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from tokenizers import ByteLevelBPETokenizer, Tokenizer

import alharness
from alharness import UsageError
from alharness_plugins.augmenters.masked_lm import MaskedLm
from alharness_plugins.models import Albert, FineTune, Sentence, SetFit
from alharness_plugins.models.encoders.hugging_face import MULTILINGUAL
from alharness_plugins.models.encoders.vocabulary import EncoderVocabulary
from support import SMALL, toy_frame

EVERY_PLUGIN = pytest.mark.parametrize("plugin", [Sentence, FineTune, SetFit, Albert, MaskedLm])
ENGLISH = "my parcel is late"
FOREIGN = {
    "thai": "พัสดุของฉันมาช้า",
    "russian": "моя посылка опаздывает",
    "arabic": "الطرد الخاص بي متأخر",
    "greek": "το δέμα μου άργησε",
    "chinese": "我的包裹晚了",
}


def write_bert(folder, words):
    """Like an English BERT, it has the letters of some other alphabets, but none of their words."""
    alphabets = FOREIGN["russian"] + FOREIGN["arabic"] + FOREIGN["greek"] + "اεα"
    letters = sorted(set(string.ascii_lowercase + alphabets) - {" "})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *letters]
    tokens += [f"##{letter}" for letter in letters]
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = transformers.BertConfig(vocab_size=len(tokens), num_hidden_layers=1, **sizes)
    transformers.set_seed(0)
    transformers.BertForMaskedLM(config).save_pretrained(folder)
    numbers = {token: number for number, token in enumerate(tokens)}
    transformers.BertTokenizer(vocab=numbers).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def folder(tmp_path):
    return write_bert(tmp_path / "encoder", ENGLISH.split())


def change_weights(folder, change):
    path = Path(folder, "model.safetensors")
    save_file(change(load_file(path)), path)


def no_tokenizer(folder):
    for path in Path(folder).glob("tokenizer*"):
        path.unlink()


def larger_tokenizer(folder):
    weights = {path: path.read_bytes() for path in Path(folder).glob("[cm]o*")}
    write_bert(folder, [*ENGLISH.split(), "more", "words"])
    for path, content in weights.items():
        path.write_bytes(content)


def compiled_names(folder):
    change_weights(folder, lambda old: {f"_orig_mod.{name}": x for name, x in old.items()})


def change_config(folder, **settings):
    config = Path(folder, "config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | settings))


def a_layer_short(folder):
    change_config(folder, num_hidden_layers=2)


def too_narrow(folder):
    change_config(folder, intermediate_size=16)


def cloned_without_lfs(folder):
    Path(folder, "model.safetensors").write_text("version https://git-lfs.github.com/spec/v1\n")


def diverged(folder):
    name = "bert.encoder.layer.0.output.dense.bias"
    change_weights(folder, lambda old: old | {name: np.full(8, np.nan, np.float32)})


def cut_short(folder):
    os.truncate(Path(folder, "model.safetensors"), 9000)


@EVERY_PLUGIN
@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (no_tokenizer, "tokenizer is missing"),
        (larger_tokenizer, "tokenizer is .*another model's"),
        (compiled_names, r"lack \d+ of the network's weights.*without '_orig_mod\."),
        (a_layer_short, r"lack 16 of the network's weights, such as .*layer\.1"),
        (diverged, "dense.bias holds values that are not finite"),
        (too_narrow, "another size than its config.json says"),
        (cloned_without_lfs, "git lfs pull"),
        (cut_short, "header|incomplete"),
    ],
)
def test_an_incomplete_encoder_is_refused_even_if_it_passed_before(folder, plugin, damage, reason):
    plugin(folder).check_texts([ENGLISH])
    damage(folder)
    with pytest.raises(UsageError, match=f"^Cannot load the encoder .*({reason})"):
        plugin(folder, check_language=False).check_texts([ENGLISH])


def test_an_incomplete_encoder_is_refused_where_nothing_checks_it_first(folder):
    compiled_names(folder)
    with pytest.raises(UsageError, match="of the network's weights"):
        Sentence(folder).embed([ENGLISH])
    with pytest.raises(UsageError, match="of the network's weights"):
        MaskedLm(folder).augment([ENGLISH], [0], np.random.default_rng(0))


@pytest.mark.parametrize("lost", ["modules.json", "1_Pooling/config.json"])
def test_an_encoder_that_lost_its_pooling_is_refused(folder, tmp_path, lost):
    layers = [modules.Transformer(folder), modules.Pooling(8, "cls")]
    SentenceTransformer(modules=layers).save(str(tmp_path / "whole"), create_model_card=False)
    (tmp_path / "whole" / lost).unlink()
    with pytest.raises(UsageError, match=f"it lacks {lost}"):
        Sentence(str(tmp_path / "whole")).check_texts([ENGLISH])


def test_a_prompt_that_leaves_no_room_for_the_text_is_refused(folder):
    Sentence(folder, prompt="my parcel ", max_tokens=5).check_texts([ENGLISH])
    with pytest.raises(UsageError, match="prompt fills all 4 tokens"):
        Sentence(folder, prompt="my parcel ", max_tokens=4).check_texts([ENGLISH])


@EVERY_PLUGIN
@pytest.mark.parametrize(
    ("language", "reason"),
    [
        ("thai", "unknown"),
        ("chinese", "unknown"),
        ("russian", "single letters"),
        ("arabic", "single letters"),
        ("greek", "single letters"),
    ],
)
def test_texts_that_it_cannot_read_are_refused_unless_told(folder, plugin, language, reason):
    texts = [FOREIGN[language]] * 9 + [ENGLISH]
    advice = "encoder=.*(multilingual|xlm).*check_language=false"
    with pytest.raises(UsageError, match=f"cannot read these texts.*{reason}.*{advice}"):
        plugin(folder).check_texts(texts)
    plugin(folder, check_language=False).check_texts(texts)


def test_an_encoder_that_has_the_words_or_the_ideographs_reads_them(tmp_path):
    folder = write_bert(tmp_path, ["посылка", "опаздывает", *FOREIGN["chinese"]])
    Sentence(folder).check_texts([FOREIGN["russian"]])
    Sentence(folder).check_texts([FOREIGN["chinese"]])
    with pytest.raises(UsageError, match="cannot read"):
        Sentence(folder).check_texts([FOREIGN["greek"]])


def test_a_few_odd_texts_pass_and_the_sample_spans_them_all(folder):
    odd = ["", "12 345", "\ud800", "late 😀 http://t.co/xQ9z", FOREIGN["thai"]]
    Sentence(folder).check_texts([ENGLISH] * 20 + odd)
    Sentence(folder).check_texts(odd[:2])
    with pytest.raises(UsageError, match="cannot read"):
        Sentence(folder).check_texts([ENGLISH] * 1000 + [FOREIGN["thai"]] * 2000)


def test_a_tokenizer_of_bytes_has_no_unknown_token_and_still_cannot_read_everything():
    trained = ByteLevelBPETokenizer()
    trained.train_from_iterator([ENGLISH] * 2, show_progress=False)
    vocabulary = EncoderVocabulary.of(Tokenizer.from_str(trained.to_str()))
    assert vocabulary.shares([ENGLISH]) == (0, 0)
    assert vocabulary.shares(list(FOREIGN.values())) == (0, 1)


def test_a_static_encoder_is_checked_too(folder, tmp_path):
    table = modules.StaticEmbedding(
        Tokenizer.from_file(f"{folder}/tokenizer.json"), embedding_dim=8
    )
    SentenceTransformer(modules=[table]).save(static := str(tmp_path / "static"))
    Sentence(static).check_texts([ENGLISH])
    with pytest.raises(UsageError, match="cannot read"):
        Sentence(static).check_texts([FOREIGN["thai"]])


def test_bench_refuses_before_any_run_and_names_the_data_set(here, folder):
    frame = toy_frame()
    frame["text"] = [
        f"{FOREIGN['russian']} {'я' * (row % 50)} {'м' * (row // 50)}" for row in frame.index
    ]
    frame.to_csv("tickets.csv", index=False)
    models = ["logreg", f"sentence:encoder={folder}"]
    with pytest.raises(UsageError, match=r"tickets.*cannot read these texts"):
        alharness.bench(dataset="tickets.csv", model=models, set=SMALL, jobs=1)
    with pytest.raises(UsageError, match=r"tickets.*cannot read these texts"):
        alharness.bench(dataset="tickets.csv", sampler=f"anchoral:space={models[1]}", set=SMALL)
    assert not list(here.rglob("seed-*.json"))


def test_a_trained_model_predicts_for_any_text(folder):
    model = Sentence(folder)
    model.fit(["my parcel", "late"], np.arange(2), n_classes=2, rng=np.random.default_rng(0))
    assert model.predict_proba(list(FOREIGN.values())).shape == (5, 2)


def test_the_check_keeps_pytorch_out_of_the_process_and_loads_an_encoder_once(folder, tmp_path):
    Sentence(folder).check_texts([ENGLISH])
    no_tokenizer(broken := write_bert(tmp_path / "tête", []))
    script = f"""
import subprocess, sys, alharness
from unittest import mock
for name in {folder!r}, {broken!r}:
    with mock.patch("subprocess.run", wraps=subprocess.run) as trial:
        try:
            alharness.make("model", "sentence:encoder=" + name).check_texts([{FOREIGN["thai"]!r}])
        except alharness.UsageError as error:
            print(trial.call_count, "torch" in sys.modules, error)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    remembered, tried = result.stdout.splitlines()
    assert remembered.startswith(f"0 False The encoder {folder!r} cannot read")
    assert tried.startswith(f"1 False Cannot load the encoder {broken!r}: its tokenizer is missing")


@pytest.mark.pretrained
def test_real_encoders_read_the_languages_that_they_learned():
    english, multilingual = Sentence(), alharness.make("model", f"sentence:encoder={MULTILINGUAL}")
    for text in FOREIGN.values():
        multilingual.check_texts([text])
        with pytest.raises(UsageError, match=MULTILINGUAL):
            english.check_texts([text])
    english.check_texts(["@shop my parcel is LATE again 😡 https://t.co/xQ9zLk #fail"])
    english.check_texts(["Mein Paket ist verspätet", "Mon colis est en retard"])
