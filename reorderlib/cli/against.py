"""`reorderlib evaluate --against`: two orderers on the same shuffled documents, compared document by document."""

import json
import math
from typing import Any

import pandas as pd
from scipy.optimize import brentq

from reorderlib import metrics, terminal
from reorderlib.cli import predictions
from reorderlib.stats import intervals, units

SMALLEST_P = 1e-6


def matched(a: pd.DataFrame, b: pd.DataFrame, name_a: str, name_b: str) -> pd.DataFrame:
    """b's rows in the order of a's: by id, or line by line if a file has no ids. Both must have had the same inputs."""
    if a["id"].notna().any() and b["id"].notna().any():
        for name, rows in (name_a, a), (name_b, b):
            if lines := rows["line"][rows["id"].isna()].tolist():
                raise ValueError(f"{name}, line {lines[0]}: there is no `id`, though other lines have one")
        for name, rows, others in (name_b, b, a), (name_a, a, b):
            if lacking := sorted(set(others["id"]) - set(rows["id"])):
                raise ValueError(f"{name} lacks {len(lacking)} of the other file's documents, such as {lacking[0]!r}")
        b = a[["id"]].merge(b, how="left")
    elif len(a) != len(b):
        raise ValueError(f"{name_a} has {len(a)} documents and {name_b} has {len(b)}")
    for first, second in zip(a.to_dict("records"), b.to_dict("records"), strict=True):
        for field in "gold", "sentences":
            if isinstance(first[field], list) and isinstance(second[field], list) and first[field] != second[field]:
                raise ValueError(
                    f"{name_a}, line {first['line']}, and {name_b}, line {second['line']}, differ in `{field}`: "
                    "both systems must answer the same exported file"
                )
    return b


def p_value(difference: intervals.Effect) -> float:
    """The level at which the interval just reaches 0. So p < 0.05 exactly when the 95% interval leaves 0 out."""

    def clearance(log_alpha: float) -> float:
        low, high = difference.bounds(math.exp(log_alpha))
        return max(low, -high)  # positive if 0 is outside

    widest, narrowest = math.log(SMALLEST_P), math.log(1 - SMALLEST_P)
    if clearance(widest) >= 0:
        return SMALLEST_P
    if clearance(narrowest) <= 0:
        return 1.0
    return math.exp(brentq(clearance, widest, narrowest))


def _compare(a: pd.DataFrame, b: pd.DataFrame, metric: str) -> dict[str, Any]:
    first, second = a[metric].to_numpy(), b[metric].to_numpy()
    weights = (a["n_sentences"] if metric in metrics.PER_SENTENCE else pd.Series(1, a.index)).to_numpy()
    if metric == "pmr":  # a document is won or lost, so only those count on which the two disagree
        difference = intervals.paired_outcomes(int((first > second).sum()), int((first < second).sum()), len(a))
    else:
        difference = intervals.mean((first - second) * weights, weights)
    difference = difference.within(units.limits_of_difference(a[metric], b[metric]))
    means = {"file": first @ weights / weights.sum(), "against": second @ weights / weights.sum()}
    return means | difference._asdict() | {"p": p_value(difference)}


def differences(a: pd.DataFrame, b: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """Each metric for both, and a minus b. An invalid answer stays in, with the worst score."""
    return {metric: _compare(a, b, metric) for metric in metrics.ORDER_METRICS}


def report(a: pd.DataFrame, b: pd.DataFrame, name_a: str, name_b: str, as_json: bool) -> str:
    """The counts and the `differences`. Documents of under two sentences are counted apart."""
    counts = {"documents": len(a)} | predictions.unscored(a)
    lines = [f"{len(a)} documents{predictions.count_unscored(a)}"]
    a, b = predictions.orderable(a), predictions.orderable(b)
    if a.empty:
        raise ValueError(f"no document of {name_a} has two sentences, so there is nothing to compare")
    results, sides = differences(a, b), {}
    for side, letter, name, rows in ("file", "A", name_a, a), ("against", "B", name_b, b):
        invalid = predictions.invalid_lines(rows)
        sides[side] = {"name": name, "invalid": len(invalid), "invalid_lines": invalid}
        lines.append(f"{letter} is {name}: {predictions.count_invalid(invalid)}")
    if as_json:
        return json.dumps({**counts, **sides, "differences": results})

    lines.append(f"{'':9}{'A':>7}{'B':>7}{'A - B':>8}  {'95% interval':18}p")
    for metric, found in results.items():
        values = f"{found['file']:7.3f}{found['against']:7.3f}{found['value']:+8.3f}"
        interval = f"[{found['low']:+.3f}, {found['high']:+.3f}]"
        p = "< 0.0001" if found["p"] < 0.0001 else f"{found['p']:.4f}"
        lines.append(f"{metric:9}{values}  {interval:18}{p}")
    lines.append("Invalid answers get the worst score. Each p is two-sided, and not corrected for the other metrics.")
    return terminal.printable("\n".join(lines))
