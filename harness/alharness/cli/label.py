"""`alharness label`."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from alharness.cli import options
from alharness.errors import UsageError
from alharness.notices import printable

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_COUNT = click.IntRange(1)


@click.command()
@click.argument("file", type=_FILE)
@click.option("--classes", multiple=True, metavar="A,B,C", help="The labels. [those in the file]")
@click.option("--next", "sheet", type=_COUNT, metavar="N", help="Write N texts for a spreadsheet.")
@click.option(
    "--for", "people", multiple=True, metavar="NAME", help="Give a person their own sheet. Repeats."
)
@click.option(
    "--release", multiple=True, metavar="NAME", help="Let others have a person's open texts."
)
@click.option("--review", is_flag=True, help="Go through ties, or answers that the model doubts.")
@click.option("--auto", is_flag=True, help="Write every row, with the model's label where needed.")
@click.option("--apply", "other", type=_FILE, metavar="OTHER", help="The same for another file.")
@click.option(
    "--test", "labelled", type=_FILE, metavar="OTHER", help="Score the model on a labelled file."
)
@click.option(
    "--export",
    "folder",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Write a model that runs without alharness.",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="Where --auto and --apply write: .csv, .jsonl, .xlsx or .parquet. [FILE.labelled.csv]",
)
@click.option(
    "--rename", multiple=True, metavar="OLD=NEW", help="Rename or merge a class. Repeats."
)
@click.option(
    "--from",
    "results",
    type=click.Path(path_type=Path),
    metavar="RESULTS",
    help="Take the next five from a benchmark's best arm, if it is better.",
)
@click.option("--model", metavar="NAME", help="The classifier. [logreg]")
@click.option("--first", metavar="NAME", help="How to choose the starting set. [random]")
@click.option("--start", type=_COUNT, metavar="N", help="Its size. [2 a class, at least 20]")
@click.option("--sampler", metavar="NAME", help="How to choose texts after that. [margin]")
@click.option("--augmenter", metavar="NAME", help="How to vary them, or add to them. [none]")
@click.option("--assistant", metavar="NAME", help="An LLM or a column that labels too. [none]")
@click.option("--batch", type=_COUNT, metavar="N", help="Answers per training. [12]")
@click.option("--seed", type=click.IntRange(0), metavar="N", help="For a new start. [0]")
@options.plugin
@options.text_column
@options.label_column
def label(
    file: Path,
    classes: tuple[str, ...],
    sheet: int | None,
    people: tuple[str, ...],
    release: tuple[str, ...],
    review: bool,
    auto: bool,
    other: Path | None,
    labelled: Path | None,
    folder: Path | None,
    out: Path | None,
    rename: tuple[str, ...],
    results: Path | None,
    seed: int | None,
    **choices: Any,
) -> None:
    """Label a file's most useful texts, and a model does the rest.

    FILE is never changed. Each answer is saved at once beside it. The next call goes on there,
    and remembers the classes, the columns and the other choices.
    """
    from alharness.workers.devices import worker_environment

    os.environ.update(worker_environment("auto"))  # Here the models train in this process.
    from alharness.labelling import tasks
    from alharness.labelling.export import export_model
    from alharness.labelling.opening import LabelOptions, opened

    if sum(map(bool, [auto, other, labelled, folder, sheet or review])) > 1:
        raise UsageError(
            "--auto, --apply, --test and --export go neither together, nor with --next or --review."
        )
    if out and not (auto or other):
        raise UsageError("--out goes with --auto or --apply.")
    if people and (review or not sheet):
        raise UsageError("--for goes with --next N, and not with --review.")
    names = classes[0].split(",") if len(classes) == 1 else classes
    choices["plugins"] = choices.pop("plugin")
    call = LabelOptions(
        given={name: _unless_empty(v) for name, v in choices.items() if v not in (None, ())},
        results=results,
        classes=[name.strip() for name in names if name.strip()],
        renames=[options.key_and_value(each, "--rename takes OLD=NEW") for each in rename],
        seed=seed,
        only_predicts=bool(other or labelled or folder),
        agree=_agree,
    )
    with opened(file, call) as labelling:
        session, _ = labelling
        for line in tasks.team(session, release):
            click.echo(printable(line))
        if auto:
            lines = tasks.auto(*labelling, out)
        elif other:
            lines = tasks.apply(*labelling, other, out)
        elif labelled:
            lines = tasks.test(*labelling, labelled)
        elif folder:
            lines = export_model(*labelling, folder)
        elif review:
            lines = tasks.review(*labelling, sheet)
        elif sheet:
            lines = tasks.next_sheet(*labelling, sheet, people)
        elif (rename or release or session.journal.people) and not sys.stdin.isatty():
            lines = tasks.assess(*labelling)
        else:
            lines = tasks.answer(*labelling)
        for line in lines:
            click.echo(printable(line))


def _agree() -> bool:
    """Ask whether to send the texts. The end of the input, as in a script, is a no."""
    try:
        return click.confirm("Send them?", err=True)
    except click.Abort:
        click.echo(err=True)
        return False


def _unless_empty(value: object) -> object:
    """An empty value forgets what an earlier call was given."""
    return tuple(filter(None, value)) if isinstance(value, tuple) else value
