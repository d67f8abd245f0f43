"""The evidence as tidy DataFrames. Each function gives the rows of one arm."""

import math

import pandas as pd

from alharness.explaining.differences import f1_gaps, largest_differences, length_label
from alharness.explaining.evidence import Evidence
from alharness.explaining.profile import Profile


def differences(evidence: Evidence, profile: Profile) -> pd.DataFrame:
    if profile is evidence.baseline:
        return pd.DataFrame()
    found = largest_differences(profile, evidence.baseline, evidence.rivals[profile])
    return pd.DataFrame({"difference": found})


def classes(evidence: Evidence, profile: Profile) -> pd.DataFrame:
    counts = profile.bought.groupby(["round", "label"], observed=False).size().unstack()
    runs = profile.bought.groupby("round").seed.nunique()
    found = pd.DataFrame(
        {
            "texts": counts.div(runs, axis=0).stack(),
            "share": counts.div(counts.sum(axis=1), axis=0).stack(),
        }
    ).reset_index()
    return found.assign(pool_share=evidence.pool_shares[found.label].to_numpy())


def lengths(_: Evidence, profile: Profile) -> pd.DataFrame:
    words = profile.bought.groupby("round").words
    return words.agg(mean_words="mean", median_words="median").reset_index()


def overlap(evidence: Evidence, profile: Profile) -> pd.DataFrame:
    others = [other for other in evidence.profiles if other is not profile]
    return pd.DataFrame(
        {"other": other.label, "shared": profile.overlap(other)} for other in others
    )


def class_scores(evidence: Evidence, profile: Profile) -> pd.DataFrame:
    if not profile.refits:
        return pd.DataFrame()
    means = {name: scores.mean() for name, scores in profile.class_scores.items()}
    means["f1_delta"] = f1_gaps(profile, evidence.baseline).mean()
    return pd.DataFrame(means).assign(seeds=len(profile.refits)).reset_index(names="label")


def length_scores(evidence: Evidence, profile: Profile) -> pd.DataFrame:
    if not (profile.refits and evidence.baseline.refits):
        return pd.DataFrame()
    bands = evidence.baseline.length_bands
    found = profile.by_length(bands).set_axis(list(map(length_label, bands)))
    return found.reset_index(names="words")


def calibration(_: Evidence, profile: Profile) -> pd.DataFrame:
    return profile.calibration.mean().to_frame().T if profile.refits else pd.DataFrame()


def additions(_: Evidence, profile: Profile) -> pd.DataFrame:
    variants, free = profile.variants, profile.free_labels
    row = {
        "variants_per_text": variants.per_text if variants else 0,
        "words_lost": variants.lost / variants.words if variants else math.nan,
        "words_gained": variants.added.total() / variants.words if variants else math.nan,
        "free_labels": free.given / len(profile.refits) if free else 0,
        "free_labels_right": free.right / free.given if free else math.nan,
    }
    return pd.DataFrame([row] if variants or free else [])


def examples(_: Evidence, profile: Profile) -> pd.DataFrame:
    return pd.DataFrame(profile.shown_texts)
