"""Finds the largest differences between an arm and the baseline, and puts them in words.

Each has a size, in multiples of the least difference of its kind that is worth a sentence.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from alharness.explaining.profile import Profile
from alharness.notices import listed
from alharness.results.standings import Comparison
from alharness.results.statistics import ALPHA, holm, paired

MOST_SENTENCES = 3

# The least differences that are worth a sentence.
_CLASS_F1 = 0.015
_CLASS_RATIO = 1.1
_LENGTH_RATIO = 1.1
_CONFIDENCE = 0.03
_WORDS_CHANGED = 0.03


class _Finding(NamedTuple):
    size: float
    sentence: str


def outcome(comparison: Comparison, baseline: Profile) -> str:
    """What there is to explain."""
    contest, mine = comparison.contest, comparison.contender
    standing = {
        "better": "is better than {}",
        "worse": "is worse than {}",
        "equivalent": "is equivalent to {}",
    }.get(comparison.verdict, "is not shown to differ from {}")
    own, usual = (each.curves[:, -1].mean() for each in (mine, baseline.contender))
    return (
        f"{mine.arm.label} {standing.format(baseline.label)} over the curve, and its "
        f"{contest.metric_name} ends at {own:.3f} against {usual:.3f}."
    )


def largest_differences(profile: Profile, baseline: Profile, comparison: Comparison) -> list[str]:
    findings = [
        *_class_f1(profile, baseline, comparison),
        *_class_mix(profile, baseline),
        *_length(profile, baseline),
        *_confidence(profile, baseline),
        *_additions(profile, baseline),
    ]
    notable = sorted((each for each in findings if each.size >= 1), reverse=True)
    return [each.sentence for each in notable[:MOST_SENTENCES]] or [_likeness(profile, baseline)]


def f1_gaps(profile: Profile, baseline: Profile) -> pd.DataFrame:
    """A row for each seed that both were trained again on, and a column per class."""
    return (profile.class_scores["f1"] - baseline.class_scores["f1"]).dropna(how="all")


def _class_f1(profile: Profile, baseline: Profile, comparison: Comparison) -> Iterator[_Finding]:
    """Where all the seeds show a gap in the end, the class that adds most to it."""
    gaps = f1_gaps(profile, baseline)
    if gaps.empty:
        return
    final, means = comparison.final.chosen, gaps.mean().dropna()
    if final.p < ALPHA:
        means = means[means * final.delta > 0]
    else:
        means = means[means.index.isin(_beyond_chance(gaps))]
    if means.empty:
        return
    name = means.abs().idxmax()
    mine, theirs = (p.class_scores["f1"].loc[gaps.index, name].mean() for p in (profile, baseline))
    sentence = f'Its F1 on "{name}" is {mine:.2f}, against {theirs:.2f}'
    share = means[name] / total if (total := gaps.mean().sum()) else 0
    if final.p < ALPHA and len(profile.classes) > 2 and 0 < share < 1:
        sentence += f", which is {share:.0%} of its whole {'gain' if total > 0 else 'loss'}"
    mistake = _mistake(profile, baseline, str(name), is_gain=mine > theirs)
    yield _Finding(abs(means[name]) / _CLASS_F1, f"{sentence}: {mistake}.")


def _mistake(profile: Profile, baseline: Profile, name: str, *, is_gain: bool) -> str:
    """The confusion with that class which changed for the most test texts."""
    mine, theirs = profile.confusion, baseline.confusion
    change = (theirs - mine if is_gain else mine - theirs).stack()
    mistakes = [pair for pair in change.index if pair.count(name) == 1]
    true, taken = change[mistakes].idxmax()
    shares = (each.loc[true, taken] / each.loc[true].sum() for each in (mine, theirs))
    return 'it takes {:.0%} of "{true}" for "{taken}", and the baseline {:.0%}'.format(
        *shares, true=true, taken=taken
    )


def _class_mix(profile: Profile, baseline: Profile) -> Iterator[_Finding]:
    counts = profile.class_counts, baseline.class_counts
    mine, theirs = (each.mean() for each in counts)
    ratios = np.log((mine + 1) / (theirs + 1))[_beyond_chance((counts[0] - counts[1]).dropna())]
    ratios = ratios[ratios.abs() >= math.log(_CLASS_RATIO)]
    if ratios.empty:
        return
    ends = {"more": ratios[ratios > 0], "fewer": ratios[ratios < 0]}
    parts = [
        f'{word} texts of "{name}" ({mine[name]:,.0f} against {theirs[name]:,.0f})'
        for word, end in ends.items()
        for name in end.abs().nlargest(1).index
    ]
    yield _Finding(
        ratios.abs().max() / math.log(_CLASS_RATIO), f"It bought {listed(parts, 'and')}."
    )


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
    if profile.contender.arm.plugins["augmenter"] == baseline.contender.arm.plugins["augmenter"]:
        return
    if variants := profile.variants:
        lost, added = variants.lost / variants.words, variants.added.total() / variants.words
        common = [f'"{word}"' for word, _ in variants.added.most_common(3)]
        change = "which have the words of their originals"
        if lost or added:
            change = f"which lose {lost:.0%} of the words and gain {added:.0%}"
            change += f", most often {listed(common, 'and')}" * bool(common)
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
    shared = f", with which it shares {overlap:.0%} of its picks" * (not math.isnan(overlap))
    return f"No large difference that holds over the seeds sets it apart from the baseline{shared}."


def _beyond_chance(gaps: pd.DataFrame) -> list[str]:
    """The columns whose mean over the seeds is not 0, by the paired test and Holm's correction."""
    p_values = holm(np.array([paired(gaps[name].dropna().to_numpy(float)).p for name in gaps]))
    return list(gaps.columns[p_values < ALPHA])
