"""Lays out what `alharness data` prints about a data set."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from rich.cells import cell_len, set_cell_size

from alharness.data.corpus import Corpus
from alharness.notices import counted, printable
from alharness.readers.rows import TextRows

_WIDTH = 100
_NAME_WIDTH = 40


def describe(corpus: Corpus) -> str:
    """Describe a data set's columns, classes and split, and what was merged or left out."""
    sizes, *remarks = corpus.remarks
    return _page(
        _wrapped(f"{sizes}."),
        _columns(corpus.rows.uses if corpus.rows else ()),
        _classes(corpus),
        _wrapped(_split(corpus)),
        _list(remarks) or ["No row was merged or left out."],
        [f"Fingerprint: {corpus.fingerprint}"],
    )


def describe_unlabelled(rows: TextRows, name: str, why: str) -> str:
    """Describe a table that `label` can open but `bench` cannot use, and say why not."""
    sizes, *remarks = rows.remarks()
    texts = [text for text in rows.texts if text.strip()][:3]
    return _page(
        _wrapped(f"{name}: {sizes}."),
        _columns(rows.uses),
        _grid([["First texts"], *([text] for text in texts)]),
        _list(remarks),
        _wrapped(f"alharness label can open it, but alharness bench would say: {why}"),
    )


def _columns(uses: Sequence[tuple[str, str]]) -> Iterator[str]:
    return _grid([["Column", "Used as"], *([name, use or "not used"] for name, use in uses)])


def _classes(corpus: Corpus) -> Iterator[str]:
    sizes = np.bincount(corpus.labels)
    _, firsts = np.unique(corpus.labels, return_index=True)
    columns = {
        "Class": list(corpus.classes),
        "Texts": [f"{size:,}" for size in sizes],
        "Share": [f"{share:.1%}" for share in sizes / sizes.sum()],
    }
    if corpus.in_test is not None:
        held_out = np.bincount(corpus.labels[corpus.in_test], minlength=len(sizes))
        columns["In test"] = [f"{size:,}" for size in held_out]
    columns["Example"] = [corpus.texts[at] for at in firsts]
    return _grid([list(columns), *zip(*columns.values(), strict=True)])


def _split(corpus: Corpus) -> str:
    if corpus.in_test is None:
        return "It has no split of its own, so the protocol draws the test texts."
    test = int(corpus.in_test.sum())
    training = counted(len(corpus.texts) - test, "text")
    return f"It has its own split: {training} to train on, and {test:,} to test on."


def _grid(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Yield aligned lines of a name, then numbers, then a text that is cut at the page's edge."""
    rows = [[printable(" ".join(cell[: 10 * _WIDTH].split())) for cell in row] for row in rows]
    widths = [min(max(map(cell_len, column)), _NAME_WIDTH) for column in zip(*rows, strict=True)]
    for *cells, text in rows:
        names = [set_cell_size(_cut(name, widths[0]), widths[0]) for name in cells[:1]]
        yield _cut("  ".join([*names, *map(str.rjust, cells[1:], widths[1:]), text]), _WIDTH)


def _cut(text: str, width: int) -> str:
    return text if cell_len(text) <= width else f"{set_cell_size(text, width - 3)}..."


def _list(remarks: Sequence[str]) -> list[str]:
    lines = [line for remark in remarks for line in _wrapped(f"- {remark}", indent="  ")]
    return ["While reading:", *lines] if lines else []


def _wrapped(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(printable(text), _WIDTH, subsequent_indent=indent, break_on_hyphens=False)


def _page(*blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, map("\n".join, blocks)))
