"""BERT's and ALBERT's forward passes in plain NumPy, read straight from their files."""

import json

import numpy as np
from safetensors.numpy import load_file
from scipy.special import erf, softmax

# Query, key, value, attention output, its norm, the two feed-forward layers, and their norm.
BERT = (
    "attention.self.query attention.self.key attention.self.value attention.output.dense "
    "attention.output.LayerNorm intermediate.dense output.dense output.LayerNorm"
)
ALBERT = (
    "attention.query attention.key attention.value attention.dense "
    "attention.LayerNorm ffn ffn_output full_layer_layer_norm"
)


def token_vectors(folder, ids):
    config = json.loads((folder / "config.json").read_text())
    stored = load_file(folder / "model.safetensors")
    weights = {name.removeprefix("albert."): value for name, value in stored.items()}
    is_albert = config["model_type"] == "albert"

    def dense(name, x):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(name, x):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-12)
        return x * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def gelu(x):
        inner = np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))
        return x / 2 * (1 + (inner if is_albert else erf(x / np.sqrt(2))))

    def heads(x):
        return x.reshape(len(ids), config["num_attention_heads"], -1).transpose(1, 0, 2)

    x = norm(
        "embeddings.LayerNorm",
        weights["embeddings.word_embeddings.weight"][ids]
        + weights["embeddings.position_embeddings.weight"][: len(ids)]
        + weights["embeddings.token_type_embeddings.weight"][0],
    )
    if is_albert:
        x = dense("encoder.embedding_hidden_mapping_in", x)
    for i in range(config["num_hidden_layers"]):
        prefix = "albert_layer_groups.0.albert_layers.0" if is_albert else f"layer.{i}"
        names = [f"encoder.{prefix}.{name}" for name in (ALBERT if is_albert else BERT).split()]
        query, key, value = (heads(dense(name, x)) for name in names[:3])
        mixed = softmax(query @ key.transpose(0, 2, 1) / np.sqrt(key.shape[-1]), axis=-1) @ value
        x = norm(names[4], x + dense(names[3], mixed.transpose(1, 0, 2).reshape(x.shape)))
        x = norm(names[7], x + dense(names[6], gelu(dense(names[5], x))))
    return x
