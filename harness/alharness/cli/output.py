"""Writes results that hold users' text."""

import sys

import click

from alharness.notices import printable


def echo_data(text: str) -> None:
    """Byte for byte into a file or pipe, and harmlessly to a terminal."""
    if sys.stdout.isatty():
        click.echo("\n".join(map(printable, text.split("\n"))), nl=False)
    else:
        click.echo(text.encode(errors="backslashreplace"), nl=False)
