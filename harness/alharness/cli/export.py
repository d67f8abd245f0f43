"""`alharness export`."""

import click

import alharness
from alharness.cli import options


@click.command()
@options.folder
def export(folder: str) -> None:
    """Write every score in a results folder as CSV."""
    from alharness.results.formats import as_csv

    click.echo(as_csv(alharness.load(folder).scores()).encode(), nl=False)
