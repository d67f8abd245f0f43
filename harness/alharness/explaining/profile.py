"""What one arm bought and how its last model behaves, as figures per seed."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from alharness.analysis.row import ResultRow
from alharness.api import Floats
from alharness.explaining.refit import EXAMPLES, FreeLabels, Refit, ShownText, Variants, spread


@dataclass(frozen=True, eq=False)
class Profile:
    row: ResultRow
    bought: pd.DataFrame
    """Its purchases, with the number of `words` in each text."""
    refits: dict[int, Refit]
    """Its last model as trained again, by seed. It is empty if that could not be done."""

    @property
    def label(self) -> str:
        return self.row.arm.label

    @property
    def classes(self) -> list[str]:
        return list(self.bought.label.cat.categories)

    def beside(self, other: "Profile") -> "Profile":
        """Return this profile with only the seeds that the other has too."""
        if (row := self.row.beside(other.row)) is self.row:
            return self
        seeds = other.row.runs.summary.seeds
        refits = {seed: refit for seed, refit in self.refits.items() if seed in seeds}
        return replace(
            self, row=row, bought=self.bought[self.bought.seed.isin(seeds)], refits=refits
        )

    @cached_property
    def class_counts(self) -> pd.DataFrame:
        """A row per seed, a column per class."""
        return self.bought.groupby(["seed", "label"], observed=False).size().unstack()

    @cached_property
    def lengths(self) -> "pd.Series[float]":
        """The mean number of words, by seed."""
        return self.bought.groupby("seed").words.mean()

    def overlap(self, other: "Profile") -> float:
        """Return the share of its picks that the other made too.

        A start that they share is left out.
        """
        shares = []
        for seed in self._picks.keys() & other._picks.keys():
            (start, mine), (their_start, theirs) = self._picks[seed], other._picks[seed]
            if chosen := mine - start if start == their_start else mine:
                shares.append(len(chosen & theirs) / len(chosen))
        return float(np.mean(shares)) if shares else np.nan

    @cached_property
    def class_scores(self) -> dict[str, pd.DataFrame]:
        """Precision, recall and F1, each with a row per seed. NaN for an untested class."""
        size = len(self.classes)
        counts = np.array([each.confusion for each in self.refits.values()]).reshape(-1, size, size)
        hits, actual, claimed = counts.diagonal(0, 1, 2), counts.sum(axis=2), counts.sum(axis=1)
        tested = np.where(actual > 0, actual, np.nan)
        scores = {
            "precision": hits / np.where(claimed > 0, claimed, np.nan),
            "recall": hits / tested,
            "f1": 2 * hits / (tested + claimed),
        }
        return {k: pd.DataFrame(v, list(self.refits), self.classes) for k, v in scores.items()}

    @property
    def confusion(self) -> Floats:
        """The test texts of a run, by true class (rows) and predicted class."""
        return np.mean([each.confusion for each in self.refits.values()], axis=0)

    @cached_property
    def calibration(self) -> pd.DataFrame:
        """Confidence, accuracy and the mean gap between them over the bins, for each seed."""

        def summary(bins: Floats) -> Floats:
            texts, confidence, right = bins.T
            totals = confidence.sum(), right.sum(), abs(confidence - right).sum()
            return np.array(totals) / texts.sum()

        rows = [summary(each.calibration) for each in self.refits.values()]
        return pd.DataFrame(rows, list(self.refits), ["confidence", "accuracy", "error"], float)

    @property
    def reliability(self) -> pd.DataFrame:
        """A row per bin that holds test texts, over all seeds."""
        bins = np.sum([each.calibration for each in self.refits.values()], axis=0)
        texts, confidence, right = bins[bins[:, 0] > 0].T
        columns = {"confidence": confidence / texts, "accuracy": right / texts}
        return pd.DataFrame(columns | {"share": texts / texts.sum()})

    def by_length(self, bands: pd.IntervalIndex) -> pd.DataFrame:
        """Return a row per band of lengths, with its shares bought and tested, and accuracy."""
        refits = self.refits.values()
        is_right = pd.Series(np.concatenate([each.is_right for each in refits]))
        lengths = pd.Series(np.concatenate([each.lengths for each in refits]))
        tested = is_right.groupby(pd.cut(lengths, bands), observed=False)
        bought = pd.cut(self.bought.words, bands).value_counts(normalize=True)
        shares = {"share_bought": bought, "share_tested": tested.size() / len(is_right)}
        return pd.DataFrame(shares | {"accuracy": tested.mean()}).sort_index()

    @cached_property
    def length_bands(self) -> pd.IntervalIndex:
        """Bands of text length, each of which holds about a quarter of the test texts."""
        lengths = np.concatenate([each.lengths for each in self.refits.values()])
        inner = np.unique(np.quantile(lengths, [0.25, 0.5, 0.75], method="lower"))
        return pd.IntervalIndex.from_breaks([-1, *inner[inner < lengths.max()], np.inf])

    @cached_property
    def variants(self) -> Variants | None:
        found = [each.variants for each in self.refits.values() if each.variants.words]
        if not found:
            return None
        return Variants(
            per_text=float(np.mean([each.per_text for each in found])),
            added=sum((each.added for each in found), Counter()),
            lost=sum(each.lost for each in found),
            words=sum(each.words for each in found),
        )

    @cached_property
    def free_labels(self) -> FreeLabels | None:
        """The labels that its augmenter gave without paying, summed over the seeds."""
        found = [each.free_labels for each in self.refits.values()]
        total = FreeLabels(sum(each.given for each in found), sum(each.right for each in found))
        return total if total.given else None

    @property
    def shown_texts(self) -> list[ShownText]:
        """A few texts from its first seed: picks from all along the run, and additions."""
        run = self.bought[self.bought.seed == self.bought.seed.min()]
        chosen = run[(run["round"] > 0) | (run["round"].max() == 0)]
        rows = list(zip(chosen.source, chosen.label, chosen.text, strict=True))
        picks = [ShownText(*row) for row in spread(rows, EXAMPLES)]
        return picks + (self.refits[min(self.refits)].shown_texts if self.refits else [])

    @cached_property
    def _picks(self) -> dict[int, tuple[set[int], set[int]]]:
        """For each seed, the ids that it picked in the first round, and those of all rounds."""
        return {
            record.run.seed: (
                set(record.rounds[0].picked),
                {id_ for round_ in record.rounds for id_ in round_.picked},
            )
            for record in self.row.runs.records
        }
