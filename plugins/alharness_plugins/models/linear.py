"""Multinomial logistic regression, on sparse or dense rows.

A study makes hundreds of fits of a few milliseconds, so importing scikit-learn or SciPy's
optimisers in each worker would cost more than all of them. The tests compare with scikit-learn.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from alharness import Floats, Integers

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# On rows of unit length, this puts the intercept's curvature near the others': fewer iterations.
INTERCEPT_SCALE = 0.1


@dataclass(frozen=True)
class Linear:
    """A fitted classifier. A class that it has not seen has probability 0."""

    coefficients: Floats
    intercepts: Floats
    contrasts: Floats
    present: Integers
    n_classes: int

    def predict_proba(self, rows: csr_array | Floats) -> Floats:
        scores = rows @ self.coefficients + self.intercepts
        probabilities = np.zeros((self.n_classes, rows.shape[0]))
        probabilities[self.present] = np.exp(_log_softmax(self.contrasts @ scores.T))
        return np.ascontiguousarray(probabilities.T)


def fit_linear(
    rows: csr_array | Floats, labels: Integers, weights: Floats, *, n_classes: int, c: float
) -> Linear:
    """Minimise the weighted sum of log losses plus |coefficients|² / 2c."""
    present, targets = np.unique(labels, return_inverse=True)
    truth = np.arange(len(present))[:, None] == targets
    # The best scores sum to zero over the classes, so an orthonormal basis of such scores
    # loses nothing and saves a column: half the work, for two classes.
    contrasts = np.linalg.svd(np.eye(len(present)) - 1 / len(present))[0][:, :-1]
    shares, penalty = weights / weights.sum(), 1 / (c * weights.sum())

    # A feature that no row has keeps a coefficient of 0.
    used = np.flatnonzero(np.ones(len(labels), rows.dtype) @ abs(rows))
    features = rows[:, used].astype(np.float64)
    transposed = features.T
    centre = transposed @ shares  # Centred features need fewer iterations.
    shape = (len(used) + 1, len(present) - 1)

    def unpack(point: Floats) -> tuple[Floats, Floats]:
        table = point.reshape(shape)
        return table[:-1], INTERCEPT_SCALE * table[-1] - centre @ table[:-1]

    def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
        slopes, intercepts = unpack(point)
        log_p = _log_softmax(contrasts @ (features @ slopes + intercepts).T)
        loss = penalty / 2 * np.vdot(slopes, slopes) - (log_p * truth).sum(axis=0) @ shares
        errors = ((np.exp(log_p) - truth) * shares).T @ contrasts
        total = errors.sum(axis=0)
        gradient = transposed @ errors - np.outer(centre, total) + penalty * slopes
        return float(loss), np.append(gradient, INTERCEPT_SCALE * total)

    # The coefficients end within about |gradient| / penalty of the best ones.
    tolerance = min(max(0.05 * penalty, 1e-7), 1e-4)
    slopes, intercepts = unpack(_minimise(loss_and_gradient, np.zeros(shape).ravel(), tolerance))
    coefficients = np.zeros((rows.shape[1], shape[1]), rows.dtype)
    coefficients[used] = slopes
    return Linear(coefficients, intercepts, contrasts, present, n_classes)


def _log_softmax(scores: Floats) -> Floats:
    """Classes lie along the first axis, where NumPy reduces over a few of them much faster."""
    shifted: Floats = scores - scores.max(axis=0)
    shifted -= np.log(np.exp(shifted).sum(axis=0))
    return shifted


def _minimise(
    objective: Callable[[Floats], tuple[float, Floats]], point: Floats, tolerance: float
) -> Floats:
    """L-BFGS with backtracking, for a convex objective (Nocedal 1980)."""
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=6)
    loss, gradient = objective(point)
    for _ in range(500):
        if np.linalg.norm(gradient) < tolerance:
            break
        step = _quasi_newton_step(gradient, history)
        while (trial := objective(point + step))[0] > loss + 1e-4 * (gradient @ step):
            step /= 2
        change = trial[1] - gradient
        history.append((step, change, float(step @ change)))
        point, (loss, gradient) = point + step, trial
    return point


def _quasi_newton_step(gradient: Floats, history: deque[tuple[Floats, Floats, float]]) -> Floats:
    """The two-loop recursion over past steps, their changes of gradient and their curvatures."""
    direction, factors = -gradient, []
    for step, change, curvature in reversed(history):
        factors.append(step @ direction / curvature)
        direction -= factors[-1] * change
    if history:
        _, change, curvature = history[-1]
        direction *= curvature / (change @ change)
    for step, change, curvature in history:
        direction += (factors.pop() - change @ direction / curvature) * step
    return direction
