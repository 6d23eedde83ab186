"""The ledger as one figure: each effect with its interval, beside the published value and under our set-up."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from reorderlib.lab.claims import papers, verdicts
from reorderlib.lab.claims.verdicts import Claim

COLOURS = {"reproduced": "C2", "no effect": "C0", "contradicted": "C3", "inconclusive": "C1", "not tested": "0.5"}
HOLDS, MARGIN = "#d7f0e6", "0.86"
CLAIM, VERDICT, LEFT, RIGHT, OURS, THEIRS = 0.02, 0.385, 0.47, 0.68, 0.695, 0.955  # the columns, across the figure
LINE = 180  # characters; a line wider than the figure would squeeze the columns into one another
PUBLISHED: dict[str, Any] = {"marker": "D", "color": "black", "fillstyle": "none", "markersize": 5, "linestyle": ""}


def _draw_effect(ax: Axes, y: float, claim: Claim, row: Mapping[Any, Any]) -> None:
    """Claims differ in their units, so each gets a scale that just holds its range, its margin and both values."""
    ends = [end for end in claim.holds if math.isfinite(end)] or [0]
    shown = [row["low"], row["high"], ends[0] - claim.margin, ends[-1] + claim.margin]
    shown += [] if claim.theirs is None else [claim.theirs]
    room = 0.08 * np.ptp(shown)

    def x(*values: float) -> np.ndarray:
        return np.interp(values, [min(shown) - room, max(shown) + room], [LEFT, RIGHT])

    around_zero = verdicts.names_an_effect(claim.holds)
    margin = (
        (-claim.margin, claim.margin) if around_zero else (claim.holds[0] - claim.margin, claim.holds[1] + claim.margin)
    )
    ax.fill_between(x(*margin), y - 0.4, y + 0.4, color=MARGIN, linewidth=0, zorder=1.5 if around_zero else 0.5)
    ax.fill_between(x(*claim.holds), y - 0.4, y + 0.4, color=HOLDS, linewidth=0)
    ax.vlines(x(*ends), y - 0.4, y + 0.4, "0.2", linewidth=0.8)
    ax.plot(x(row["low"], row["high"]), [y, y], color=COLOURS[row["verdict"]], linewidth=2)
    ax.plot(x(row["ours"]), [y], "o", color=COLOURS[row["verdict"]], markersize=5)
    if claim.theirs is not None:
        ax.plot(x(claim.theirs), [y], **PUBLISHED)
    ax.text(OURS, y, papers.estimate(row) + ", one seed" * (row["seeds"] == 1), va="center")


def _why_not(row: Mapping[Any, Any]) -> str:
    reason = row["rule"].rpartition(verdicts.BECAUSE)[2].partition(". ")[0]
    return textwrap.shorten(reason, 105, placeholder=" …")


def _draw_row(ax: Axes, y: float, claim: Claim, row: Mapping[Any, Any]) -> None:
    tested = row["verdict"] != "not tested"
    ax.text(CLAIM, y, row["claim"], va="center", color="0" if tested else "0.4")
    ax.text(VERDICT, y, row["verdict"], va="center", color=COLOURS[row["verdict"]], weight="bold" if tested else None)
    if claim.theirs is not None:
        ax.text(THEIRS, y, f"{claim.theirs:.3g}", va="center", color="0" if tested else "0.4")
    if tested:
        _draw_effect(ax, y, claim, row)
    else:
        ax.text(LEFT, y, _why_not(row), va="center", color="0.45", size="small")


def draw(listed: Sequence[papers.Paper], ledger: pd.DataFrame) -> Figure:
    """A line for each row of `ledger`, which must hold the claims of the papers `listed`."""
    claim_of = {(p.name, claim.text): claim for p in listed for claims_of in p.claims.values() for claim in claims_of}
    figure, ax = plt.subplots()
    y = 0.0
    for paper, its_rows in ledger.groupby("paper", sort=False):
        y += 1.8
        ax.axhline(y + 0.55, color="0.2", linewidth=0.8)
        ax.text(0, y, str(paper), va="center", weight="bold", size="large")
        for x, title in ((VERDICT, "verdict"), (LEFT, "each on its own scale"), (OURS, "ours"), (THEIRS, "published")):
            ax.text(x, y, title, va="center")
        for setup, rows in its_rows.groupby("setup", sort=False):
            y += 0.25
            heading = f"Our set-up ({', '.join(rows['notebook'].unique())}): {setup}"
            for line in textwrap.wrap(heading, LINE, break_on_hyphens=False):
                y += 1
                ax.text(0, y, line, va="center", color="#6b3fa0")
            for row in rows.to_dict("records"):
                y += 1
                _draw_row(ax, y, claim_of[row["paper"], row["claim"]], row)
    ax.set(xlim=(0, 1), ylim=(y + 1, 0.8))
    ax.set_axis_off()
    figure.set_size_inches(13.5, 0.2 * y + 0.6)
    keys = {
        "ours, with its interval": Line2D([], [], marker="o", color="0.2"),
        "published": Line2D([], [], **PUBLISHED),
        "where the claim holds": Patch(color=HOLDS),
        "margin: too little to matter": Patch(color=MARGIN),
    }
    place: Any = "outside upper center"  # missing from matplotlib's annotations
    figure.legend(keys.values(), keys.keys(), loc=place, ncols=4, frameon=False)
    return figure
