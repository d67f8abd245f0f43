"""A pretrained transformer with its own pooling, run in batches whose shapes are fixed."""

import copy
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Self

import torch

from alharness import Floats
from alharness_plugins.models.encoders import hardware
from alharness_plugins.models.encoders.tokens import Inputs, Tokens

TOKENS_A_BATCH = {"cpu": 128, "cuda": 8192}
# A GPU gains from few shapes and large batches; a CPU loses time on every token of padding.
LENGTH_STEP = {"cpu": 1, "cuda": 32}


class Transformer:
    def __init__(self, name: str, model: Any, prompt: str | None, max_tokens: int | None) -> None:
        self.name = name
        self.device = hardware.device()
        self.dtype = torch.float32
        hardware.lay_out(model)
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
        """The same encoder with weights of its own, to be trained."""
        twin = copy.copy(self)
        twin.network = copy.deepcopy(self.network, {id(self._tokenizer): self._tokenizer})
        twin.dtype = getattr(torch, precision)
        for weight in twin.network.parameters():  # The optimiser would reorder them at each step.
            weight.data = weight.data.contiguous()
        return twin

    def freeze(self) -> None:
        """End the training, and store the dense weights as predictions read them."""
        for layer in self.network.eval().requires_grad_(False).modules():
            if isinstance(layer, torch.nn.Linear):
                layer.to(self.dtype)
        hardware.lay_out(self.network)

    def word_table(self) -> Any:
        """The layer that holds the word vectors, or None if several share them, as in T5."""
        table = self.network[0].model.get_input_embeddings()
        weights = (getattr(layer, "weight", None) for layer in self.network.modules())
        return table if sum(weight is table.weight for weight in weights) == 1 else None

    def padded_length(self, length: int) -> int:
        step = LENGTH_STEP[self.device.type]
        return min(-(-length // step) * step, self._most_tokens)

    def shapes(self, texts: Sequence[str]) -> list[tuple[int, int]]:
        """The rows and the length of the batch in which each text is encoded.

        Rounding depends on a batch's shape, so the shape must follow from the text alone.
        """
        lengths = [self.padded_length(ids.shape[1]) for ids in self.tokens(texts)]
        return [(max(TOKENS_A_BATCH[self.device.type] // length, 1), length) for length in lengths]

    def encode(self, texts: Sequence[str], *, pooled: bool) -> list[Floats]:
        """For each text its token vectors, or with `pooled` its embedding at unit length."""
        tokens, by_shape, encoded = self.tokens(texts), defaultdict(list), {}
        for position, shape in enumerate(self.shapes(texts)):
            by_shape[shape].append(position)
        with hardware.minding_memory(self.name), torch.no_grad():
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
    """The most tokens that the network can take. RoBERTa counts on from its padding's number."""
    network = model.transformers_model
    table = getattr(getattr(network, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    positions = getattr(network.config, "max_position_embeddings", -1)
    return (positions if positions > 0 else 512) - (0 if padding is None else padding + 1)
