"""A protocol applied to one data set: the splits and the spending that all its arms share."""

from dataclasses import dataclass, replace

import numpy as np

from alharness.data.corpus import Corpus
from alharness.data.rare import one_against_rest, read_generated
from alharness.data.split import Sizes, Split, Splitter
from alharness.errors import UsageError
from alharness.loop.spending import Spending, fitting_in, money
from alharness.records import DataSummary, Grouping, digest, sketch_of_texts
from alharness.study.protocol import Protocol, count_of
from alharness.text import content_words


@dataclass(frozen=True)
class PreparedData:
    corpus: Corpus
    """The whole data set, of which the splitter keeps only what workers need."""
    splitter: Splitter
    spending: Spending
    data: DataSummary
    notices: list[str]
    """What was read, merged and left out, and where the data are too small for the protocol."""


def prepare_data(protocol: Protocol, corpus: Corpus, generated: str | None) -> PreparedData:
    """Apply a protocol to a corpus. `generated` names a file of written examples."""
    if protocol.is_one_against_rest:
        corpus = one_against_rest(corpus, protocol.positive)
    notices, fingerprint, written = [corpus.notice], corpus.fingerprint, None
    if generated is not None:
        written, about_them = read_generated(generated, corpus)
        fingerprint = digest([fingerprint, written])
        notices.append(about_them)
    usable = np.arange(len(corpus.texts))
    if protocol.drop_longer_than is not None:
        lengths = np.array([len(" ".join(content_words(text))) for text in corpus.texts])
        usable = usable[lengths <= protocol.drop_longer_than]
    pool, test = (count_of(amount, len(usable)) for amount in (protocol.pool, protocol.test))
    sizes = Sizes(pool, test, protocol.skew, protocol.test_positives)
    splitter = Splitter.of(
        replace(corpus, rows=None), usable, sizes, protocol.split == "fixed", written
    )
    split = splitter.first_split
    spending = spending_for(protocol, len(split.pool))
    if splitter.twins_left_out:
        notices.append(
            f"{corpus.name}: texts left out because they differ from another only in case, "
            f"punctuation or spacing: {splitter.twins_left_out:,}."
        )
    if limits := _shortfalls(protocol, split, spending, splitter.twins_left_out):
        notices.append(f"{corpus.name} is small for this protocol: {'; '.join(limits)}.")
    data = DataSummary(
        name=corpus.name,
        fingerprint=fingerprint,
        classes=len(split.classes),
        pool=len(split.pool),
        test=len(split.test),
        grouping=Grouping(column=corpus.groups.column) if corpus.groups else None,
        texts=sketch_of_texts(corpus.hashes),
    )
    return PreparedData(corpus, splitter, spending, data, notices)


def spending_for(protocol: Protocol, pool: int) -> Spending:
    price = protocol.prices.label

    def cost_of(amount: int | str) -> float:
        return amount if isinstance(amount, int) else money(count_of(amount, pool) * price)

    start, batch = (min(count_of(size, pool), pool) for size in (protocol.start, protocol.batch))
    first, budget = money(start * price), cost_of(protocol.budget)
    if protocol.prices.generate is None:
        budget = min(budget, money(pool * price))
    if max(first, price) > budget:
        raise UsageError(
            f"The budget ({budget:,g}) does not pay for the start ({first or price:,g})."
        )
    if "f1_remainder" in protocol.metrics and budget >= money(pool * price):
        raise UsageError(f"f1_remainder needs a budget below the pool's {pool:,} texts.")
    points = [cost_of(amount) for amount in protocol.score_at] or [
        money(labels * price) for labels in range(start, fitting_in(budget, price) + 1, batch)
    ]
    return Spending(
        start=start,
        batch=batch,
        budgets=tuple(sorted({point for point in points if first <= point < budget} | {budget})),
        scores_only_at_budgets=bool(protocol.score_at),
        label_price=price,
        generate_price=protocol.prices.generate,
    )


def _shortfalls(protocol: Protocol, parts: Split, spending: Spending, twins: int) -> list[str]:
    pool, test = len(parts.pool), len(parts.test)
    found = []
    if (
        protocol.skew is None
        and test < (wanted := count_of(protocol.test, pool + test)) - 1 - twins
    ):
        found.append(f"the test set has {test:,} texts, not {wanted:,}")
    if isinstance(protocol.budget, int) and pool * spending.label_price < protocol.budget:
        found.append(f"the pool of {pool:,} runs out before the budget of {protocol.budget:,}")
    if spending.start == pool and protocol.start != protocol.budget:
        found.append("the starting set leaves a sampler nothing to choose (try --set start=10%)")
    return found
