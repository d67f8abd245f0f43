"""Tables as LaTeX that compiles with no package, whatever the names in them."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import count, groupby

from alharness.notices import notice, printable
from alharness.records import digest
from alharness.render.tables import TextTable

_ROWS_PER_PAGE = 40
_ENTRY_NAME_WIDTH = 15
_CHARACTERS_PER_LINE = 84
_MINUS = re.compile(r"^-(?=\d)")
_GREEK = (
    "α alpha β beta γ gamma δ delta ε varepsilon ϵ epsilon ζ zeta η eta θ theta ι iota κ kappa "
    "λ lambda μ mu µ mu ν nu ξ xi π pi ρ rho σ sigma ς varsigma τ tau υ upsilon φ varphi ϕ phi "
    "χ chi ψ psi ω omega Γ Gamma Δ Delta Θ Theta Λ Lambda Ξ Xi Π Pi Σ Sigma Υ Upsilon Φ Phi "
    "Ψ Psi Ω Omega"
)
_GREEK_LIKE_LATIN = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
_GREEK_ACCENTS = {"\u0301": "acute", "\u0308": "ddot"}
_SIGNS = "± pm × times · cdot ≤ leq ≥ geq ≈ approx ≠ neq → rightarrow ∞ infty"
_SPELLED = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{sign: f"$\\{name}$" for sign, name in re.findall(r"(\S) (\w+)", f"{_GREEK} {_SIGNS}")},
    **{greek: f"${latin}$" for greek, latin in _GREEK_LIKE_LATIN.items()},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "−": "$-$",
}
# What pdfLaTeX sets in its default font encoding, besides ASCII.
_ACCENTS = frozenset("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327")
_OTHER_LETTERS = frozenset("ßæÆøØœŒłŁı–—‘’“”…")


def as_latex(table: TextTable, part: str = "") -> str:
    """Write a table as LaTeX. A long or wide one becomes several floats, which each fit a page."""
    per_page = _ROWS_PER_PAGE - _ROWS_PER_PAGE % table.rows_per_entry
    pieces = [
        _tabular(narrow, narrow.rows[start : start + per_page])
        for narrow in (_narrow_parts(table) if table.can_be_cut else [table])
        for start in range(0, max(len(narrow.rows), 1), per_page)
    ]
    caption = _text(" ".join(filter(None, (f"{table.title}.", table.caption))))
    floats = [
        _float(
            piece,
            caption if number == 1 else _text(f"{table.title}, continued."),
            _label(table) + part + (f"-{number}" if number > 1 else ""),
            _text(" ".join(table.remarks)) if number == len(pieces) else "",
        )
        for number, piece in enumerate(pieces, 1)
    ]
    if table.details:
        floats.append(as_latex(replace(table.details, title=table.title), "-details"))
    return "\n\n".join(floats)


def _narrow_parts(table: TextTable) -> Iterator[TextTable]:
    """Cut a wide table into parts that fit a line, and repeat the first column in each."""
    widths = [1 + max(map(len, column)) for column in zip(table.header, *table.rows, strict=True)]
    groups = [[0, 1]]
    for column in range(2, len(widths)):
        if sum(widths[each] for each in (*groups[-1], column)) > _CHARACTERS_PER_LINE:
            groups.append([0])
        groups[-1].append(column)
    for group in groups:
        header, *rows = ([row[each] for each in group] for row in (table.header, *table.rows))
        yield replace(table, header=header, rows=[row for row in rows if any(row[1:])])


def _float(tabular: Iterable[str], caption: str, label: str, remarks: str) -> str:
    lines = [
        r"\begin{table}[htbp]",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{caption}}}\label{{{label}}}\smallskip",
        r"\sbox0{%",
        *tabular,
        r"}% Shrinks to the line's width, if it must and graphicx is loaded.",
        r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\box0}}\fi\fi",
        r"\makebox[\linewidth]{\box0}",
        *([rf"\par\medskip\parbox{{\linewidth}}{{{remarks}}}"] if remarks else []),
        r"\end{table}",
    ]
    return "\n".join(lines)


def _label(table: TextTable) -> str:
    """Make the label from the title, so that a paper's references outlast new runs."""
    words = re.findall("[a-z0-9]+", table.title.lower())
    if not table.text_columns:  # Several tables by budget share a title.
        words.append(digest([table.title, table.header])[:6])
    elif not table.title.isascii():
        words.append(digest(table.title)[:6])
    return f"tab:{'-'.join(words)}"


