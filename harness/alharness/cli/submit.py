"""`alharness submit`."""

import click

from alharness.cli import options
from alharness.notices import printable


@click.command()
@options.folder
@click.option("--to", required=True, metavar="LEADERBOARD", help="The leaderboard's folder.")
@click.option("--replace", is_flag=True, help="Replace the entries that are there already.")
@click.option(
    "--source",
    "sources",
    multiple=True,
    metavar="NAME=URL",
    help="Where a plugin or data set is published, if its package does not say. Repeats.",
)
@options.plugin
def submit(
    folder: str, to: str, replace: bool, sources: tuple[str, ...], plugin: tuple[str, ...]
) -> None:
    """Copy complete runs of a ranked protocol into a leaderboard."""
    from alharness.leaderboard.submit import submit
    from alharness.registry.discovery import Registry
    from alharness.store.folder import Store

    addresses = dict(options.key_and_value(each, "--source takes NAME=URL") for each in sources)
    lines = submit(Registry(plugin), Store(folder), Store(to), replace=replace, sources=addresses)
    click.echo("\n".join(map(printable, lines)))
