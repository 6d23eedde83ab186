"""How a table is shown in any format: its headings, its digits, which cells are best and which rows are published."""

import math
import re
from collections.abc import Collection, Sequence
from numbers import Real
from typing import Any, NamedTuple

import pandas as pd

from reorderlib import terminal

NAMES = {
    "pmr": "PMR",
    "tau": "Kendall's \N{GREEK SMALL LETTER TAU}",
    "lcs": "LCS",
    "rouge_s": "ROUGE-S",
    "bleu": "BLEU",
    "alpha": "Krippendorff's \N{GREEK SMALL LETTER ALPHA}",
    "n_sentences": "sentences",
    "decoder_steps": "decoder steps",
    "mean_length": "mean length",
}
INTERVAL = r"\[-?(?:[\d.]+|inf), -?(?:[\d.]+|inf)\]"
#: Text that is a result: "0.81" or "0.81 [0.79, 0.83]". Without a point or an interval it may be an id, such as "007".
_RESULT = re.compile(rf"(-?\d+(?:\.\d+|(?= \[)))(?: ({INTERVAL}))?", re.ASCII)
Names = str | Sequence[str]


class Cell(NamedTuple):
    text: str
    interval: str = ""
    is_best: bool = False


class Column(NamedTuple):
    heading: str
    cells: list[Cell]
    is_numeric: bool

    @property
    def has_intervals(self) -> bool:
        return any(cell.interval for cell in self.cells)


class Layout(NamedTuple):
    columns: list[Column]
    groups: list[int]  # for each row; the rows of one group are rivals
    published: list[bool]  # for each row

    def explain(self, caption: str) -> str:
        """The caption, and what the emphasis means: bold must not be taken for a test of significance."""
        notes = []
        if any(cell.is_best for column in self.columns for cell in column.cells):
            notes.append("Bold: the best among rival systems, however small its lead.")
        if any(self.published):
            notes.append("Italics: published results, which are not ranked.")
        return " ".join([caption.removesuffix(".") + ".", *notes]) if notes else caption


def _is_blank(value: Any) -> bool:
    return pd.api.types.is_scalar(value) and (bool(pd.isna(value)) or value == "")


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _text(value: Any) -> str:
    if _is_blank(value):
        return ""
    text = f"{value:.4g}" if isinstance(value, float) else str(value)
    return terminal.printable(" ".join(text.split()))


def _decimals(numbers: list[float]) -> int:
    """One count for a whole column: four digits of its largest number, or fewer if the rest are zeros."""
    finite = [abs(number) for number in numbers if math.isfinite(number)]
    largest = max(finite, default=0)
    most = 4 if largest < 1 else max(4 - len(str(int(largest))), 0)
    for decimals in range(most):
        if all(round(number, decimals) == round(number, most) for number in finite):
            return decimals
    return most


def _number(value: Any, decimals: int) -> Cell:
    if _is_blank(value):
        return Cell("")
    if isinstance(value, str):
        number, _, interval = value.partition(" ")
        return Cell(number, interval)
    text = str(value) if isinstance(value, int) and not decimals else f"{value:.{decimals}f}"
    if value and not float(text):  # a small p-value is not 0
        text = f"{value:.1g}"
    return Cell(text)


def _column(name: Any, values: list[Any]) -> Column:
    heading = NAMES.get(name, _text(name))
    filled = [value for value in values if not _is_blank(value)]
    if filled and all(_is_number(value) or _RESULT.fullmatch(str(value)) for value in filled):
        decimals = _decimals([float(value) for value in filled if _is_number(value)])
        return Column(heading, [_number(value, decimals) for value in values], is_numeric=True)
    texts = [_text(value) for value in values]
    if name == "metric":
        texts = [NAMES.get(text, text) for text in texts]
    return Column(heading, [Cell(text) for text in texts], is_numeric=False)


def _mark_best(column: Column, rivals: list[list[int]], lower_is_better: bool) -> None:
    """Values are compared as they are shown, so two that look equal are both bold."""
    for rows in rivals:
        values = {row: float(column.cells[row].text) for row in rows if column.cells[row].text}
        if len(set(values.values())) < 2:  # a system alone, or a tie of all, has beaten nobody
            continue
        best = min(values.values()) if lower_is_better else max(values.values())
        for row, value in values.items():
            column.cells[row] = column.cells[row]._replace(is_best=value == best)


def _named(table: pd.DataFrame, names: Names, option: str) -> list[str]:
    names = [names] if isinstance(names, str) else list(names)
    if missing := [name for name in names if name not in table.columns]:
        raise ValueError(f"`{option}` names {missing}, but the table's columns are {list(table.columns)}")
    return names


def arrange(
    table: pd.DataFrame,
    *,
    best: bool | Names = False,
    lowest: Names = (),
    within: Names = (),
    published: Collection[bool] | None = None,
) -> Layout:
    """Lay a table out. Nothing is bold unless it is asked for, since only the caller knows which rows are rivals.

    `best`: the columns whose highest value is bold; True means every column with intervals.
    `lowest`: the columns whose lowest value is bold, such as a perplexity.
    `within`: rows compete only if they agree on these columns, such as the dataset.
    `published`: True for each row that holds others' results. These are set apart, and do not compete.
    """
    flags = [False] * len(table) if published is None else list(published)
    if len(flags) != len(table) or not all(map(pd.api.types.is_bool, flags)):
        raise ValueError(f"`published` must be True or False for each of the table's {len(table)} rows")
    within = _named(table, within, "within")
    groups = table.groupby(within, sort=False, dropna=False, observed=True).ngroup() if within else [0] * len(table)
    layout = Layout([_column(name, values.tolist()) for name, values in table.items()], list(groups), flags)

    ours = [row for row in range(len(table)) if not flags[row]]
    rivals = [[row for row in ours if layout.groups[row] == group] for group in set(layout.groups)]
    highest = [] if isinstance(best, bool) else _named(table, best, "best")
    lowest = _named(table, lowest, "lowest")
    for name, column in zip(table.columns, layout.columns, strict=True):
        if name in highest or name in lowest or (best is True and column.has_intervals):
            if not column.is_numeric and any(cell.text for cell in column.cells):
                raise ValueError(f"the column {name!r} holds text, so it has no best value")
            _mark_best(column, rivals, lower_is_better=name in lowest)
    return layout
