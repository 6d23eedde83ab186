"""A row of the ledger in words, the same in the notebooks, the slides and the report. It loads nothing slow."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

NO_FIGURE = "no figure given"
#: The verdicts, and the four labels that set a claim apart, in the order in which they are shown.
MEANINGS = {
    "reproduced": "Our whole interval lies where the claim says that it should. The size may differ from the paper's.",
    "contradicted": "Our whole interval lies elsewhere, by more than the margin: the smallest effect that matters.",
    "no effect": "The claim is that something makes a difference, and our whole interval is within the margin of 0.",
    "holds here": "It holds in our set-up, which favours one side. That does not confirm the paper.",
    "fails here": "It fails in our set-up, which favours one side. That does not contradict the paper.",
    "inconclusive": "Our interval is too wide to tell, or the effect that we find is under the margin.",
    "not tested": "The run lacks the paper's system or enough documents, or a model did not pass its training check.",
    "too small": "The effect is too small to detect on our budget. That does not count against the paper.",
    "untestable": "No experiment of ours can test it. That does not count against the paper.",
}


def judged_profile(profile: str) -> str:
    """Whose records give the verdicts. Only `full` and `paper` are large enough to be judged on their own."""
    return "paper" if profile == "paper" else "full"


def cell(row: Mapping[Any, Any], column: str) -> str:
    """The text in a column that may be empty."""
    return row[column] if isinstance(row.get(column), str) else ""


def label(row: Mapping[Any, Any]) -> str:
    """What a claim is shown and counted as: why it is set apart or, if it is not, its verdict."""
    return cell(row, "apart") or row["verdict"]


def size(row: Mapping[Any, Any]) -> str:
    """Where the published value lies. Empty, if there is none to compare with ours."""
    return {"yes": "inside our interval", "no": "outside our interval", "": ""}[cell(row, "theirs_in_interval")]


def _number(cell: Any) -> float | None:
    """With the six digits of `claims.csv`, so that a value rounds alike before and after it is stored."""
    try:
        number = float(f"{float(cell):.6g}")
    except (TypeError, ValueError):  # an empty cell
        return None
    return None if math.isnan(number) else number


@dataclass(frozen=True)
class Reading:
    """What was measured for a claim, with our value and the published one on the same scale."""

    quantity: str
    ours: float
    low: float
    high: float
    n: int
    theirs: float | None
    test: str  # where the quantity must lie, such as "above 0.5"
    thresholds: list[float]
    is_difference: bool

    def show(self, value: float) -> str:
        """A value of this quantity, with as many decimals as ours."""
        size = max(abs(self.low), abs(self.high))
        decimals = 3 if size <= 1 else 2 if size < 10 else 1
        sign = "+" if self.is_difference else ""
        return f"{round(value, decimals) + 0.0:{sign}.{decimals}f}"  # adding 0 turns -0 into 0

    def __str__(self) -> str:
        return f"{self.show(self.ours)} [{self.show(self.low)}, {self.show(self.high)}], n = {self.n:,}"


def notes(row: Mapping[Any, Any]) -> str:
    """What a row's rule says besides its quantity and its test. For a claim that is not tested, why not."""
    return str(row["rule"] if _number(row["margin"]) is None else row["rule"].partition(". ")[2])


def read(row: Mapping[Any, Any], suffix: str = "") -> Reading | None:
    """None, if the row has no value. With a suffix such as " (quick)", the value of that run."""
    ours, low, high, n = (_number(row.get(name + suffix)) for name in ("ours", "low", "high", "n"))
    if ours is None or low is None or high is None or n is None:
        return None
    quantity, _, test = row["rule"].partition(". ")[0].rpartition(": ")
    thresholds = [float(number) for number in re.findall(r"-?\d[\d.e-]*", test)]
    theirs = _number(row.get("theirs"))

    # Where a claim subtracts one published value, the two levels say more than their difference.
    rival, _, value = row["published"].partition(": ")
    level = _number(value)
    if theirs is None and level is not None and quantity.endswith(f", minus {rival}'s") and thresholds == [0]:
        quantity, test = quantity.removesuffix(f", minus {rival}'s"), test.replace("0", f"{rival}'s {value}")
        return Reading(quantity, ours + level, low + level, high + level, int(n), level, test, [level], False)
    return Reading(quantity, ours, low, high, int(n), theirs, test, thresholds, thresholds == [0])


def published(row: Mapping[Any, Any]) -> str:
    """The published values, after what they come to on our scale. Empty, if the talk gives none."""
    if row["published"] == NO_FIGURE:
        return ""
    reading, count = read(row), row["published"].count(": ")
    if reading is None or reading.theirs is None or count == 1:
        return str(row["published"])
    return f"{reading.show(reading.theirs)}, from {row['published']}"
