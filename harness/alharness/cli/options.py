"""Options that several commands take."""

import click

plugin = click.option(
    "--plugin",
    "plugins",
    multiple=True,
    metavar="FILE_OR_MODULE",
    help="Load a plugin that is not installed. Repeats.",
)
folder = click.argument("folder", metavar="[DIR]", default="results")
text_column = click.option(
    "--text-column", metavar="NAME", help="A file's text column, where it cannot be told."
)
label_column = click.option(
    "--label-column", metavar="NAME", help="A file's label column, where it cannot be told."
)
