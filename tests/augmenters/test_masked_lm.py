"""With a tiny BERT of random weights."""

import re

import numpy as np
import pytest
import torch
import transformers

from alharness import UsageError
from alharness.testing import assert_conforms
from alharness_plugins.augmenters.masked_lm import MaskedLm

WORDS = ["film", "story", "great", "awful", "actor", "scene", "cafe"]
OTHER_SCRIPTS = ["кино", "театр", *"好看书"]
VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *OTHER_SCRIPTS]
VOCABULARY += ["the", "not", "##s", "##ing", "!", "10"]


def write(folder, architecture):
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(VOCABULARY),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
        max_position_embeddings=32,
        initializer_range=0.5,
    )
    architecture(config).save_pretrained(folder)
    numbers = {token: number for number, token in enumerate(VOCABULARY)}
    transformers.BertTokenizer(vocab=numbers).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return write(tmp_path_factory.mktemp("bert"), transformers.BertForMaskedLM)


def variants(encoder, text, **parameters):
    return MaskedLm(encoder, **parameters).augment([text], [0], np.random.default_rng(0))[0]


def test_it_conforms(encoder):
    assert_conforms(MaskedLm(encoder), "augmenter")


def test_all_else_stays_as_typed_and_a_new_word_is_whole_and_in_the_old_ones_case(encoder):
    text = "The  FILMS\tisn't Great!!<br />not @film 10 \ud800 www.film.com Café"
    pattern = r"The  ([A-Z]+)\tisn't ([A-Z][a-z]+)!!<br />not @film 10 \ud800 www.film.com (\w+)"
    found = [re.fullmatch(pattern, each) for each in variants(encoder, text, p=1, n=30)]
    assert len(found) > 1
    assert {word.lower() for match in found for word in match.groups()} <= set(WORDS)
    assert not any(match[2] == "Great" or match[3] == "Cafe" for match in found)


def test_the_likeliest_word_is_that_of_the_stock_model(encoder):
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    network = transformers.AutoModelForMaskedLM.from_pretrained(encoder)
    logits = network(**tokenizer("the [MASK] not [MASK]!", return_tensors="pt")).logits[0]

    def best(position, old):
        return max(set(WORDS) - {old}, key=lambda word: logits[position, VOCABULARY.index(word)])

    expected = f"the {best(2, 'films')} not {best(4, 'great')}!"
    assert variants(encoder, "the films not great!", p=1, top=1) == [expected]


def test_a_text_past_the_models_length_is_varied_throughout_in_ten_places_at_most(encoder):
    changed = [
        np.flatnonzero(np.array(each.split()) != "film")
        for each in variants(encoder, "film " * 300)
    ]
    assert [len(places) for places in changed] == [10] * 5
    assert np.max(changed) > 270


def test_a_new_word_is_in_the_old_ones_script(encoder):
    found = variants(encoder, "кино: 好看。", p=1, n=20)
    assert found
    assert all(re.fullmatch("театр: [看书][好书]。", each) for each in found)
    assert variants(encoder, "ταινία") == []


def test_a_mask_in_the_text_is_no_gap(encoder):
    found = variants(encoder, "[MASK] great [SEP]", n=9)
    assert found
    assert all(re.fullmatch(r"\[[A-Z]+\] [a-z]+ \[[A-Z]+\]", each) for each in found)


def test_an_encoder_that_predicts_no_words_is_refused(tmp_path):
    with pytest.raises(UsageError, match="no masked language model"):
        variants(write(tmp_path, transformers.BertModel), "film")


@pytest.mark.parametrize("parameter", ["n", "p", "top"])
def test_a_bad_parameter_is_named(parameter):
    with pytest.raises(ValueError, match=f"^{parameter} must"):
        MaskedLm(**{parameter: 0})