def _tabular(table: TextTable, rows: Sequence[Sequence[str]]) -> list[str]:
    def line(cells: Iterable[str]) -> str:
        return " & ".join(_MINUS.sub("$-$", _text(cell)) for cell in cells) + r" \\"

    def entry(rows: Sequence[Sequence[str]]) -> str:
        """Set the rows that belong together, with their name broken over them."""
        if len(rows) == 1:
            return line(rows[0])
        lines = (line([name, *row[1:]]) for name, row in zip(_broken(rows), rows, strict=True))
        return "\n".join(lines) + "[2pt]"

    sides = "".join("l" if c in table.text_columns else "r" for c in range(len(table.header)))
    height = table.rows_per_entry
    entries = (entry(rows[start : start + height]) for start in range(0, len(rows), height))
    return [
        rf"\begin{{tabular}}{{{sides}}}",
        *(r"\hline", line(table.header), r"\hline", *entries, r"\hline"),
        r"\end{tabular}%",
    ]


def _broken(rows: Sequence[Sequence[str]]) -> list[str]:
    """Break the name in the first cell into a line for each of these rows."""
    name = rows[0][0]
    widths = count(_ENTRY_NAME_WIDTH)
    lines = next(ls for w in widths if len(ls := textwrap.wrap(name, w)) <= len(rows))
    return lines + [""] * (len(rows) - len(lines))


def _text(text: str) -> str:
    runs = groupby(unicodedata.normalize("NFC", printable(text)), _any_engine_sets)
    spelled = (
        "".join(map(_spelled, run)) if is_set else _in_another_script("".join(run))
        for is_set, run in runs
    )
    return re.sub("-(?=-)", "-{}", "".join(spelled))


def _spelled(character: str) -> str:
    if not _is_accented_greek(character):
        return _SPELLED.get(character, character)
    letter, *accents = list(unicodedata.normalize("NFD", character))
    formula = _SPELLED[letter].strip("$")
    for accent in accents:
        formula = rf"\{_GREEK_ACCENTS[accent]}{{{formula}}}"
    return f"${formula}$"


def _is_accented_greek(character: str) -> bool:
    letter, *accents = list(unicodedata.normalize("NFD", character))
    is_greek = "Α" <= letter <= "ω" and letter in _SPELLED
    return is_greek and bool(accents) and _GREEK_ACCENTS.keys() >= set(accents)


def _any_engine_sets(character: str) -> bool:
    if character.isascii() or character in _SPELLED or character in _OTHER_LETTERS:
        return True
    accents = unicodedata.normalize("NFD", character)[1:]
    is_accented_latin = character < "ƀ" and bool(accents) and _ACCENTS.issuperset(accents)
    return is_accented_latin or _is_accented_greek(character)


@cache  # So that the notice comes once for each name.
def _in_another_script(text: str) -> str:
    """XeLaTeX and LuaLaTeX get the characters. pdfLaTeX would stop, so it gets a hint instead."""
    notice(
        f"pdfLaTeX cannot set {text}. Compile the tables with XeLaTeX or LuaLaTeX, and a font that "
        r"has it: \usepackage{ctex} loads one for Chinese, and \setmainfont of fontspec any other."
    )
    return rf"{{\ifdefined\Umathcode {text}\else(use XeLaTeX)\fi}}"
