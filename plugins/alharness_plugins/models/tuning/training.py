"""The training loop: AdamW, with a warm-up and a linear decay. Nothing is held out."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import nn

from alharness import Integers
from alharness_plugins.models.encoders.transformer import Inputs, Transformer
from alharness_plugins.models.tuning.capture import CapturedStep, can_capture

WARM_UP = 0.1
WEIGHT_DECAY = 0.01
LONGEST_GRADIENT = 1.0


def train(
    encoder: Transformer,
    loss: nn.Module,
    texts: Sequence[str],
    labels: Integers,
    batches: Integers,
    *,
    rate: float,
    capture: bool,
    rng: np.random.Generator,
) -> None:
    """Lower `loss(embeddings, labels)`, a step for each row of positions in `batches`."""
    used, device = np.unique(batches), encoder.device
    tokens = dict(zip(used, encoder.tokens([texts[row] for row in used]), strict=True))
    on_gpu = device.type == "cuda"
    words = np.unique(np.concatenate([ids[0] for ids in tokens.values()]))
    table = None if on_gpu else encoder.word_table()
    with (
        nullcontext() if table is None else _training_only(words, table),
        torch.random.fork_rng([device] if on_gpu else []),
    ):
        torch.manual_seed(rng.integers(2**32))  # Dropout draws from the global generator.
        whole = nn.ModuleList([encoder.network, loss]).to(device).train().requires_grad_()
        # A captured step reads its rate from the device.
        current_rate = torch.tensor(rate, device=device)
        optimiser = torch.optim.AdamW(
            _parameter_groups(whole), current_rate, fused=True, capturable=on_gpu
        )

        def step(inputs: Inputs, truth: torch.Tensor) -> None:
            loss(encoder.embeddings(inputs), truth).backward()
            nn.utils.clip_grad_norm_(whole.parameters(), LONGEST_GRADIENT, foreach=True)
            optimiser.step()
            optimiser.zero_grad()

        take_step = CapturedStep(step) if capture and on_gpu and can_capture(encoder) else step
        for batch, share in zip(batches, _shares_of_rate(len(batches)), strict=True):
            current_rate.fill_(rate * share)
            length = encoder.padded_length(max(tokens[row].shape[1] for row in batch))
            inputs = encoder.tokens.padded([tokens[row] for row in batch], length, device)
            take_step(inputs, torch.as_tensor(labels[batch], dtype=torch.int64, device=device))
    loss.requires_grad_(False)
    encoder.freeze()


def _shares_of_rate(steps: int) -> list[float]:
    """Return each step's share of the full learning rate: a linear rise, then a linear fall."""
    rising = max(round(WARM_UP * steps), 1)
    return [
        min((done + 1) / rising, (steps - done) / (steps - rising + 1)) for done in range(steps)
    ]


def _parameter_groups(whole: nn.Module) -> list[dict[str, Any]]:
    """Group the parameters for AdamW, so that only the dense layers' weights decay."""
    dense = dict.fromkeys(m.weight for m in whole.modules() if isinstance(m, nn.Linear))
    others = [parameter for parameter in whole.parameters() if parameter not in dense]
    return [
        {"params": list(dense), "weight_decay": WEIGHT_DECAY},
        {"params": others, "weight_decay": 0.0},
    ]


@contextmanager
def _training_only(words: Integers, table: nn.Embedding) -> Iterator[None]:
    """Shrink the table of word vectors to these words, for as long as the training lasts.

    The other rows, which can be most of an encoder's weights, get no gradient and stay as they are.
    """
    whole, padding, rows = table.weight, table.padding_idx, torch.as_tensor(words).long()
    new_row = torch.zeros(len(whole), dtype=torch.int64)
    new_row[rows] = torch.arange(len(rows))
    table.weight, table.padding_idx = nn.Parameter(whole.detach()[rows]), None
    with table.register_forward_pre_hook(lambda _, ids: new_row[ids[0]]):
        yield
    whole.detach()[rows] = table.weight.detach()
    table.weight, table.padding_idx = whole, padding
