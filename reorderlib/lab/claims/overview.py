"""One paper's part of the ledger as a slide: each tested claim, with our value beside the published one."""

import re
import textwrap
from collections import Counter
from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reorderlib.lab import readings

COLOURS = {
    "reproduced": "#02795a",
    "no effect": "#0173b2",
    "contradicted": "#b84a00",
    "holds here": "#6b4fa0",
    "fails here": "#a0407f",
    "inconclusive": "#8a6a00",
    "too small": "0.4",
}
COLUMNS = {"verdict": 0, "claim": 0.09, "measured in": 0.61, "ours [interval]": 0.695, "published": 0.88}
COLUMNS |= {"inside?": 0.955}
KEY = (
    "* One seed: the interval leaves out the luck of training. Inside?: whether the published value is in our interval."
    "\nHolds or fails here: a fact about our set-up, and not about the paper. Too small: for our budget to detect."
)
#: How a slide names a claim's quantity, by the first of these that its rule mentions.
UNITS = {"perfect match ratio": "PMR", "as a share": "ratio of taus", "slope": "slope", "share of": "share"}
UNITS |= {name: name for name in ("BLEU", "tau", "accuracy", "swaps", "attention", "agreement", "correlation")}
TOP, BOTTOM = 0.855, 0.16  # of the rows, as shares of the slide's height


def file_name(paper: str) -> str:
    """A paper's name as a part of a file's."""
    return re.sub(r"\W", "", paper.lower().replace(" ", "_"))


def _draw_row(ax: Axes, y: float, row: Mapping[Any, Any], reading: readings.Reading) -> None:
    unit = next((short for name, short in UNITS.items() if name in reading.quantity), "")
    cells = [
        readings.label(row),
        textwrap.shorten(row["claim"], 92, placeholder=" …"),
        unit,
        str(reading).partition(", n = ")[0] + (" *" if row["seeds"] == 1 else ""),
        "" if reading.theirs is None else reading.show(reading.theirs),
        readings.cell(row, "theirs_in_interval"),
    ]
    label, *_ = [ax.text(x, y, text, va="center", size=10) for x, text in zip(COLUMNS.values(), cells, strict=True)]
    label.set(color=COLOURS[readings.label(row)], weight="bold")


def _setups(rows: pd.DataFrame) -> str:
    """What we ran in the place of the paper's set-up."""
    notebooks = rows.groupby("setup", sort=False)["notebook"].unique()
    setups = [f"({', '.join(numbers)}) {setup}." for setup, numbers in notebooks.items()]
    return textwrap.fill("Our set-up, by notebook: " + " ".join(setups), 185)


def draw(rows: pd.DataFrame) -> Figure:
    """A slide for one paper's rows of the ledger. The claims that are not tested are only counted."""
    figure, ax = plt.subplots(figsize=(13.33, 7.5), layout="none")
    ax.set_position((0.02, 0.01, 0.96, 0.98))
    ax.set_axis_off()
    counts = Counter(map(readings.label, rows.to_dict("records")))
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in readings.MEANINGS if verdict in counts)
    paper = rows["paper"].iloc[0]
    ax.text(0, 0.97, f"{paper[0].upper()}{paper[1:]}: {tally}", va="center", size=14, weight="bold")
    for title, x in COLUMNS.items():
        ax.text(x, TOP + 0.045, title, va="center", size=10, color="0.35")

    order = list(readings.MEANINGS)
    by_verdict = sorted(rows.to_dict("records"), key=lambda row: order.index(readings.label(row)))
    tested = [(row, reading) for row in by_verdict if (reading := readings.read(row))]
    height = (TOP - BOTTOM) / max(len(tested), 14)
    for k, (row, reading) in enumerate(tested):
        y = TOP - k * height
        if k % 2 == 0:
            ax.axhspan(y - height / 2, y + height / 2, color="0.95", linewidth=0)
        _draw_row(ax, y, row, reading)
    foot = f"{KEY}\n{_setups(rows)}"
    ax.text(0, 0.01, foot, va="bottom", size=8.5, color="0.25")
    ax.set(xlim=(0, 1), ylim=(0, 1))
    return figure
