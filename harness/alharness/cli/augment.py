"""`alharness augment`."""

import click
import numpy as np

from alharness.cli import options
from alharness.cli.output import echo_data
from alharness.errors import UsageError
from alharness.notices import notice


@click.command()
@click.option("--augmenter", required=True, metavar="NAME", help="Such as plsda or plsda:n=3.")
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="[0]")
@options.plugin
@click.argument("text")
def augment(augmenter: str, seed: int, plugin: tuple[str, ...], text: str) -> None:
    """Print an augmenter's variants of a text, one per line."""
    from alharness.loop.contract import checked_variants
    from alharness.loop.randomness import seeded_like
    from alharness.registry.choice import choose
    from alharness.registry.discovery import Registry

    choice = choose(Registry(plugin), "augmenter", augmenter)
    if not hasattr(choice.build(), "augment"):
        raise UsageError(f"The {choice} varies no single text: it needs a whole run, in bench.")
    with seeded_like(rng := np.random.default_rng(seed)):
        returned = choice.fetched().augment([text], np.zeros(1, int), rng)
    [variants] = checked_variants(choice, returned, texts=1)
    for variant in variants:
        echo_data(variant.replace("\r", r"\r").replace("\n", r"\n") + "\n")
    if not variants:
        notice(f"The {choice} has no variant of this text.")
