"""Puts the texts and labels back beside the ids that records hold."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from alharness.data.split import Splitter, remembered_split
from alharness.errors import AlharnessError
from alharness.explaining.refit import class_names
from alharness.records import Receipt, Record
from alharness.store.files import ArmRecords

COLUMNS = ["seed", "round", "source", "id", "label", "text"]


def purchases_of(runs: ArmRecords, splitter: Splitter) -> pd.DataFrame:
    """Return a row per text, in the order of choice. Its `source` is a field of `Receipt`.

    `label` is the true class, also for a text that a policy only assumed to be negative.
    """
    rows = [row for record in runs.records for row in _rows(record, splitter)]
    frame = pd.DataFrame(rows, columns=COLUMNS)
    classes = pd.Index(class_names(splitter.corpus.classes))
    return frame.assign(label=pd.Categorical.from_codes(frame.label.to_numpy(int), classes))


def pool_shares(splitter: Splitter, seed: int) -> "pd.Series[float]":
    """Return each class's share of the pool, which is drawn by class and so alike for all seeds."""
    split = remembered_split(splitter, seed)
    counts = np.bincount(split.pool.labels, minlength=len(split.classes))
    return pd.Series(counts / counts.sum(), class_names(split.classes))


def _rows(record: Record, splitter: Splitter) -> Iterator[tuple[object, ...]]:
    seed = record.run.seed
    split = remembered_split(splitter, seed)
    for number, round_ in enumerate(record.rounds):
        for source in Receipt.model_fields:
            if not (ids := getattr(round_, source)):
                continue
            part = split.generated if source == "generated" else split.pool
            if part is None or not np.isin(ids, part.ids).all():
                raise AlharnessError(f"The record of {record.run} names texts outside its pool.")
            places = np.searchsorted(part.ids, ids)
            for id_, place, label in zip(ids, places, part.labels[places].tolist(), strict=True):
                yield seed, number, source, id_, label, part.texts[place]
