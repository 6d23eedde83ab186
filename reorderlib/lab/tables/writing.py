"""Tables as CSV, Markdown, HTML and LaTeX. Text in a cell stays text in every format."""

import csv
import html
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from reorderlib import storage, terminal
from reorderlib.lab.tables import latex, markup
from reorderlib.lab.tables.layout import INTERVAL, Cell, Layout, arrange

#: A negative result, such as "-0.1 [-0.2, 0.0], n = 40". It can call nothing, so it needs no guard.
_NEGATIVE = rf"-[\d.]+(e-?\d+)?%?( {INTERVAL})?(, n = [\d,]+| \(n = \d+\))?$"
_FORMULA = re.compile(rf"(?!{_NEGATIVE})[-=+@\t\r]")
#: In many countries a spreadsheet also starts a cell after a semicolon or a tab.
_FORMULA_INSIDE = re.compile(r"[;\t][-=+@]|[;\t]\s+[=@]")


def _texts(table: pd.DataFrame, escape: Any) -> pd.DataFrame:
    def convert(cell: Any) -> Any:
        return escape(cell) if isinstance(cell, str) else cell

    return table.map(convert).rename(columns=convert)


def to_csv(table: pd.DataFrame) -> str:
    """CSV in which no text can run as a spreadsheet's formula."""
    safe = _texts(table, lambda text: f"'{text}" if _FORMULA.match(text) else text)
    text = safe.to_csv(index=False, float_format="%.6g", lineterminator="\n")
    if _FORMULA_INSIDE.search(text):
        return str(safe.to_csv(index=False, float_format="%.6g", lineterminator="\n", quoting=csv.QUOTE_ALL))
    return str(text)


def _shown(layout: Layout, escape: Callable[[str], str], bold: str, italic: str) -> pd.DataFrame:
    """Every cell as marked-up text. `bold` and `italic` are templates, such as "<b>{}</b>"."""

    def mark(cell: Cell, is_published: bool) -> str:
        text = bold.format(cell.text) if cell.is_best else escape(cell.text)
        text = f"{text} {cell.interval}".strip()
        return italic.format(text) if text and is_published else text

    rows = [[mark(column.cells[k], flag) for column in layout.columns] for k, flag in enumerate(layout.published)]
    return pd.DataFrame(rows, columns=[escape(column.heading) for column in layout.columns])


def _escape_markdown(text: str) -> str:
    # An underscore inside a word starts no emphasis, and reads better without a backslash.
    return re.sub(r"([\\|<>*`$&~]|\](?=\()|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", text)


def _to_markdown(layout: Layout) -> str:
    shown = _shown(layout, _escape_markdown, bold="**{}**", italic="*{}*")
    # A value comes before its interval, and some values have none, so those columns line up on the left.
    sides = ["right" if column.is_numeric and not column.has_intervals else "left" for column in layout.columns]
    return str(shown.to_markdown(index=False, disable_numparse=True, colalign=sides if len(shown) else None))


def to_html(layout: Layout) -> str:
    """The table as a notebook shows it."""
    shown = _shown(layout, lambda text: html.escape(text, quote=False), bold="<b>{}</b>", italic="<i>{}</i>")
    return str(shown.to_html(index=False, escape=False, border=0, classes="tex2jax_ignore"))


def write_table(table: pd.DataFrame, stem: Path | str, caption: str, **emphasis: Any) -> None:
    """Write `stem` as .csv, .md and .tex. For `best`, `lowest`, `within` and `published`, see `layout.arrange`.

    The CSV is for programs, so it keeps the columns' own names and has no emphasis.
    """
    layout = arrange(table, **emphasis)
    caption = layout.explain(caption)
    comment = f"% {terminal.printable(' '.join(caption.split()))}\n% Needs \\usepackage{{booktabs}}"
    tabular = latex.render(layout)
    comment += "".join(f"\n% {advice}" for advice in latex.advice(layout, tabular))
    storage.write_text(Path(f"{stem}.csv"), to_csv(table))
    storage.write_text(Path(f"{stem}.md"), f"{markup.inert(caption)}\n\n{_to_markdown(layout)}\n")
    storage.write_text(Path(f"{stem}.tex"), f"{comment}\n{tabular}")


def with_intervals(summary: pd.DataFrame, rows: str | list[str], columns: str, digits: int = 3) -> pd.DataFrame:
    """A `stats.summarize` table spread out for reading, with "value [low, high]" in each cell."""
    cells = [f"{r.value:.{digits}f} [{r.low:.{digits}f}, {r.high:.{digits}f}]" for r in summary.itertuples()]
    wide = summary.assign(cell=cells).pivot_table("cell", rows, columns, aggfunc="first", sort=False, fill_value="")
    return wide.rename_axis(columns=None).reset_index()
