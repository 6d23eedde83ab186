"""Drawing estimates with their intervals, in one colour-blind-safe style."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

DPI = 110  # of a saved figure
_MARKERS = "osD^vP*X<>"
METRIC_NAMES = {"accuracy": "sentence accuracy", "pmr": "perfect match ratio", "tau": "Kendall's tau"}


def use_style() -> None:
    """The notebooks' look. A `$` in a label is a dollar sign, not mathematics."""
    settings = {"figure.constrained_layout.use": True, "text.parse_math": False, "grid.color": "0.92"}
    sns.set_theme("notebook", "whitegrid", "colorblind", font="DejaVu Sans", font_scale=0.8, rc=settings)


def panels(columns: int = 1, rows: int = 1, *, size: tuple[float, float] = (3.6, 3.0), **options: Any) -> Any:
    """A figure and a flat list of its axes, each of `size` inches."""
    figsize = (max(size[0] * columns, 5.5), size[1] * rows + 0.5)
    figure, axes = plt.subplots(rows, columns, figsize=figsize, squeeze=False, **options)
    return figure, list(axes.flat)


def _series(ax: Axes, summary: pd.DataFrame, hue: str | None) -> list[tuple[Any, pd.DataFrame, int]]:
    """Each series with a number that is the same in all panels of the figure."""
    known: dict[Any, int] = vars(ax.figure).setdefault("_series_numbers", {})
    groups = summary.groupby(hue, sort=False, observed=True) if hue else [(None, summary)]
    return [(label, rows, known.setdefault(label, len(known))) for label, rows in groups]


def _errors(rows: pd.DataFrame) -> np.ndarray:
    return np.maximum([rows["value"] - rows["low"], rows["high"] - rows["value"]], 0)


def lines(ax: Axes, summary: pd.DataFrame, x: str, hue: str | None = None, **style: Any) -> None:
    """`value` against `x`, with a band from `low` to `high`; a line for each `hue`."""
    for label, rows, k in _series(ax, summary, hue):
        rows, look = rows.sort_values(x), {"color": f"C{k}", "marker": _MARKERS[k % 10], "label": label, **style}
        ax.plot(rows[x], rows["value"], markersize=4, **look)
        ax.fill_between(rows[x], rows["low"], rows["high"], color=look["color"], alpha=0.15, linewidth=0)
        if len(rows) == 1:  # its band has no width
            ax.vlines(rows[x], rows["low"], rows["high"], color=look["color"], alpha=0.3, linewidth=4)
    if summary[x].dtype.kind == "i":
        ax.xaxis.set_major_locator(plt.MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def bars(ax: Axes, summary: pd.DataFrame, x: str, hue: str | None = None, *, horizontal: bool = False) -> None:
    """Grouped bars of `value`, with whiskers from `low` to `high`."""
    names, series = list(summary[x].unique()), _series(ax, summary, hue)
    width = 0.8 / max(len(series), 1)
    for place, (label, rows, k) in enumerate(series):
        at = np.array([names.index(name) for name in rows[x]]) + (place + 0.5) * width - 0.4
        look = {"color": f"C{k}", "label": label, "error_kw": {"linewidth": 1}}
        if horizontal:
            ax.barh(at, rows["value"], width, xerr=_errors(rows), **look)
        else:
            ax.bar(at, rows["value"], width, yerr=_errors(rows), **look)
    (ax.yaxis if horizontal else ax.xaxis).set_ticks(range(len(names)), [str(name) for name in names])
    ax.yaxis.set_inverted(horizontal)


def dots(ax: Axes, summary: pd.DataFrame, y: str, hue: str | None = None) -> None:
    """A row for each `y`, with a dot at `value` and a whisker from `low` to `high`. Its axis need not start at 0."""
    names, series = list(summary[y].unique()), _series(ax, summary, hue)
    for place, (label, rows, k) in enumerate(series):
        at = np.array([names.index(name) for name in rows[y]]) + 0.6 * ((place + 0.5) / len(series) - 0.5)
        look = {"color": f"C{k}", "label": label, "markersize": 5, "linewidth": 1.2}
        ax.errorbar(rows["value"], at, xerr=_errors(rows), fmt=_MARKERS[k % 10], **look)
    ax.set_yticks(range(len(names)), [str(name) for name in names])
    ax.set_ylim(len(names) - 0.5, -0.5)


def name_points(ax: Axes, x: Any, y: Any, names: Any) -> None:
    """Write each point's name beside it, from the bottom up, raising a name that would cover an earlier one."""
    ax.margins(x=0.3, y=0.1)
    ax.autoscale_view()
    places = ax.transLimits.transform(np.column_stack([x, y]))  # as shares of the panel
    taken: list[tuple[float, float]] = []
    for (across, up), name in sorted(zip(map(tuple, places), names, strict=True), key=lambda point: point[0][1]):
        blocked = any(0 < right - across < 0.18 and abs(level - up) < 0.03 for right, level in places)
        side = -1 if blocked else 1  # to the left, if the name would cover a point on the right
        middle = across + 0.12 * side
        height = max([up, *(level + 0.045 for other, level in taken if abs(other - middle) < 0.18)])
        taken.append((middle, height))
        line = {"arrowstyle": "-", "color": "0.7", "linewidth": 0.6, "relpos": (float(blocked), 0.5)}
        look: dict[str, Any] = {"xycoords": "axes fraction", "va": "center", "fontsize": "small", "arrowprops": line}
        ax.annotate(name, (across, up), (across + 0.03 * side, height), ha="right" if blocked else "left", **look)


def chance(ax: Axes, level: Any, x: Any = None, *, label: str = "chance", vertical: bool = False) -> None:
    """The dashed line that a model must beat: one level, or one for each `x`."""
    look: dict[str, Any] = {"color": "0.2", "linestyle": "--", "linewidth": 1.2, "label": label, "zorder": 3}
    if x is not None:
        ax.plot(x, level, **look)
    else:
        (ax.axvline if vertical else ax.axhline)(level, **look)


def beam_axis(ax: Axes, sizes: Any) -> None:
    """Label a plot of BLEU against beam size, on a logarithmic scale with a tick at each size."""
    ax.set(xscale="log", xlabel="beam size", ylabel="BLEU")
    ax.set_xticks(sorted(set(sizes)), map(str, sorted(set(sizes))))
    ax.minorticks_off()


def legend(figure: Figure, columns: int = 4) -> None:
    """One legend for all panels, above them."""
    handles: dict[str, Any] = {}
    for ax in figure.axes:
        found, labels = ax.get_legend_handles_labels()
        handles.update(zip(labels, found, strict=True))
    place: Any = "outside upper center"  # missing from matplotlib's annotations
    figure.legend(handles.values(), handles.keys(), loc=place, ncols=columns, frameon=False)
