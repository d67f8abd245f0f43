"""A protocol applied to one data set: the split and schedule that all its arms share."""

from dataclasses import dataclass, replace

import numpy as np

from alharness.data.clean import Corpus
from alharness.data.rare import one_against_rest, read_generated, skewed_split
from alharness.data.split import Split, split
from alharness.records import DataSummary, digest
from alharness.running.protocol import Protocol, count_of
from alharness.running.schedule import Schedule, schedule_for
from alharness.text import content_words


@dataclass(frozen=True)
class Stage:
    split: Split
    schedule: Schedule
    data: DataSummary
    notices: list[str]


def stage_for(protocol: Protocol, corpus: Corpus, generated: str | None = None) -> Stage:
    if protocol.is_one_against_rest:
        corpus = one_against_rest(corpus, protocol.positive)
    parts, notices, fingerprint = _split(protocol, corpus), [corpus.notice], corpus.fingerprint
    if generated is not None:
        written, about_them = read_generated(generated, corpus, parts.test)
        parts, fingerprint = replace(parts, generated=written), digest([fingerprint, written.texts])
        notices.append(about_them)
    schedule = schedule_for(protocol, len(parts.pool))
    if limits := _shortfalls(protocol, parts, schedule):
        notices.append(f"{corpus.name} is small for this protocol: {'; '.join(limits)}.")
    data = DataSummary(
        name=corpus.name,
        fingerprint=fingerprint,
        classes=parts.n_classes,
        pool=len(parts.pool),
        test=len(parts.test),
    )
    return Stage(parts, schedule, data, notices)


def _split(protocol: Protocol, corpus: Corpus) -> Split:
    usable = np.arange(len(corpus.texts))
    if protocol.drop_longer_than is not None:
        lengths = np.array([len(" ".join(content_words(text))) for text in corpus.texts])
        usable = usable[lengths <= protocol.drop_longer_than]
    pool, test = (count_of(amount, len(usable)) for amount in (protocol.pool, protocol.test))
    if protocol.skew is None:
        return split(corpus, usable, pool=pool, test=test)
    return skewed_split(
        corpus, usable, skew=protocol.skew, test_positives=protocol.test_positives, pool=pool
    )


def _shortfalls(protocol: Protocol, parts: Split, schedule: Schedule) -> list[str]:
    pool, test = len(parts.pool), len(parts.test)
    found = []
    if protocol.skew is None and test < (wanted := count_of(protocol.test, pool + test)) - 1:
        found.append(f"the test set has {test:,} texts, not {wanted:,}")
    if isinstance(protocol.budget, int) and pool * schedule.label_price < protocol.budget:
        found.append(f"the pool of {pool:,} runs out before the budget of {protocol.budget:,}")
    if schedule.start == pool and protocol.start != protocol.budget:
        found.append("the starting set leaves a sampler nothing to choose (try --set start=10%)")
    return found
