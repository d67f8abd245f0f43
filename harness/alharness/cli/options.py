"""Options that several commands take."""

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
    "--text-column", metavar="NAME", help="A file's text column, where it cannot be told."
)
label_column = click.option(
    "--label-column", metavar="NAME", help="A file's label column, where it cannot be told."
)


def key_and_value(setting: str, usage: str) -> tuple[str, str]:
    key, equals, value = setting.partition("=")
    if not equals:
        raise UsageError(f"{usage}, not {setting!r}.")
    return key.strip(), value.strip()
