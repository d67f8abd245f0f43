"""`alharness leaderboard`."""

from typing import Any

import click

import alharness
from alharness.cli import options


@click.command()
@options.folder
@click.option(
    "--format", type=click.Choice(["table", "csv", "json", "markdown", "latex"]), default="table"
)
@options.test
@click.option("--pairs", is_flag=True, help="Compare every pair of arms, at every budget.")
def leaderboard(folder: str, format: str, test: Any, pairs: bool) -> None:
    """Rank and test the arms in a results folder."""
    click.echo(alharness.load(folder).render(format, test=test, pairs=pairs), nl=False)
