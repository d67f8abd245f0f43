"""`alharness.explain` and `alharness.picks`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Unpack

import pandas as pd

from alharness.analysis.settings import by_setting
from alharness.analysis.table import Test, View, arm_named, result_tables
from alharness.errors import MissingError, UsageError, check_name
from alharness.explaining.evidence import SEEDS, EvidenceCollector
from alharness.explaining.explanation import Explanation
from alharness.explaining.purchases import purchases_of
from alharness.results import Results, load
from alharness.roles import Kind
from alharness.study.options import DataOptions, listed_plugins, named_choices
from alharness.study.rebuild import Rebuilder, registry_for
from alharness.workers.devices import Device
from alharness.workers.local import Workers
from alharness.workers.machines import Machines


def explain(
    results: Results | str | Path = "results",
    *,
    arm: str | Sequence[str] = (),
    seeds: int = SEEDS,
    model: object = None,
    augmenter: object = None,
    policy: object = None,
    plugin: str | Path | Iterable[str | Path] = (),
    jobs: int | None = None,
    device: Device = "auto",
    test: Test | None = None,
    baseline: str | None = None,
    metric: str | None = None,
    **data: Unpack[DataOptions],
) -> Explanation:
    """Say what each arm did differently from the baseline, as `alharness explain` does.

    Records hold no text and no code. So pass what `bench` was given as `dataset`, `model`,
    `augmenter` or `policy`, unless it goes by a registered name. `arm` narrows it to some arms,
    and `seeds` says how many of each arm's last models are trained again.
    """
    given: dict[Kind, object] = {"model": model, "augmenter": augmenter, "policy": policy}
    objects = [(kind, each) for kind in given for _, each in named_choices(given[kind])]
    rebuilder = _rebuilder(plugin, data, objects)
    view = View(test, baseline, metric)
    arms = [arm] if isinstance(arm, str) else arm
    with Machines(jobs, device).workers() as workers:
        return explanation_of(_loaded(results), rebuilder, workers, view, arms, seeds)


def picks(
    results: Results | str | Path = "results",
    *,
    plugin: str | Path | Iterable[str | Path] = (),
    **data: Unpack[DataOptions],
) -> pd.DataFrame:
    """Return a row per pick, with its text and label, as `alharness export --picks` writes them."""
    return picks_frame(_loaded(results), _rebuilder(plugin, data))


def explanation_of(
    results: Results,
    rebuilder: Rebuilder,
    workers: Workers,
    view: View,
    arms: Sequence[str] = (),
    seeds: int = SEEDS,
) -> Explanation:
    if seeds < 0:
        raise UsageError(f"--seeds must be 0 or more, not {seeds}.")
    labels = {arm_named(name, results.arms) for name in arms}
    # A protocol's first metric is the one that it is judged by.
    main = {table.setting: table for table in result_tables(results.arms, view)[::-1]}
    return Explanation(
        EvidenceCollector(rebuilder, labels, seeds).collect([*main.values()][::-1], workers)
    )


def picks_frame(results: Results, rebuilder: Rebuilder) -> pd.DataFrame:
    parts = []
    for setting, group in by_setting(results.arms).items():
        try:
            splitter = rebuilder.prepared(group[0].arm).splitter
        except MissingError as error:
            raise UsageError(f"The picks cannot be given their texts: {error}.") from None
        for runs in group:
            rows, names = purchases_of(runs, splitter), setting.columns | runs.arm.plugins
            parts.append(rows.assign(**names).astype({"label": str})[[*names, *rows]])
    return pd.concat(parts, ignore_index=True)


def _loaded(results: Results | str | Path) -> Results:
    return results if isinstance(results, Results) else load(results)


def _rebuilder(
    plugin: str | Path | Iterable[str | Path],
    data: DataOptions,
    objects: Sequence[tuple[Kind, object]] = (),
) -> Rebuilder:
    for option in data:
        check_name("option", option, DataOptions.__annotations__)
    return Rebuilder(registry_for(listed_plugins(plugin)), data, objects=objects)
