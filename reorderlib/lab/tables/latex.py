"""A table as LaTeX. It needs the booktabs package and no other."""

import re

from reorderlib.lab.tables.layout import Cell, Column, Layout

_SPELLED = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "\N{GREEK SMALL LETTER TAU}": r"$\tau$",
    "\N{GREEK SMALL LETTER ALPHA}": r"$\alpha$",
    "\N{MINUS SIGN}": "$-$",
    "\N{LESS-THAN OR EQUAL TO}": r"$\le$",
    "\N{GREATER-THAN OR EQUAL TO}": r"$\ge$",
}
LONGEST_LINE = 50  # characters; a column with longer texts is wrapped
WIDEST_ROW = 90  # characters; about what a page holds


def _escape(text: str) -> str:
    spelled = "".join(_SPELLED.get(sign, sign) for sign in text)
    return re.sub(r"-(?=-)", "-{}", spelled)  # or two hyphens would become a dash


def _fraction(cell: Cell) -> str:
    """The point and the digits after it."""
    return cell.text[cell.text.index(".") :] if "." in cell.text else ""


def _number(cell: Cell, column: Column) -> str:
    text = cell.text.replace("-", "$-$")
    if cell.is_best:
        text = rf"{{\fontseries{{b}}\selectfont {text}}}"  # \textbf has wider digits, which would not line up
    # Invisible digits fill a shorter fraction, so that the points stand below each other.
    longest = max(map(_fraction, column.cells), key=len)
    if text and (missing := longest[len(_fraction(cell)) :]):
        text += rf"\phantom{{{missing}}}"
    if not column.has_intervals:
        return text
    interval = cell.interval.replace("-", "$-$")
    return rf"{text} & {{\scriptsize {interval}}}" if interval else f"{text} &"


def _cell(column: Column, row: int, is_published: bool) -> str:
    if column.is_numeric:
        return _number(column.cells[row], column)
    text = _escape(column.cells[row].text)
    return rf"\textit{{{text}}}" if text and is_published else text


def _heading(column: Column) -> str:
    heading = _escape(column.heading)
    return rf"\multicolumn{{2}}{{c}}{{{heading}}}" if column.has_intervals else heading


def _is_long(column: Column) -> bool:
    return any(len(cell.text) > LONGEST_LINE for cell in column.cells)


def _width(column: Column) -> int:
    """In characters, with the gap to the next column."""
    longest = max((len(cell.text) + len(cell.interval) for cell in column.cells), default=0)
    return max(min(longest, LONGEST_LINE), len(column.heading)) + 2


def _alignment(column: Column, layout: Layout) -> str:
    if column.has_intervals:
        return r"r@{\,}l"  # the value and its interval each have a column
    if _is_long(column):
        share = 0.5 / sum(map(_is_long, layout.columns))
        return rf"p{{{share:.2f}\linewidth}}"
    return "r" if column.is_numeric else "l"


def _line(cells: list[str]) -> str:
    line = " & ".join(cells) + r" \\"
    return "{}" + line if line.lstrip().startswith(("[", "*")) else line  # or the line before takes it as an option


def render(layout: Layout) -> str:
    """A `tabular`, with a rule between groups of rivals and a gap at the published rows."""
    alignments = "".join(_alignment(column, layout) for column in layout.columns)
    lines = [rf"\begin{{tabular}}{{{alignments}}}", r"\toprule"]
    lines.append(_line([_heading(column) for column in layout.columns]))
    for row, is_published in enumerate(layout.published):
        if row == 0 or layout.groups[row] != layout.groups[row - 1]:
            lines.append(r"\midrule")
        elif is_published != layout.published[row - 1]:
            lines.append(r"\addlinespace")
        lines.append(_line([_cell(column, row, is_published) for column in layout.columns]))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def advice(layout: Layout, tabular: str) -> list[str]:
    """What an author must know before the table will build, or fit a page."""
    found = []
    if re.search(r"[^\x00-\u017f\u2013\u2014\u2018\u2019\u201c\u201d\u2026]", tabular):  # beyond Latin text
        found.append("Has characters that pdfLaTeX may refuse: use XeLaTeX or LuaLaTeX, with a font that has them")
    if sum(map(_width, layout.columns)) > WIDEST_ROW:
        found.append(r"May be wider than the page: put it in \resizebox{\linewidth}{!}{...}, from the graphicx package")
    return found
