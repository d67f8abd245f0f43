"""Lays the evidence out as sentences and tables of text, for any renderer."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from alharness.explaining import frames
from alharness.explaining.differences import f1_gaps, largest_differences, outcome
from alharness.explaining.evidence import Evidence
from alharness.explaining.profile import Profile
from alharness.explaining.refit import ShownText
from alharness.notices import counted
from alharness.render.tables import TextTable, number_cell

MOST_CLASSES = 8
_MOST_SPANS = 8
_LONGEST_TEXT = 160


def opening(evidence: Evidence) -> list[str]:
    """Write a paragraph for each arm, and then the remarks on the evidence."""
    baseline = evidence.baseline
    return [
        " ".join([outcome(standing, baseline), *largest_differences(profile, baseline, standing)])
        for profile, standing in evidence.rivals.items()
    ] + evidence.remarks


def arms_table(evidence: Evidence) -> TextTable:
    refitted = max(len(profile.refits) for profile in evidence.profiles)
    table = TextTable(
        title="The arms side by side",
        caption=(
            "Words per text bought, and the share of an arm's picks that the baseline made too, "
            "and that the nearest other arm made. A shared starting set is left out of both shares."
        ),
        header=["arm", "words", "with baseline", "nearest", "with it"],
        rows=[_purchase_row(evidence, profile) for profile in evidence.profiles],
        text_columns=(0, 3),
    )
    return replace(table, details=_calibration_table(evidence, refitted) if refitted else None)


def arm_tables(evidence: Evidence, profile: Profile) -> Iterator[TextTable]:
    """Lay out one arm's tables, leaving out what it has in common with the baseline."""
    evidence = replace(evidence, baseline=evidence.baseline.beside(profile))
    has_own_picks = not np.array_equal(profile.bought.id, evidence.baseline.bought.id)
    if has_own_picks:
        yield _rounds_table(evidence, profile)
    if not f1_gaps(profile, evidence.baseline).empty:
        yield _classes_table(evidence, profile)
    shown_texts = [each for each in profile.shown_texts if has_own_picks or each.kind != "picked"]
    if shown_texts:
        yield TextTable(
            title=f"{profile.label}: a few of its texts",
            header=["text", "kind", "class"],
            rows=[row for each in shown_texts for row in _shown_text_rows(each)],
            text_columns=(0, 1, 2),
        )


def most_different(gaps: "pd.Series[float]") -> list[str]:
    """Return the classes with the largest gaps, in their own order."""
    return list(gaps.index[gaps.index.isin(gaps.abs().nlargest(MOST_CLASSES).index)])


def _purchase_row(evidence: Evidence, profile: Profile) -> list[str]:
    shared = {o.label: profile.overlap(o) for o in evidence.profiles if o is not profile}
    with_baseline = shared.pop(evidence.baseline.label, math.nan)
    shared = {label: share for label, share in shared.items() if not math.isnan(share)}
    nearest = max(shared, key=shared.__getitem__, default="")
    return [
        evidence.table.marked(profile.row),
        number_cell(profile.lengths.mean(), ",.1f"),
        number_cell(with_baseline, ".0%"),
        _cut(nearest, 30),
        number_cell(shared.get(nearest, math.nan), ".0%"),
    ]


def _calibration_table(evidence: Evidence, seeds: int) -> TextTable:
    def row(profile: Profile) -> list[str]:
        added = frames.additions(evidence, profile)
        return [
            profile.label,
            *map(number_cell, profile.calibration.mean()),
            *(
                number_cell(added[key][0], form) if len(added) else ""
                for key, form in shown.values()
            ),
        ]

    shown: dict[str, tuple[str, str]] = {}
    if any(profile.variants for profile in evidence.profiles):
        shown |= {"variants per text": ("variants_per_text", ".1f")}
    if any(profile.free_labels for profile in evidence.profiles):
        shown |= {"free labels": ("free_labels", ",.0f"), "right": ("free_labels_right", ".0%")}
    return TextTable(
        title="",
        caption=(
            f"The last model of each arm, trained again for {counted(seeds, 'typical seed')}. "
            "Confidence is the mean probability of its answers, and the calibration error is how "
            "far that is from its accuracy, over ten bands of confidence."
        ),
        header=["arm", "confidence", "accuracy", "calibration error", *shown],
        rows=[row(profile) for profile in evidence.profiles if profile.refits],
    )


