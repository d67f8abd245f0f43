"""Options that several commands take."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import click
from click.core import ParameterSource

from alharness.errors import UsageError
from alharness.roles import ROLES

plugin = click.option(
    "--plugin",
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
study_folder = click.argument("folder", metavar="[DIR]", required=False)
"""For a command with `--study`, whose file may name the folder."""
study = click.option("--study", metavar="FILE", help="Cover only the arms of this study file.")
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


roles = _together(
    *(
        click.option(f"--{role}", multiple=True, metavar="NAME", help=f"{r.help} [{r.default}]")
        for role, r in ROLES.items()
    )
)
recorded_data = _together(
    plugin,
    click.option("--dataset", multiple=True, metavar="PATH", help="A data set's file. Repeats."),
    click.option("--generated", metavar="FILE", help="The written examples that runs bought."),
    text_column,
    label_column,
)
"""The options with which a user names the data of records, which hold no path."""
recorded_arms = _together(
    recorded_data,
    click.option(
        "--trust",
        "trusted",
        multiple=True,
        metavar="NAME",
        help="A choice whose parameters name code or files, as it was given to bench. Repeats.",
    ),
)
"""Those options, and the one that lets records name code."""


def key_and_value(setting: str, usage: str) -> tuple[str, str]:
    key, equals, value = setting.partition("=")
    if not equals:
        raise UsageError(f"{usage}, not {setting!r}.")
    return key.strip(), value.strip()


def typed_by_user(values: dict[str, Any]) -> dict[str, Any]:
    """Leave out the options that only have their defaults, so that a study file's can hold."""
    source_of = click.get_current_context().get_parameter_source
    return {k: v for k, v in values.items() if source_of(k) is not ParameterSource.DEFAULT}
