"""`alharness forecast`."""

from typing import Any

import click

import alharness
from alharness.cli import options
from alharness.cli.output import echo_data


@click.command()
@options.folder
@click.option(
    "--at", type=float, multiple=True, metavar="LABELS", help="What would these score? Repeats."
)
@click.option(
    "--target", type=float, multiple=True, metavar="SCORE", help="What would this take? Repeats."
)
@options.metric
@options.format
@options.plot
def forecast(folder: str, format: str, plot: str | None, **question: Any) -> None:
    """Extend each arm's learning curve beyond its budget.

    --at gives the score that more labels would reach, and --target the labels that a score would
    take, each with a 95% interval.
    """
    found = alharness.load(folder).forecast(**question)
    echo_data(found.render(format))
    if plot:
        found.plot(plot)
