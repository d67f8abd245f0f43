"""`alharness explain`."""

from typing import Any

import click

from alharness.cli import options
from alharness.cli.output import echo_data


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
@options.recorded_arms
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
    trusted: tuple[str, ...],
    **values: Any,
) -> None:
    """Say what each arm did differently from the baseline.

    It shows the classes and lengths that an arm bought, each class's F1, calibration, and a few
    of its texts. Records hold no text, so it finds the data as verify does.
    """
    from alharness.cli.replaying import Replaying

    replaying = Replaying(None, trusted, options.typed_by_user(values))
    # Workers start first, so that their imports overlap with this process's.
    with replaying.study.machines.workers() as workers:
        from alharness.analysis.table import View
        from alharness.explaining.entry import explanation_of

        results, view = replaying.results(folder), View(baseline=baseline, metric=metric)
        explanation = explanation_of(results, replaying.rebuilder(), workers, view, arms, seeds)
    echo_data(explanation.render(format))
    if plot:
        explanation.plot(plot)
