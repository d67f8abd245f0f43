"""`alharness plugin new` and `alharness plugin check`."""

from pathlib import Path

import click

from alharness.notices import printable


@click.group()
def plugin() -> None:
    """Start a plugin of your own, or check one."""


@plugin.command()
@click.argument("name")
@click.option(
    "--kind",
    type=click.Choice(
        ["sampler", "first", "augmenter", "expander", "model", "labeller", "dataset"]
    ),
    default="sampler",
    help="first picks a starting set; an expander is an augmenter that sees the pool. [sampler]",
)
def new(name: str, kind: str) -> None:
    """Make an installable package with a working example, in the folder NAME."""
    from alharness.scaffold import scaffold

    click.echo(scaffold(name, kind, Path()))


@plugin.command()
@click.argument("target", metavar="FILE_OR_MODULE")
@click.pass_context
def check(context: click.Context, target: str) -> None:
    """Run the conformance checks on all that a plugin offers."""
    from alharness.testing import check_plugin

    passed = failed = 0
    for result in check_plugin(target):
        click.echo(printable(str(result)))
        passed, failed = passed + result.passed, failed + (not result.passed)
    click.echo(f"{passed} passed, {failed} failed")
    context.exit(1 if failed else 0)
