"""Small texts, and a small BERT with random weights, for the models' tests."""

import json
from importlib.util import find_spec

import numpy as np
import pytest
from safetensors.numpy import save_file

TOPICS = [
    ["goal", "match", "team", "league"],
    ["bank", "market", "profit", "shares"],
    ["film", "actor", "scene", "plot"],
]
FILLERS = ["the", "today", "new", "big", "report", "week"]
WIDTH = 32


def examples(n, classes=(0, 1, 2), seed=0):
    """Texts whose topic words give their class away."""
    rng = np.random.default_rng(seed)
    labels = np.resize(classes, n)
    texts = [
        " ".join(rng.permutation([*rng.choice(TOPICS[label], 4), *rng.choice(FILLERS, 2)]))
        for label in labels
    ]
    return texts, labels


def fitted(model, texts, labels, n_classes=3, seed=0, **extra):
    model.fit(texts, labels, n_classes=n_classes, rng=np.random.default_rng(seed), **extra)
    return model


def write_architecture(folder, model_type, **settings):
    """Write a small network of another kind, with the same words, and return its path."""
    import transformers

    write_encoder(folder)
    config = json.loads((folder / "config.json").read_text())
    config |= {"model_type": model_type, **settings}
    transformers.set_seed(0)
    network = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(**config))
    network.save_pretrained(folder)
    padding = {"pad_token": "[PAD]"} if model_type != "gpt2" else {}
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(folder / "tokenizer.json"), **padding
    )
    tokenizer.save_pretrained(folder)
    return str(folder)


def write_encoder(folder, seed=0):
    """Write a one-layer BERT in the Hugging Face format, and return its path."""
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *FILLERS, *np.ravel(TOPICS).tolist()]
    config = {
        "model_type": "bert",
        "vocab_size": len(words),
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "max_position_embeddings": 40,
    }
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {word: number for number, word in enumerate(words)},
        },
    }
    rng = np.random.default_rng(seed)
    weights = {
        "embeddings.word_embeddings.weight": rng.normal(0, 1, (len(words), WIDTH)),
        "embeddings.position_embeddings.weight": rng.normal(0, 0.1, (40, WIDTH)),
        "embeddings.token_type_embeddings.weight": rng.normal(0, 0.1, (2, WIDTH)),
    }
    layer = "encoder.layer.0"
    attention = [f"{layer}.attention.self.{name}" for name in ("query", "key", "value")]
    dense = [f"{layer}.{name}.dense" for name in ("attention.output", "intermediate", "output")]
    for name in [*attention, *dense, "pooler.dense"]:
        weights[f"{name}.weight"] = rng.normal(0, 0.1, (WIDTH, WIDTH))
        weights[f"{name}.bias"] = rng.normal(0, 0.1, WIDTH)
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        weights[f"{name}.LayerNorm.weight"] = np.ones(WIDTH)
        weights[f"{name}.LayerNorm.bias"] = np.zeros(WIDTH)

    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    save_file({k: v.astype(np.float32) for k, v in weights.items()}, folder / "model.safetensors")
    return str(folder)


def skip_if_not_installable(name):
    """Skip a test of `mda-bilstm` where gensim is missing, as it is on Python 3.14."""
    if name == "mda-bilstm" and not find_spec("gensim"):
        pytest.skip("mda-bilstm needs gensim")
