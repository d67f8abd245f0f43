"""Loads a checkpoint with sentence-transformers, and runs none of the code that comes with it."""

import logging
from typing import Any

import torch
import transformers
from sentence_transformers import SentenceTransformer

from alharness import UsageError
from alharness_plugins.models.encoders import hardware
from alharness_plugins.models.encoders.checkpoint import Checkpoint
from alharness_plugins.models.encoders.static import Static
from alharness_plugins.models.encoders.transformer import Transformer


def load(
    checkpoint: Checkpoint, prompt: str | None, max_tokens: int | None
) -> Transformer | Static:
    with hardware.minding_memory(checkpoint.name):
        model = _read(checkpoint).to(hardware.device()).eval()
        prompt = _own_prompt(model) if prompt is None else prompt
        if model.transformers_model is None:
            return Static(checkpoint.name, model, prompt)
        return Transformer(checkpoint.name, model, prompt, max_tokens)


def _read(checkpoint: Checkpoint) -> Any:
    folder = checkpoint.folder()
    # Both would report, in every worker, that the checkpoint's language-model head goes unused.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    logging.getLogger("sentence_transformers").setLevel(logging.ERROR)
    try:
        return SentenceTransformer(
            str(folder),
            device="cpu",
            local_files_only=True,
            trust_remote_code=False,
            # Left to the checkpoint, the attention could be a kernel that is fetched from the hub.
            model_kwargs={"dtype": torch.float32, "attn_implementation": None},
        )
    except Exception as error:
        if hardware.is_out_of_memory(error):
            raise
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        if "trust_remote_code" in str(error):
            reason = "it needs code of its own, which alharness never runs"
        raise UsageError(f"Cannot load the encoder {checkpoint.name!r}: {reason}.") from error


def _own_prompt(model: Any) -> str | None:
    prompts = {name.lower(): prompt for name, prompt in model.prompts.items()}
    return prompts.get("classification") or model.prompts.get(model.default_prompt_name)
