"""`alharness export`."""

from typing import Any

import click

import alharness
from alharness.cli import options
from alharness.cli.output import echo_data


@click.command()
@options.folder
@click.option("--picks", is_flag=True, help="A row per pick instead, with its text and label.")
@options.data_supplies
def export(folder: str, picks: bool, plugins: tuple[str, ...], **supplies: Any) -> None:
    """Write every score in a results folder as CSV.

    Records hold no text, so --picks finds the data as verify does.
    """
    from alharness.render.formats import as_csv

    results = alharness.load(folder)
    if not picks:
        echo_data(as_csv(results.scores()))
        return

    from alharness.explaining.entry import picks_frame
    from alharness.registry.discovery import Registry
    from alharness.study.rebuild import Rebuilder, Supplies

    echo_data(as_csv(picks_frame(results, Rebuilder(Registry(plugins), Supplies(**supplies)))))
