"""Writes the text of `alharness list`: every plugin, with its help and its parameters."""

import inspect
import textwrap
import tomllib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from alharness.notices import printable
from alharness.registry.discovery import KINDS, Offer, Registry
from alharness.registry.parameters import REQUIRED, parameters_of, spell_value

_NAME_WIDTH = 20


def catalogue(registry: Registry) -> str:
    """Return the listing, with a section for each kind of plugin and each package."""
    sections = []
    for kind in KINDS:
        by_origin: dict[str, list[Offer]] = {}
        for offer in chain.from_iterable(registry.offers(kind).values()):
            by_origin.setdefault(str(offer.origin), []).append(offer)
        for origin, offers in by_origin.items():
            lines = [f"--{kind}, from {origin}", *chain.from_iterable(map(_lines, offers))]
            sections.append("\n".join(map(printable, lines)))
    return "\n\n".join(sections)


def _lines(offer: Offer) -> Iterator[str]:
    yield f"  {offer.name:{_NAME_WIDTH - 3}} {_help(offer)}".rstrip()
    if offer.kind not in ("protocol", "metric"):
        defaults = (
            f"{name}={'...' if parameter.default is REQUIRED else spell_value(parameter.default)}"
            for name, parameter in parameters_of(offer.target).items()
        )
        for line in textwrap.wrap(", ".join(defaults), 100 - _NAME_WIDTH, break_on_hyphens=False):
            yield " " * _NAME_WIDTH + line


def _help(offer: Offer) -> str:
    if offer.kind != "protocol":
        return (inspect.getdoc(offer.target) or "").partition("\n")[0]
    try:
        return str(tomllib.loads(Path(offer.target).read_text("utf-8-sig")).get("description", ""))
    except (OSError, ValueError) as error:
        return f"Cannot be read: {error}"
