"""Multinomial logistic regression, on sparse or dense rows.

SciPy minimises a loss that is written here, since centred features and scaled intercepts take
far fewer steps than `LogisticRegression` does. The tests compare the two.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from alharness import Floats, Integers
from alharness_plugins.models.exporting import Softmax

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# The best scores of two classes are opposite, so one column of coefficients gives both.
_OPPOSITES = np.array([[-1], [1]]) / np.sqrt(2)


@dataclass(frozen=True)
class Linear:
    """A fitted classifier. A class that it has not seen has probability 0."""

    coefficients: Floats
    intercepts: Floats
    present: Integers
    n_classes: int

    def predict_proba(self, rows: csr_array | Floats) -> Floats:
        from scipy.special import softmax

        scores = _by_class(rows @ self.coefficients + self.intercepts, len(self.present))
        probabilities = np.zeros((self.n_classes, rows.shape[0]))
        probabilities[self.present] = softmax(scores, axis=0)
        return np.ascontiguousarray(probabilities.T)

    def as_softmax(self) -> Softmax:
        table = _by_class(np.vstack([self.coefficients, self.intercepts]), len(self.present)).T
        return Softmax.of(table[:-1], table[-1], self.present, self.n_classes)


def fit_linear(
    rows: csr_array | Floats, labels: Integers, weights: Floats, *, n_classes: int, c: float
) -> Linear:
    """Minimise the weighted sum of log losses plus |coefficients|² / 2c."""
    from scipy.optimize import minimize

    present, targets = np.unique(labels, return_inverse=True)
    truth, costs = (targets, np.arange(len(targets))), c * weights
    # A feature that no row has keeps a coefficient of 0.
    uses = rows.any(axis=0) if isinstance(rows, np.ndarray) else np.bincount(rows.indices)
    used = np.flatnonzero(uses)
    features = rows[:, used] * np.float64(1)  # Unlike `astype`, this sorts no sparse row.
    transposed = features.T
    centre = transposed @ costs / costs.sum()
    intercept_scale = np.sqrt(len(present) / weights.sum())
    shape = (len(used) + 1, 1 if len(present) == 2 else len(present))

    def unpack(point: Floats) -> tuple[Floats, Floats]:
        table = point.reshape(shape)
        return table[:-1], intercept_scale * table[-1] - centre @ table[:-1]

    def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
        slopes, intercepts = unpack(point)
        scores = _by_class(features @ slopes + intercepts, len(present))
        scores -= scores.max(axis=0)
        errors = np.exp(scores)
        totals = errors.sum(axis=0)
        loss = (np.log(totals) - scores[truth]) @ costs + np.vdot(slopes, slopes) / 2
        errors *= costs / totals
        errors[truth] -= costs
        errors = errors.T @ _OPPOSITES if len(present) == 2 else errors.T
        total = errors.sum(axis=0)
        gradient = transposed @ errors - np.outer(centre, total) + slopes
        return loss, np.append(gradient, intercept_scale * total)

    # The penalty curves the loss by 1, so the coefficients end within `gtol` of the best ones.
    options = {"gtol": min(0.05, 1e-4 * costs.sum()), "norm": 2, "maxiter": 500}
    start = np.zeros(shape).ravel()
    best = minimize(loss_and_gradient, start, method="CG", jac=True, options=options)
    coefficients = np.zeros((rows.shape[1], shape[1]), rows.dtype)
    coefficients[used], intercepts = unpack(best.x)
    return Linear(coefficients, intercepts, present, n_classes)


def fit_soft(rows: Floats, weights: Floats, *, c: float) -> Linear:
    """As `fit_linear`, for many dense rows that each have a weight for every class.

    It works in float32, and along axes on which the loss curves about equally.
    """
    from scipy.optimize import minimize

    present = np.flatnonzero(weights.any(axis=0))
    costs = np.ascontiguousarray(c * weights[:, present].T, np.float32)
    row_costs = costs.sum(axis=0)
    centre = row_costs @ rows / row_costs.sum()
    features = np.asarray(rows - centre, np.float32)
    # A guess at how much each row curves a class's loss. It changes only the number of steps.
    curvatures = row_costs / (2 * len(present))
    scaled = features * np.sqrt(curvatures)[:, None]
    variances, axes = np.linalg.eigh(scaled.T @ scaled)
    axes /= np.sqrt(1 + variances.clip(min=0))
    intercept_scale = 1 / np.sqrt(curvatures.sum())

    def unpack(point: Floats) -> tuple[Floats, Floats]:
        table = point.reshape(-1, len(present)).astype(np.float32)
        return axes @ table[:-1], intercept_scale * table[-1]

    def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
        slopes, intercepts = unpack(point)
        scores = np.ascontiguousarray((features @ slopes + intercepts).T)
        scores -= scores.max(axis=0)
        errors = np.exp(scores)
        totals = errors.sum(axis=0)
        losses = row_costs * np.log(totals) - np.einsum("ij,ij->j", costs, scores)
        errors *= row_costs / totals
        errors -= costs
        gradient = axes.T @ ((errors @ features).T + slopes)
        loss = losses.sum(dtype=float) + np.vdot(slopes, slopes) / 2
        return loss, np.append(gradient, intercept_scale * errors.sum(axis=1)).astype(float)

    start = np.zeros((rows.shape[1] + 1) * len(present))
    best = minimize(loss_and_gradient, start, method="L-BFGS-B", jac=True, options={"ftol": 1e-5})
    slopes, intercepts = unpack(best.x)
    if len(present) == 2:
        slopes, intercepts = slopes @ _OPPOSITES, intercepts @ _OPPOSITES
    return Linear(
        slopes.astype(rows.dtype), intercepts - centre @ slopes, present, weights.shape[1]
    )


def _by_class(scores: Floats, classes: int) -> Floats:
    """Classes along the first axis, where NumPy reduces over a few of them much faster."""
    if classes == 2:
        return _OPPOSITES * scores.T
    return np.ascontiguousarray(scores.T) if classes < 30 else scores.T
