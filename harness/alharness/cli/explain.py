"""`alharness explain`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from alharness.cli import options
from alharness.cli.output import echo_data

if TYPE_CHECKING:
    from alharness.analysis.contests import View
    from alharness.explaining.explanation import Explanation


@click.command()
@options.folder
@click.option(
    "--arm", "arms", multiple=True, metavar="ARM", help="Only this arm, as printed. Repeats."
)
@options.baseline
@options.metric
@click.option("--seeds", default=3, metavar="N", help="Last models to train again, per arm. [3]")
@click.option("--format", type=click.Choice(["table", "markdown"]), default="table")
@options.plot
@options.supplies
@options.jobs
@options.device
def explain(
    folder: str,
    arms: tuple[str, ...],
    baseline: str | None,
    metric: str | None,
    seeds: int,
    format: str,
    plot: str | None,
    plugins: tuple[str, ...],
    jobs: int | None,
    device: Any,
    **supplies: Any,
) -> None:
    """Say what each arm did differently from the baseline.

    It shows the classes and lengths that an arm bought, each class's F1, calibration, and a few
    of its texts. Records hold no text, so it finds the data as verify does.
    """
    from alharness.analysis.contests import View

    view = View(baseline=baseline, metric=metric)
    explanation = explained(folder, view, plugins, supplies, jobs, device, arms=arms, seeds=seeds)
    echo_data(explanation.render(format))
    if plot:
        explanation.plot(plot)


def explained(
    folder: str,
    view: View,
    plugins: tuple[str, ...],
    supplies: dict[str, Any],
    jobs: int | None,
    device: Any,
    **scope: Any,
) -> Explanation:
    from alharness.workers.machines import Machines

    # Workers start first, so that their imports overlap with this process's.
    with Machines(jobs, device).workers() as workers:
        from alharness.explaining.entry import explanation_of
        from alharness.registry.discovery import Registry
        from alharness.results import load
        from alharness.study.rebuild import Rebuilder, Supplies

        rebuilder = Rebuilder(Registry(plugins), Supplies(**supplies))
        return explanation_of(load(folder), rebuilder, workers, view, **scope)