def _rounds_table(evidence: Evidence, profile: Profile) -> TextTable:
    bought, usual = profile.bought, evidence.baseline.bought
    later = np.arange(1, bought["round"].max() + 1)
    spans = [[0], *(span.tolist() for span in np.array_split(later, _MOST_SPANS - 1) if len(span))]
    parts = [*(bought[bought["round"].isin(span)] for span in spans), bought, usual]
    shares = [part.label.value_counts(normalize=True, sort=False) for part in parts]
    shown = most_different(shares[-2] - shares[-1])
    return TextTable(
        title=f"{profile.label}: what it bought, by round",
        caption="Each class's share, and the mean length." + _left_out(profile, shown),
        header=[
            "round",
            *("-".join(map(str, dict.fromkeys((span[0], span[-1])))) for span in spans),
            *("all", "baseline"),
        ],
        rows=[
            *([name, *(f"{each[name]:.0%}" for each in shares)] for name in shown),
            ["(words)", *(f"{part.words.mean():,.1f}" for part in parts)],
        ],
    )


def _classes_table(evidence: Evidence, profile: Profile) -> TextTable:
    scores = frames.class_scores(evidence, profile).set_index("label")
    counts = profile.class_counts.mean(), evidence.baseline.class_counts.mean()
    shown = most_different(scores.f1_delta.dropna())
    return TextTable(
        title=f"{profile.label}: its last model, by class and by length",
        details=_lengths_table(evidence, profile),
        caption="Δ is the difference from the baseline." + _left_out(profile, shown),
        header=["class", "bought", "Δ bought", "precision", "recall", "F1", "Δ F1"],
        rows=[
            [
                name,
                f"{counts[0][name]:,.0f}",
                f"{counts[0][name] - counts[1][name]:+z,.0f}",
                *(number_cell(scores[key][name]) for key in ("precision", "recall", "f1")),
                number_cell(scores.f1_delta[name], "+.3f"),
            ]
            for name in shown
        ],
    )


def _lengths_table(evidence: Evidence, profile: Profile) -> TextTable:
    mine, theirs = (frames.length_scores(evidence, each) for each in (profile, evidence.baseline))
    return TextTable(
        title="",
        header=["words", "tested", "bought", "Δ bought", "accuracy", "Δ accuracy"],
        rows=[
            [
                own.words,
                *(f"{share:.1%}" for share in (own.share_tested, own.share_bought)),
                f"{own.share_bought - usual.share_bought:+z.1%}",
                number_cell(own.accuracy),
                number_cell(own.accuracy - usual.accuracy, "+.3f"),
            ]
            for (_, own), (_, usual) in zip(mine.iterrows(), theirs.iterrows(), strict=True)
        ],
    )


def _left_out(profile: Profile, shown: list[str]) -> str:
    classes = len(profile.classes)
    return (
        f" These {len(shown)} of the {classes} classes differ most." if len(shown) < classes else ""
    )


def _shown_text_rows(shown_text: ShownText) -> Iterator[list[str]]:
    text, label = _cut(shown_text.text, _LONGEST_TEXT), _cut(shown_text.label, 24)
    if shown_text.original:
        yield [_cut(shown_text.original, _LONGEST_TEXT), "original", label]
    if shown_text.true_label and shown_text.true_label != shown_text.label:
        label += f" (truly {_cut(shown_text.true_label, 16)})"
    yield [text, shown_text.kind, label]


def _cut(text: str, width: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= width else f"{text[: width - 1]}…"
