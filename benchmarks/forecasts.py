"""How well forecasts come true, on runs that went on beyond the point that they are made from.

    alharness bench --set budget=2048 --sampler margin --dataset trec6 --dataset sst5 --out long
    python benchmarks/forecasts.py long --known 512

Each arm's curve is cut at `--known`, and forecast for its last budget. The method was chosen on
CR, Subj, CLINC150, airline tweets, EmoInt, SMS spam, news headlines and Chinese shopping reviews.
docs/decisions.md has the figures for `logreg` on the other named data sets but imdb-full, and for
`sentence` on rotten-tomatoes and trec6.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from alharness.analysis.forecasts import arm_forecasts
from alharness.analysis.table import result_tables
from alharness.store.files import ArmRecords
from alharness.store.folder import Store


def cut(runs: ArmRecords, known: float) -> ArmRecords:
    """As if its protocol's budget had been `known`."""
    budgets = tuple(cost for cost in runs.arm.protocol.budgets if cost <= known)
    protocol = runs.arm.protocol.model_copy(update={"budgets": budgets})
    arm = runs.arm.model_copy(update={"protocol": protocol})
    records = [
        record.model_copy(update={"run": record.run.model_copy(update={"arm": arm})})
        for record in runs.records
    ]
    return replace(runs, arm=arm, records=records)


def trials(arms: list[ArmRecords], known: float) -> Iterator[dict[str, object]]:
    early = result_tables([cut(runs, known) for runs in arms])
    for whole, part in zip(result_tables(arms), early, strict=True):
        truths = {each.arm.label: each.curves[:, -1].mean() for each in whole.rows}
        for forecast in arm_forecasts(part):
            label, answer = forecast.row.arm.label, forecast.score_at(whole.budgets[-1])
            yield {
                "dataset": whole.setting.dataset,
                "model": whole.setting.model,
                "arm": label,
                "known": forecast.row.curves[:, -1].mean(),
                "truth": truths[label],
                **vars(answer),
                "error": answer.mean - truths[label],
                "holds": answer.low <= truths[label] <= answer.high,
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--known", type=float, default=512)
    options = parser.parse_args()
    found = pd.DataFrame(trials(Store(options.folder).latest(), options.known))
    print(found.round(3).to_string(index=False))
    made = found[found.status == "forecast"]
    print(
        f"\n{len(made)} forecasts: the median error is {made.error.abs().median():.4f} and the "
        f"largest {made.error.abs().max():.3f}. {made.holds.sum()} intervals hold the truth, and "
        f"their median reach is ±{(made.high - made.low).median() / 2:.3f}."
    )


if __name__ == "__main__":
    main()
