"""Finds the largest differences between an arm and the baseline, and puts them in words.

Each has a size, in multiples of the least difference of its kind that is worth a sentence.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from alharness.analysis.comparisons import Comparison
from alharness.analysis.statistics import ALPHA, holm, paired
from alharness.explaining.profile import Profile
from alharness.notices import listed

MOST_SENTENCES = 3

# The least differences that are worth a sentence.
_SCORE = 0.015
_LENGTH_BAND = _SCORE / 4  # Of the accuracy on all test texts.
_CLASS_RATIO = 1.1
_LENGTH_RATIO = 1.1
_CONFIDENCE = 0.03
_WORDS_CHANGED = 0.03


class _Finding(NamedTuple):
    size: float
    sentence: str


def outcome(comparison: Comparison, baseline: Profile) -> str:
    """Say how the arm did against the baseline, which is what the other sentences explain."""
    table, mine = comparison.table, comparison.row
    standing = {
        "better": "is better than {}",
        "worse": "is worse than {}",
        "equivalent": "is equivalent to {}",
    }.get(comparison.verdict, "is not shown to differ from {}")
    if comparison.unless_placebo and comparison.area.chosen.delta > 0 and not mine.is_control:
        standing = "is not shown to beat its placebo, though it is ahead of {}"
    own, usual = mine.beside(baseline.row).final.mean, baseline.row.beside(mine).final.mean
    may_be_luck = _ends_apart(comparison) and not comparison.final.chosen.p < ALPHA
    return (
        f"{table.marked(mine)} {standing.format(baseline.label)} over the curve, and its "
        f"{table.metric_name} ends at {own:.3f} against {usual:.3f}"
        f"{', which may be luck' if may_be_luck else ''}."
    )


def largest_differences(profile: Profile, baseline: Profile, comparison: Comparison) -> list[str]:
    """Describe the few largest differences from the baseline, in a sentence each."""
    profile, baseline = profile.beside(baseline), baseline.beside(profile)
    findings = [
        *_class_f1(profile, baseline, comparison),
        *_length_band(profile, baseline, comparison),
        *_class_mix(profile, baseline),
        *_length(profile, baseline),
        *_confidence(profile, baseline),
        *_additions(profile, baseline),
    ]
    notable = sorted((each for each in findings if each.size >= 1), reverse=True)
    return [each.sentence for each in notable[:MOST_SENTENCES]] or [_likeness(profile, baseline)]


def f1_gaps(profile: Profile, baseline: Profile) -> pd.DataFrame:
    """Return the arm's F1 less the baseline's, with a row per seed and a column per class."""
    return (profile.class_scores["f1"] - baseline.class_scores["f1"]).dropna(how="all")


def length_label(band: "pd.Interval[float]") -> str:
    if band.left < 0:
        return "any number of" if math.isinf(band.right) else f"up to {band.right:,.0f}"
    if math.isinf(band.right):
        return f"over {band.left:,.0f}"
    return " to ".join(f"{n:,.0f}" for n in dict.fromkeys((band.left + 1, band.right)))


def _ends_apart(comparison: Comparison) -> bool:
    final = comparison.final.chosen
    return final.p < ALPHA or abs(final.delta) >= _SCORE


def _class_f1(profile: Profile, baseline: Profile, comparison: Comparison) -> Iterator[_Finding]:
    """Find the class that adds most to the final gap, or else one whose gap is beyond chance."""
    gaps, final = f1_gaps(profile, baseline), comparison.final.chosen
    means = gaps.mean().dropna()
    if _ends_apart(comparison):
        means = means[means * final.delta > 0]
    else:
        means = means[means.index.isin(_beyond_chance(gaps))]
    if means.empty:
        return
    name, total = str(means.abs().idxmax()), gaps.mean().sum()
    mine, theirs = (p.class_scores["f1"].loc[gaps.index, name].mean() for p in (profile, baseline))
    sentence = f'Its F1 on "{name}" is {mine:.2f}, against {theirs:.2f}'
    is_main_part = total and len(profile.classes) > 2 and 0 < means[name] / total < 1
    if _ends_apart(comparison) and is_main_part:
        sentence += f", which is {means[name] / total:.0%} of its {'gain' if total > 0 else 'loss'}"
    mistake = _mistake(profile, baseline, name, is_gain=mine > theirs)
    yield _Finding(abs(means[name]) / _SCORE, f"{sentence}: {mistake}.")


def _length_band(profile: Profile, baseline: Profile, comparison: Comparison) -> Iterator[_Finding]:
    """Find the band of text lengths that makes up most of the final gap, if one does."""
    if not profile.refits or profile.refits.keys() != baseline.refits.keys():
        return
    mine, theirs = (each.by_length(baseline.length_bands) for each in (profile, baseline))
    gaps = ((mine.accuracy - theirs.accuracy) * mine.share_tested).dropna()
    band = (gaps * np.sign(comparison.final.chosen.delta)).idxmax() if len(gaps) > 2 else None
    if band is None or not _ends_apart(comparison) or abs(gaps[band]) <= gaps.abs().sum() / 2:
        return
    own, usual = mine.loc[band], theirs.loc[band]
    sentence = (
        f"Of the test texts of {length_label(band)} words, it gets {own.accuracy:.0%} right, and "
        f"the baseline {usual.accuracy:.0%}"
    )
    shares = own.share_bought, usual.share_bought
    if max(shares) > _CLASS_RATIO * min(shares):
        sentence += "; such texts are {:.1%} of what it bought, against {:.1%}".format(*shares)
    yield _Finding(abs(gaps[band]) / _LENGTH_BAND, f"{sentence}.")


def _mistake(profile: Profile, baseline: Profile, name: str, *, is_gain: bool) -> str:
    """Describe the confusion with this class that changed for the most test texts."""
    mine, theirs, classes = profile.confusion, baseline.confusion, profile.classes
    change, own = theirs - mine if is_gain else mine - theirs, classes.index(name)
    mistakes = [pair for i in range(len(classes)) if i != own for pair in ((own, i), (i, own))]
    true, taken = max(mistakes, key=lambda pair: change[pair])
    share, usual = (each[true, taken] / max(each[true].sum(), 1) for each in (mine, theirs))
    return (
        f'it takes {share:.0%} of "{classes[true]}" for "{classes[taken]}", and the baseline '
        f"{usual:.0%}"
    )


def _class_mix(profile: Profile, baseline: Profile) -> Iterator[_Finding]:
    counts = profile.class_counts, baseline.class_counts
    mine, theirs = (each.mean() for each in counts)
    ratios = np.log((mine + 1) / (theirs + 1))[_beyond_chance((counts[0] - counts[1]).dropna())]
    ratios = ratios[ratios.abs() >= math.log(_CLASS_RATIO)]
    gaps = (mine - theirs)[ratios.index]
    names = [*gaps[gaps > 0].nlargest(1).index, *gaps[gaps < 0].nsmallest(1).index]
    parts = [
        f'{"more" if gaps[name] > 0 else "fewer"} texts of "{name}" '
        f"({mine[name]:,.0f} against {theirs[name]:,.0f})"
        for name in names
    ]
    if parts:
        size = ratios[names].abs().max() / math.log(_CLASS_RATIO)
        yield _Finding(size, f"It bought {listed(parts, 'and')}.")


def _length(profile: Profile, baseline: Profile) -> Iterator[_Finding]:
    mine, theirs = profile.lengths.mean(), baseline.lengths.mean()
    if mine and theirs and _beyond_chance((profile.lengths - baseline.lengths).dropna().to_frame()):
        yield _Finding(
            abs(math.log(mine / theirs, _LENGTH_RATIO)),
            f"It bought {'longer' if mine > theirs else 'shorter'} texts: {mine:,.1f} words on "
            f"average, against {theirs:,.1f}.",
        )


def _confidence(profile: Profile, baseline: Profile) -> Iterator[_Finding]:
    gaps = (profile.calibration - baseline.calibration).dropna()
    excess = (gaps.confidence - gaps.accuracy).to_frame()
    if _beyond_chance(excess):
        mine, theirs = (each.calibration.loc[gaps.index].mean() for each in (profile, baseline))
        yield _Finding(
            abs(excess.to_numpy().mean()) / _CONFIDENCE,
            f"Its model is on average {mine.confidence:.0%} sure and {mine.accuracy:.0%} right, "
            f"and the baseline's {theirs.confidence:.0%} sure and {theirs.accuracy:.0%} right.",
        )


def _additions(profile: Profile, baseline: Profile) -> Iterator[_Finding]:
    if profile.row.arm.has_augmenter_of(baseline.row.arm):
        return
    if variants := profile.variants:
        lost, added = variants.lost / variants.words, variants.added.total() / variants.words
        common = [f'"{word}"' for word, _ in variants.added.most_common(3)]
        change = "which have the words of their originals"
        if lost or added:
            change = f"which lose {lost:.0%} of the words and gain {added:.0%}"
            if common:
                change += f", most often {listed(common, 'and')}"
        yield _Finding(
            1 + (lost + added) / _WORDS_CHANGED,
            f"It trains on {variants.per_text:.1f} variants of each text, {change}.",
        )
    if free := profile.free_labels:
        yield _Finding(
            # Whatever their quality, they are the main thing that sets such an arm apart.
            math.inf,
            f"Its last model also trains on {free.given / len(profile.refits):,.0f} free labels, "
            f"of which {free.right / free.given:.0%} are right.",
        )


def _likeness(profile: Profile, baseline: Profile) -> str:
    overlap = profile.overlap(baseline)
    shared = "" if math.isnan(overlap) else f", with which it shares {overlap:.0%} of its picks"
    return f"No large difference that holds over the seeds sets it apart from the baseline{shared}."


def _beyond_chance(gaps: pd.DataFrame) -> list[str]:
    """Return the columns whose mean over seeds is not 0, by the paired test with Holm."""
    p_values = holm(np.array([paired(gaps[name].dropna().to_numpy(float)).p for name in gaps]))
    return list(gaps.columns[p_values < ALPHA])
