"""Loads a checkpoint with sentence-transformers, and runs none of the code that comes with it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.base.modules import Router

from alharness import Floats, UsageError
from alharness_plugins.models.encoders import completeness, hardware
from alharness_plugins.models.encoders.checkpoint import Checkpoint
from alharness_plugins.models.encoders.transformer import Transformer

TEXTS_A_BATCH = 256


def load(
    checkpoint: Checkpoint, prompt: str | None, max_tokens: int | None
) -> Transformer | Static:
    with hardware.explaining_memory_errors(checkpoint.name):
        model, prompt = read(checkpoint, prompt, max_tokens)
        model.to(hardware.device()).eval()
        if model.transformers_model is None:
            return Static(checkpoint.name, model, prompt)
        return Transformer(checkpoint.name, model, prompt, max_tokens)


def read(
    checkpoint: Checkpoint, prompt: str | None, max_tokens: int | None
) -> tuple[Any, str | None]:
    """Load and check the model on the CPU. Return it with the given prompt, or else its own."""
    folder = checkpoint.folder()
    with completeness.loading(checkpoint.name):
        completeness.check_no_lfs_pointers(folder)
        completeness.check_pooling(folder)
        with completeness.collecting_reports() as reports:
            model = SentenceTransformer(
                str(folder),
                device="cpu",
                local_files_only=True,
                trust_remote_code=False,
                # Left to the checkpoint, the attention could be a kernel from the hub.
                model_kwargs={"dtype": torch.float32, "attn_implementation": None},
            )
        if "text" not in model.modalities:
            raise ValueError("it is not a model for text")
        for report in reports:
            completeness.check_weights(report)
        completeness.check_finite(model)
        prompt = _own_prompt(model) if prompt is None else prompt
        if any(isinstance(layer, Router) for layer in model):
            layers = list(_on_route(model))
            model = SentenceTransformer(
                modules=layers, device="cpu", truncate_dim=model.truncate_dim
            )
        if model.transformers_model is not None:
            completeness.check_tokenizer(model.tokenizer, model.transformers_model.config)
            _check_room_after(prompt, model, max_tokens)
    return model, prompt


def _own_prompt(model: Any) -> str | None:
    prompts = {name.lower(): prompt for name, prompt in model.prompts.items()}
    return prompts.get("classification") or model.prompts.get(model.default_prompt_name)


def _on_route(layers: Any) -> Iterator[Any]:
    """Yield the layers that a plain text passes. A Router also holds others, as for queries."""
    for layer in layers:
        if isinstance(layer, Router):
            route = str(layer._resolve_route(modality="text"))
            yield from _on_route(layer.sub_modules[route])
        else:
            yield layer


def _check_room_after(prompt: str | None, model: Any, max_tokens: int | None) -> None:
    """Refuse a prompt that takes up all the tokens, as every text would get one embedding."""
    limit = max_tokens or model.max_seq_length
    if prompt and len(model.tokenizer(prompt.strip())["input_ids"]) >= limit:
        raise ValueError(f"its prompt fills all {limit} tokens, so raise max_tokens")


class Static:
    """An encoder that only looks its tokens up in a table and averages them, as Model2Vec's do."""

    def __init__(self, name: str, model: Any, prompt: str | None) -> None:
        self._name = name
        self._model = model
        self._prompt = prompt

    def shapes(self, texts: Sequence[str]) -> list[tuple[int, int]]:
        """Give all texts one shape of batch. Nothing is padded, so any of them can share one."""
        return [(TEXTS_A_BATCH, 0)] * len(texts)

    def encode(self, texts: Sequence[str], *, pooled: bool) -> list[Floats]:
        if not pooled:
            self._refuse()
        plain = [text.replace("<br />", " ") for text in texts]
        settings = {"batch_size": TEXTS_A_BATCH, "show_progress_bar": False}
        return list(
            self._model.encode(plain, prompt=self._prompt, normalize_embeddings=True, **settings)
        )

    def save(self, folder: Path) -> dict[str, object]:
        """Save it in sentence-transformers' format, and return the settings to run it with."""
        self._model.save(str(folder), create_model_card=False)
        return {"prompt": self._prompt, "blank": None}

    def copy(self, precision: str) -> NoReturn:
        self._refuse()

    def _refuse(self) -> NoReturn:
        raise UsageError(f"{self._name!r} is not a transformer, so it suits only `sentence`.")
