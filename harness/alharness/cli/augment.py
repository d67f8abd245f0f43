"""`alharness augment`."""

import click
import numpy as np

from alharness.cli import options
from alharness.notices import notice


@click.command()
@click.option("--augmenter", required=True, metavar="NAME", help="Such as plsda or plsda:n=3.")
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="[0]")
@options.plugin
@click.argument("text")
def augment(augmenter: str, seed: int, plugins: tuple[str, ...], text: str) -> None:
    """Print an augmenter's variants of a text, one per line."""
    from alharness.registry.choice import choose
    from alharness.registry.discovery import Registry
    from alharness.running.contract import checked_variants

    choice = choose(Registry(plugins), "augmenter", augmenter)
    returned = choice.fetched().augment([text], np.zeros(1, int), np.random.default_rng(seed))
    [variants] = checked_variants(choice, returned, texts=1)
    for variant in variants:
        click.echo(variant.replace("\r", r"\r").replace("\n", r"\n"))
    if not variants:
        notice(f"The {choice} has no variant of this text.")
