"""The losses that `finetune` and `setfit` train on, from a batch's embeddings and labels."""

import torch
from torch import nn

from alharness import Floats, Integers

HEAD_SCALE = 10


class Head(nn.Module):
    """A linear layer and its cross-entropy. It starts as the classifier of nearest class means.

    A random head spends the few steps of a small fit on catching up, or never does. Its input is
    centred and scaled, because some encoders give nearly parallel embeddings.
    """

    centre: torch.Tensor

    def __init__(self, embeddings: Floats, labels: Integers, counts: Integers) -> None:
        super().__init__()
        rows = torch.as_tensor(embeddings)
        members = torch.zeros(int(labels.max()) + 1, len(rows))
        members[torch.as_tensor(labels), torch.arange(len(rows))] = torch.as_tensor(counts).float()
        means = nn.functional.normalize(members, p=1) @ rows
        self.centre = nn.Buffer(means.mean(dim=0))
        self.scale = HEAD_SCALE / max(float((rows - self.centre).norm(dim=1).mean()), 0.01)
        self.weight = nn.Parameter(nn.functional.normalize(means - self.centre))
        self.bias = nn.Parameter(torch.zeros(len(means)))

    def forward(self, embeddings: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        return nn.functional.cross_entropy(self._logits(embeddings), labels)

    def probabilities(self, embeddings: Floats) -> Floats:
        """Predict in float64, where the number of rows has no visible effect on rounding."""
        return self.cpu().double()._logits(torch.as_tensor(embeddings)).softmax(dim=1).numpy()

    def as_arrays(self) -> tuple[Floats, Floats]:
        """Return coefficients and intercepts that give the same logits from a plain embedding."""
        coefficients = self.scale * self.weight.T
        return coefficients.cpu().numpy(), (self.bias - self.centre @ coefficients).cpu().numpy()

    def _logits(self, embeddings: torch.Tensor) -> torch.Tensor:
        return self.scale * (embeddings - self.centre) @ self.weight.T + self.bias


class PairLoss(nn.Module):
    """The squared distance of a pair's cosine from 1 within a class, and from 0 across classes.

    SetFit gives each text one partner of each kind. Here it has all those in its batch, and each
    kind still weighs half.
    """

    def forward(self, embeddings: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        same = (labels[:, None] == labels).float()
        errors = (embeddings @ embeddings.T - same) ** 2
        within = same - torch.eye(len(labels), device=labels.device)
        shares = nn.functional.normalize(within, p=1) + nn.functional.normalize(1 - same, p=1)
        return (errors * shares).sum() / (2 * len(labels))
