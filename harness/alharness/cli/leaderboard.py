"""`alharness leaderboard`."""

from typing import Any

import click

import alharness
from alharness.cli import options
from alharness.cli.output import echo_data


@click.command()
@options.study_folder
@options.study
@options.format
@options.test
@options.baseline
@options.metric
@click.option("--pairs", is_flag=True, help="Compare every pair of arms, at every budget.")
@click.option(
    "--across",
    type=click.Choice(["datasets", "models"]),
    help="Test each arm over all data sets, or the models against each other.",
)
def leaderboard(folder: str | None, study: str | None, format: str, **view: Any) -> None:
    """Rank and test the arms in a results folder."""
    echo_data(alharness.load(folder, study=study).render(format, **view))
