"""`alharness list`."""

import click

from alharness.cli import options


@click.command("list")
@options.plugin
def list_plugins(plugin: tuple[str, ...]) -> None:
    """Show all plugins, their parameters and where they come from."""
    from alharness.registry.catalogue import catalogue
    from alharness.registry.discovery import Registry

    click.echo(catalogue(Registry(plugin)))
