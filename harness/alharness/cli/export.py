"""`alharness export`."""

from typing import Any

import click

from alharness.cli import options
from alharness.cli.output import echo_data


@click.command()
@options.folder
@click.option("--picks", is_flag=True, help="A row per pick instead, with its text and label.")
@options.recorded_data
def export(folder: str, picks: bool, **values: Any) -> None:
    """Write every score in a results folder as CSV.

    Records hold no text, so --picks finds the data as verify does.
    """
    from alharness.cli.replaying import Replaying
    from alharness.explaining.entry import picks_frame
    from alharness.render.formats import as_csv

    replaying = Replaying(None, (), options.typed_by_user(values))
    results = replaying.results(folder)
    echo_data(as_csv(picks_frame(results, replaying.rebuilder()) if picks else results.scores()))
