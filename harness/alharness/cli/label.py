"""`alharness label`."""

from pathlib import Path

import click

from alharness.cli import options
from alharness.errors import UsageError
from alharness.notices import counted, printable


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--classes", multiple=True, metavar="A,B,C", help="The labels. [those in the file]")
@click.option("--sampler", default="margin", metavar="NAME", help="How to choose texts. [margin]")
@click.option("--augmenter", default="none", metavar="NAME", help="How to vary them. [none]")
@click.option("--model", default="logreg", metavar="NAME", help="The classifier. [logreg]")
@click.option(
    "--batch", type=click.IntRange(1), default=12, metavar="N", help="Answers per training. [12]"
)
@click.option(
    "--next", "sheet", type=click.IntRange(1), metavar="N", help="Write N texts for a spreadsheet."
)
@click.option("--auto", is_flag=True, help="Write every row, with the model's label where needed.")
@click.option(
    "--out", type=click.Path(path_type=Path), help="Where --auto writes. [FILE.labelled.csv]"
)
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="For a new start. [0]")
@options.plugin
@options.text_column
@options.label_column
def label(
    file: Path,
    classes: tuple[str, ...],
    sampler: str,
    augmenter: str,
    model: str,
    batch: int,
    sheet: int | None,
    auto: bool,
    out: Path | None,
    seed: int,
    plugins: tuple[str, ...],
    text_column: tuple[str, ...],
    label_column: str | None,
) -> None:
    """Label a file's most useful texts, and a model does the rest.

    FILE is never changed. Each answer is saved at once beside it, and the next call goes on there.
    """
    from alharness.labelling.auto import write_labelled
    from alharness.labelling.opening import opened, strategy_for
    from alharness.labelling.sheets import SKIP, write_batch
    from alharness.labelling.source import Source
    from alharness.labelling.terminal import converse
    from alharness.registry.discovery import Registry

    if auto and sheet:
        raise UsageError("Give either --auto or --next.")
    if out and not auto:
        raise UsageError("--out goes with --auto.")
    names = classes[0].split(",") if len(classes) == 1 else classes
    strategy = strategy_for(
        Registry(plugins), {"sampler": sampler, "augmenter": augmenter, "model": model}
    )
    source = Source(file, text_column, label_column)
    with opened(
        source, strategy, [name.strip() for name in names if name.strip()], seed
    ) as session:
        if auto:
            out = out or source.beside("labelled.csv")
            rows = write_labelled(session, out)
            done = (
                f"Wrote {out}: {counted(rows['person'], 'row')} labelled by a person, "
                f"{rows['model']:,} by the model."
            )
        elif not sheet:
            converse(session, batch)
            done = (
                f"{counted(len(session.journal.answers), 'answer')} saved. Run this again to go "
                "on, or with --auto to label the rest."
            )
        elif written := write_batch(session, sheet):
            done = (
                f"Wrote {counted(written[1], 'text')} to {written[0]}. Fill in its label column "
                f"with {', '.join(session.classes)} or {SKIP} to skip, save it, and run this again."
            )
        else:
            done = "No text is left to ask about."
        click.echo(printable(done))
        click.echo(session.estimate())
