"""`alharness export`."""

import click

import alharness
from alharness.cli import options
from alharness.cli.output import echo_data


@click.command()
@options.folder
def export(folder: str) -> None:
    """Write every score in a results folder as CSV."""
    from alharness.results.formats import as_csv

    echo_data(as_csv(alharness.load(folder).scores()))
