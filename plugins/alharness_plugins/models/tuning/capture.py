"""A training step as a CUDA graph, which the GPU replays with no Python between its kernels."""

from collections.abc import Callable
from functools import cache

import torch

from alharness_plugins.models.encoders.transformer import Inputs, Transformer

# A step that waits for a value from the GPU, or sends it one, cannot be captured. These never do.
CAPTURABLE = ("albert", "bert", "distilbert", "electra", "roberta", "xlm-roberta")


def can_capture(encoder: Transformer) -> bool:
    """Return whether a step can be recorded. Pooling that skips a prompt waits on the GPU."""
    return encoder.config.model_type in CAPTURABLE and not encoder.pools_without_prompt


class CapturedStep:
    """Takes a training step plainly the first time it sees a shape, and then as a CUDA graph."""

    def __init__(self, step: Callable[[Inputs, torch.Tensor], None]) -> None:
        self._step = step
        self._buffers: dict[torch.Size, tuple[Inputs, torch.Tensor]] = {}
        self._graphs: dict[torch.Size, torch.cuda.CUDAGraph] = {}
        # A step leaves nothing behind but in the weights and the optimiser, so all share memory.
        self._memory = torch.cuda.graph_pool_handle()

    def __call__(self, inputs: Inputs, labels: torch.Tensor) -> None:
        shape = inputs["input_ids"].shape
        if shape not in self._buffers:
            self._buffers[shape] = inputs, labels
            self._warm_up(inputs, labels)
            return
        held_inputs, held_labels = self._buffers[shape]
        held_labels.copy_(labels)
        for name, value in inputs.items():
            if torch.is_tensor(value):
                held_inputs[name].copy_(value)
        if shape not in self._graphs:
            self._graphs[shape] = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self._graphs[shape], self._memory, _side_stream()):
                self._step(held_inputs, held_labels)  # Recorded, and not yet run.
        self._graphs[shape].replay()

    def _warm_up(self, inputs: Inputs, labels: torch.Tensor) -> None:
        _side_stream().wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(_side_stream()):
            self._step(inputs, labels)
        torch.cuda.current_stream().wait_stream(_side_stream())


@cache
def _side_stream() -> torch.cuda.Stream:
    """Return one stream for all fits, since cuBLAS keeps a workspace for each stream it sees."""
    return torch.cuda.Stream()
