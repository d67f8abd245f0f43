"""Probability coverage."""

import math

import numpy as np

from alharness import Floats, Integers, Query
from alharness_plugins.samplers.clustering import cluster, members_of
from alharness_plugins.samplers.coverage import CANDIDATES, ROUNDING, Candidates, Kernel, cover
from alharness_plugins.samplers.geometry import nearest

_SMALLEST_RADIUS = 0.01


class ProbCover:
    """Pick the texts with the most neighbours that no labelled text is near.

    Yehuda et al. 2022, "Active Learning Through a Covering Lens". Without `radius`, it is the
    largest at which the share `purity` of all balls lie within one cluster. That is the authors'
    rule, solved exactly and not on a grid; their fixed radius is for images.
    """

    version = 1

    def __init__(
        self, radius: float | None = None, purity: float = 0.95, candidates: int = CANDIDATES
    ) -> None:
        if radius is not None and not _SMALLEST_RADIUS <= radius <= 2:
            raise ValueError(f"radius must be from {_SMALLEST_RADIUS} to 2")
        if not 0 < purity <= 1:
            raise ValueError("purity must be above 0 and at most 1")
        if candidates < 1:
            raise ValueError("candidates must be at least 1")
        self.radius = radius
        self.purity = purity
        self.candidates = candidates

    def select(self, query: Query) -> Integers:
        candidates = Candidates.of(query, self.candidates)
        points, labelled = candidates.points, candidates.labelled
        radius = self.radius or self._pure_radius(np.vstack([points, labelled]), query)
        picks: list[int] = []
        while len(picks) < query.n and radius >= _SMALLEST_RADIUS:
            members = np.vstack([labelled, points[picks]])
            picks += cover(query.n - len(picks), points, members, _ball(radius), taken=picks)
            radius /= 2  # Once all is covered, smaller balls uncover some of it again.
        return candidates.batch(picks, query)

    def _pure_radius(self, points: Floats, query: Query) -> float:
        """Return the largest radius at which the share `purity` of balls stay in one cluster."""
        clusters, _ = cluster(points, query.n_classes, query.rng)
        cosines = np.zeros(len(points))
        for members in members_of(clusters):
            if len(others := np.delete(points, members, axis=0)):
                cosines[members] = nearest(points[members], others, 1)[1][:, 0]
        cosine = np.quantile(cosines, self.purity, method="inverted_cdf")
        return math.sqrt(max(2 - 2 * cosine, _SMALLEST_RADIUS**2))


def _ball(radius: float) -> Kernel:
    """Return the kernel that is 1 where ‖x − y‖ < radius, and else 0."""
    bar = 1 - radius**2 / 2 + ROUNDING
    return lambda cosines: np.greater(cosines, bar, out=cosines)
