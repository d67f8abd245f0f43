"""A pretrained transformer with its own pooling, run in batches whose shapes are fixed."""

import copy
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from alharness import Floats, Integers
from alharness_plugins.models.encoders import hardware

TOKENS_A_BATCH = {"cpu": 128, "cuda": 8192}
# A GPU gains from few shapes and large batches; a CPU loses time on every token of padding.
LENGTH_STEP = {"cpu": 1, "cuda": 32}
KEPT_TEXTS = 100_000
AT_ONCE = 256

Inputs = dict[str, Any]


class Transformer:
    """A loaded transformer. It encodes texts, and a copy of it can be trained."""

    def __init__(self, name: str, model: Any, prompt: str | None, max_tokens: int | None) -> None:
        self.name = name
        self.device = hardware.device()
        self.dtype = torch.float32
        hardware.store_by_column(model)
        self.network: Any = torch.nn.Sequential(*model.children())
        self.config = model.transformers_model.config
        self.width: int = model.get_embedding_dimension()
        self._most_tokens = min(max_tokens or model.max_seq_length, _positions(model))
        model.max_seq_length = self._most_tokens
        self._tokenizer = model.tokenizer
        if self._tokenizer.pad_token is None:  # As in GPT-2. Padding is masked, so any token does.
            self._tokenizer.pad_token = self._tokenizer.convert_ids_to_tokens(0)
        self.tokens = Tokens(model, prompt)
        includes_prompt = all(getattr(layer, "include_prompt", True) for layer in model)
        self.pools_without_prompt = bool(prompt) and not includes_prompt

    def copy(self, precision: str) -> Self:
        """Return the same encoder with weights of its own, to be trained."""
        twin = copy.copy(self)
        twin.network = copy.deepcopy(self.network, {id(self._tokenizer): self._tokenizer})
        twin.dtype = getattr(torch, precision)
        for weight in twin.network.parameters():  # The optimiser would reorder them at each step.
            weight.data = weight.data.contiguous()
        return twin

    def save(self, folder: Path) -> dict[str, object]:
        """Save it in sentence-transformers' format, and return the settings to run it with."""
        layers = self.copy("float32").network.float()
        model = SentenceTransformer(modules=list(layers), device="cpu")
        model.save(str(folder), create_model_card=False)
        blank = self._tokenizer.pad_token if self.tokens.may_be_none() else None
        return {"prompt": self.tokens.prompt, "blank": blank}

    def freeze(self) -> None:
        """End the training, and store the dense weights as predictions read them."""
        for layer in self.network.eval().requires_grad_(False).modules():
            if isinstance(layer, torch.nn.Linear):
                layer.to(self.dtype)
        hardware.store_by_column(self.network)

    def freeze_in_float32(self) -> None:
        self.dtype = torch.float32
        self.freeze()

    def word_table(self) -> Any:
        """Return the layer that holds the word vectors, or None if several share them, as in T5."""
        table = self.network[0].model.get_input_embeddings()
        weights = (getattr(layer, "weight", None) for layer in self.network.modules())
        return table if sum(weight is table.weight for weight in weights) == 1 else None

    def padded_length(self, length: int) -> int:
        step = LENGTH_STEP[self.device.type]
        return min(-(-length // step) * step, self._most_tokens)

    def shapes(self, texts: Sequence[str]) -> list[tuple[int, int]]:
        """Return the rows and the length of the batch in which each text is encoded.

        Rounding depends on a batch's shape, so the shape must follow from the text alone.
        """
        lengths = [self.padded_length(ids.shape[1]) for ids in self.tokens(texts)]
        return [(max(TOKENS_A_BATCH[self.device.type] // length, 1), length) for length in lengths]

    def encode(self, texts: Sequence[str], *, pooled: bool) -> list[Floats]:
        """Return each text's token vectors or, with `pooled`, its embedding at unit length."""
        tokens, by_shape, encoded = self.tokens(texts), defaultdict(list), {}
        for position, shape in enumerate(self.shapes(texts)):
            by_shape[shape].append(position)
        with hardware.explaining_memory_errors(self.name), torch.no_grad():
            for (rows, length), positions in by_shape.items():
                for start in range(0, len(positions), rows):
                    batch = positions[start : start + rows]
                    filled = [tokens[batch[row % len(batch)]] for row in range(rows)]
                    inputs = self.tokens.padded(filled, length, self.device)
                    output = self.embeddings(inputs) if pooled else self._token_vectors(inputs)
                    for position, x in zip(batch, output[: len(batch)].cpu().numpy(), strict=True):
                        encoded[position] = x if pooled else x[: tokens[position].shape[1]]
        return [encoded[position] for position in range(len(texts))]

    def embeddings(self, inputs: Inputs) -> torch.Tensor:
        with hardware.computing_in(self.dtype):
            pooled = self.network(dict(inputs))["sentence_embedding"]
        # An encoder that was saved with `truncate_dim` keeps only its first dimensions.
        return torch.nn.functional.normalize(pooled[:, : self.width].float())

    def _token_vectors(self, inputs: Inputs) -> torch.Tensor:
        with hardware.computing_in(self.dtype):
            return self.network[0](inputs)["token_embeddings"].float()


def _positions(model: Any) -> int:
    """Return the most tokens that the network takes. RoBERTa's positions start after padding's."""
    network = model.transformers_model
    table = getattr(getattr(network, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    positions = getattr(network.config, "max_position_embeddings", -1)
    return (positions if positions > 0 else 512) - (0 if padding is None else padding + 1)


class Tokens:
    """Turns texts into a transformer's inputs. Each text is tokenised once, and padded by batch."""

    def __init__(self, model: Any, prompt: str | None) -> None:
        self._model = model
        self.prompt = prompt
        sample = model.preprocess(["a"], prompt=prompt)
        self._names = [name for name in ("input_ids", "token_type_ids") if name in sample]
        self._settings = {name: x for name, x in sample.items() if not torch.is_tensor(x)}
        self._padding = model.tokenizer.pad_token_id
        self._kept: dict[str, Integers] = {}

    def __call__(self, texts: Sequence[str]) -> list[Integers]:
        """Return for each text a row of token ids, and perhaps one of segment ids."""
        if len(self._kept) >= KEPT_TEXTS:
            self._kept = {}
        kept = self._kept
        # Sorted, because the library pads what it tokenises together.
        new = sorted({text for text in texts if text not in kept}, key=len)
        for start in range(0, len(new), AT_ONCE):
            batch = new[start : start + AT_ONCE]
            plain = [text.replace("<br />", " ") for text in batch]
            inputs = self._model.preprocess(plain, prompt=self.prompt)
            ids = np.stack([inputs[name] for name in self._names], axis=1, dtype=np.int32)
            for text, rows, mask in zip(batch, ids, inputs["attention_mask"].numpy(), strict=True):
                # Some tokenisers make no token of an empty text, and a network needs one.
                kept[text] = rows[:, mask > 0] if mask.any() else self._blank(1)
        return [kept[text] for text in texts]

    def may_be_none(self) -> bool:
        """Return whether the tokeniser makes no token of an empty text."""
        return not self._model.preprocess([""], prompt=self.prompt)["attention_mask"].any()

    def __getstate__(self) -> dict[str, object]:
        """Keep the texts out of a pickle."""
        return vars(self) | {"_kept": {}}

    def padded(self, tokens: Sequence[Integers], length: int, device: torch.device) -> Inputs:
        ids = np.repeat(self._blank(length)[:, None], len(tokens), axis=1).astype(np.int64)
        mask = np.zeros(ids.shape[1:], np.int64)
        for row, own in enumerate(tokens):
            ids[:, row, : own.shape[1]], mask[row, : own.shape[1]] = own, 1
        arrays = {**dict(zip(self._names, ids, strict=True)), "attention_mask": mask}
        return self._settings | {name: torch.from_numpy(x).to(device) for name, x in arrays.items()}

    def _blank(self, length: int) -> Integers:
        blank = np.zeros((len(self._names), length), np.int32)
        blank[0] = self._padding
        return blank
