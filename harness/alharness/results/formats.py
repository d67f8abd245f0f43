"""Writes tables and frames out. In every format, a name from a plugin or data set stays text."""

import io
import json
import re
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import replace

import pandas as pd

from alharness.notices import printable
from alharness.results.tables import TextTable

WIDTH = 100

_FORMULA = re.compile(r"[\t\r]|\s*(?:[=@]|[+-](?![\d.,]*\d(?:e[+-]?\d+)?\Z))")
# Nor may a name become a link or, at the start of a remark, a heading or a list.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&$~]|^(?:#|[+-](?= ))|:(?=//)|(?<=www)\.")
_MINUS = re.compile(r"^-(?=\d)")
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "Δ": r"$\Delta$",
    "±": r"$\pm$",
}


def spreadsheet_safe(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def as_csv(frame: pd.DataFrame) -> str:
    return frame.map(spreadsheet_safe).to_csv(index=False, lineterminator="\n")


def as_json(frame: pd.DataFrame) -> str:
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return json.dumps(rows, indent=1) + "\n"


def _terminal(table: TextTable) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Table as Grid
    from rich.text import Text

    widths = [max(map(len, column)) for column in zip(table.header, *table.rows, strict=True)]
    is_roomy = sum(widths) + 2 * (len(widths) - 1) <= WIDTH
    padding = (0, 1, 0, 0) if is_roomy else 0
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=padding)
    for column, name in enumerate(table.header):
        is_text = column in table.text_columns
        grid.add_column(
            Text(printable(name)),
            justify="left" if is_text else "right",
            overflow="fold",
            no_wrap=bool(table.text_columns) and column > 0,
        )
    for row in table.rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    drawn = io.StringIO()
    Console(file=drawn, width=WIDTH, color_system=None, force_jupyter=False).print(grid)

    def paragraphs(*texts: str) -> str:
        return "\n".join(
            textwrap.fill(printable(t), WIDTH, break_on_hyphens=False) for t in texts if t
        )

    lines = "\n".join(line.rstrip() for line in drawn.getvalue().splitlines())
    details = _terminal(table.details) if table.details else ""
    parts = (paragraphs(table.title, table.caption), lines, details, paragraphs(*table.remarks))
    return "\n\n".join(filter(None, parts))


def _markdown(table: TextTable) -> str:
    def text(cell: str) -> str:
        return _MARKDOWN.sub(r"\\\g<0>", printable(cell))

    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    rule = (":--" if column in table.text_columns else "--:" for column in range(len(table.header)))
    grid = [line(map(text, table.header)), line(rule), *(line(map(text, r)) for r in table.rows)]
    details = _markdown(table.details) if table.details else ""
    heading = table.title and f"### {text(table.title)}"
    parts = (heading, text(table.caption), "\n".join(grid), details)
    return "\n\n".join(filter(None, (*parts, *map(text, table.remarks))))


def _latex(table: TextTable) -> str:
    """It needs no package. The details get a float of their own, so that each fits a page."""
    caption = " ".join(filter(None, (f"{table.title}.", table.caption)))
    remarks = _latex_text(" ".join(table.remarks))
    lines = [
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{_latex_text(caption)}}}\smallskip",
        r"\sbox0{%",
        *_tabular(table),
        r"}% Shrinks to the line's width, if it must and graphicx is loaded.",
        r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\box0}}\fi\fi",
        r"\makebox[\linewidth]{\box0}",
        *([rf"\par\medskip\parbox{{\linewidth}}{{{remarks}}}"] if remarks else []),
        r"\end{table}",
        *(["", _latex(replace(table.details, title=table.title))] if table.details else []),
    ]
    return "\n".join(lines)


def _tabular(table: TextTable) -> list[str]:
    def line(cells: Iterable[str]) -> str:
        return " & ".join(_MINUS.sub("$-$", _latex_text(cell)) for cell in cells) + r" \\"

    sides = "".join("l" if c in table.text_columns else "r" for c in range(len(table.header)))
    return [
        rf"\begin{{tabular}}{{{sides}}}",
        *(r"\hline", line(table.header), r"\hline", *map(line, table.rows), r"\hline"),
        r"\end{tabular}%",
    ]


def _latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", printable(text).translate(str.maketrans(_LATEX)))


TABLE_FORMATS: dict[str, Callable[[TextTable], str]] = {
    "table": _terminal,
    "markdown": _markdown,
    "latex": _latex,
}
FRAME_FORMATS: dict[str, Callable[[pd.DataFrame], str]] = {"csv": as_csv, "json": as_json}
