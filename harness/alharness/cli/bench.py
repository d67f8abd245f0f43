"""`alharness bench`."""

from __future__ import annotations

from importlib import import_module
from itertools import product
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Any

import click

from alharness.cli import options
from alharness.notices import notice, printable

if TYPE_CHECKING:
    from alharness.results import Results


@click.command()
@click.argument("study", metavar="[STUDY.toml]", required=False)
@options.roles
@click.option("--dataset", multiple=True, metavar="NAME|PATH", help="The texts. [imdb]")
@click.option("--protocol", metavar="NAME|FILE", help="The rules. [quick]")
@click.option("--set", multiple=True, metavar="KEY=VALUE", help="Change a protocol key.")
@click.option("--seeds", type=int, metavar="N", help="Runs per arm. [the protocol's]")
@click.option("--ceiling", is_flag=True, help="Also train each model on the whole pool.")
@click.option("--out", metavar="DIR", help="Where records go. [results]")
@options.jobs
@options.device
@click.option("--scheduler", metavar="ADDRESS", help="Send the runs to a Dask cluster.")
@click.option("--generated", metavar="FILE", help="Written examples that a policy may buy.")
@options.plugin
@options.text_column
@options.label_column
@options.group_column
@click.option(
    "--no-baselines", is_flag=True, help="Do not add the baseline's start, sampler and augmenter."
)
@click.option(
    "--dry-run", is_flag=True, help="Check everything and list the arms, but run nothing."
)
def bench(study: str | None, dry_run: bool, **values: Any) -> None:
    """Run every combination of the choices, or the grids of a study file, and rank the arms.

    The options for plugins, --dataset and --set repeat. A name may carry parameters, as in
    ee:alpha=0.5,explore=0.25; `alharness list` shows them all. An option wins over the study
    file's. Finished runs are not made again.
    """
    from alharness.study.options import Study

    given: Any = options.typed_by_user(values)
    if given.pop("no_baselines", False):
        given["baselines"] = False
    if "set" in given:
        given["set"] = _crossed(given["set"])
    asked = Study.of(study, given)
    # Workers start first, so that their imports overlap with this process's.
    with asked.machines.workers() as workers:
        from alharness.benchmark import Benchmark, RunsFailedError

        benchmark = Benchmark(asked)
        if dry_run:
            click.echo("\n".join(map(printable, benchmark.describe())))
            return
        # The statistics and Matplotlib load while the runs are made.
        Thread(target=import_module, args=["alharness.render.curves"]).start()
        try:
            _show(benchmark.run(workers), asked.out)
        except RunsFailedError as error:
            _show(error.results, asked.out)
            raise


def _crossed(settings: tuple[str, ...]) -> list[dict[str, str]]:
    """Turn the values of `--set` into changes to the protocol. A key given twice makes two."""
    values: dict[str, list[str]] = {}
    for setting in dict.fromkeys(settings):
        key, value = options.key_and_value(setting, "--set takes KEY=VALUE, such as budget=256")
        values.setdefault(key, []).append(value)
    return [dict(zip(values, each, strict=True)) for each in product(*values.values())]


def _show(results: Results, folder: Path) -> None:
    if results.records:
        results.plot(folder / "curves.png")
        notice(f"The records are in {folder}, and the learning curves in {folder / 'curves.png'}")
    click.echo(results.render(), nl=False)
