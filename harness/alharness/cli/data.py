"""`alharness data`."""

from pathlib import Path

import click

from alharness.cli import options
from alharness.errors import UsageError


@click.command()
@click.argument("source", metavar="FILE")
@options.text_column
@options.label_column
@options.group_column
@click.option(
    "--set", "setting", metavar="positive=LABEL", help="Where texts have several labels, use one."
)
@options.plugin
def data(
    source: str,
    text_column: tuple[str, ...],
    label_column: str | None,
    group_column: str | None,
    setting: str | None,
    plugin: tuple[str, ...],
) -> None:
    """Show how a file is understood, and run nothing.

    That is its columns, its classes, its split, and what was merged, left out or grouped.
    FILE may be anything that bench takes as --dataset, such as a folder or a name.
    """
    from alharness.data.description import describe, describe_unlabelled
    from alharness.readers.columns import NoLabelsError
    from alharness.readers.read import Hints, read_unlabelled
    from alharness.registry.discovery import Registry
    from alharness.study.datasets import load_corpus, name_of

    usage = "--set takes positive=LABEL here"
    key, positive = options.key_and_value(setting, usage) if setting else ("positive", None)
    if key != "positive":
        raise UsageError(f"{usage}, not {setting!r}.")
    hints = Hints(
        text_column=text_column,
        label_column=label_column,
        group_column=group_column,
        positive=positive,
    )
    try:
        corpus = load_corpus(Registry(plugin), source, **hints)
        click.echo(describe(corpus))
    except NoLabelsError as refusal:
        if not Path(source).is_file():
            raise
        rows = read_unlabelled(source, text_column, label_column)
        why = str(refusal).removeprefix(f"{source}: ").removeprefix(f"{name_of(source)}: ")
        click.echo(describe_unlabelled(rows, name_of(source), why))
