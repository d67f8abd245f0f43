"""Options that several commands take."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import click

from alharness.errors import UsageError

plugin = click.option(
    "--plugin",
    "plugins",
    multiple=True,
    metavar="FILE_OR_MODULE",
    help="Load a plugin that is not installed. Repeats.",
)
jobs = click.option("--jobs", type=int, metavar="N", help="Runs side by side. [all cores]")
device = click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "gpu"]),
    default="auto",
    help="Where networks train. [auto]",
)
test = click.option(
    "--test",
    type=click.Choice(["welch", "paired"]),
    help="What the verdict comes from. [paired; welch for a fixed split]",
)
baseline = click.option(
    "--baseline",
    metavar="ARM",
    help="Compare with this arm, as a table prints it. [the protocol's]",
)
metric = click.option("--metric", metavar="NAME", help="Such as accuracy or mcc. [the protocol's]")
folder = click.argument("folder", metavar="[DIR]", default="results")
text_column = click.option(
    "--text-column",
    multiple=True,
    metavar="NAME",
    help="A file's text column, where it cannot be told. Repeats, to join several.",
)
label_column = click.option(
    "--label-column", metavar="NAME", help="A file's label column, where it cannot be told."
)
group_column = click.option(
    "--group-column",
    metavar="NAME|none",
    help="Texts with one value here stay on one side of a split. [a thread, author or customer]",
)
format = click.option(
    "--format", type=click.Choice(["table", "csv", "json", "markdown", "latex"]), default="table"
)
plot = click.option("--plot", metavar="FILE", help="Also draw it, as .png, .svg or .pdf.")


def _together(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda command: reduce(lambda inner, option: option(inner), options[::-1], command)


data_supplies = _together(
    plugin,
    click.option(
        "--dataset", "datasets", multiple=True, metavar="PATH", help="A data set's file. Repeats."
    ),
    click.option("--generated", metavar="FILE", help="The written examples that runs bought."),
    text_column,
    label_column,
)
"""What it takes to find the data of a record, which names no path."""
supplies = _together(
    data_supplies,
    click.option(
        "--trust",
        "trusted",
        multiple=True,
        metavar="NAME",
        help="A choice whose parameters name code or files, as it was given to bench. Repeats.",
    ),
)
"""And its plugins."""


def key_and_value(setting: str, usage: str) -> tuple[str, str]:
    key, equals, value = setting.partition("=")
    if not equals:
        raise UsageError(f"{usage}, not {setting!r}.")
    return key.strip(), value.strip()
