"""What every interval needs to know of the records: which rows are independent, and what values are possible."""

import math

import pandas as pd

from reorderlib.metrics import WORST_SCORES

Range = tuple[float, float]
UNLIMITED: Range = (-math.inf, math.inf)
SHARE: Range = (0.0, 1.0)
_LIMITS = {metric: (worst, 1.0) for metric, worst in WORST_SCORES.items()} | {"correct": SHARE}


def unit_labels(records: pd.DataFrame, *, by_source: bool) -> pd.DataFrame:
    """The independent unit of each row, as its `dataset` and its `unit` in that dataset.

    A unit is a document: all the rows with one `id`, or each row where there are no ids. With `by_source`,
    the passages of one text, whose ids agree up to a `#`, are one unit.
    """
    ids = records["id"].astype(str) if "id" in records else pd.Series(range(len(records)), records.index).astype(str)
    if by_source:
        ids = ids.str.replace("(.)#.*", r"\1", regex=True)
    dataset = records["dataset"].astype(object).fillna("") if "dataset" in records else ""
    return pd.DataFrame({"dataset": dataset, "unit": ids})


def unit_numbers(records: pd.DataFrame, *, by_source: bool) -> pd.Series:
    """`unit_labels` as one number for each row, which `bootstrap` takes as its `groups`."""
    return unit_labels(records, by_source=by_source).groupby(["dataset", "unit"], sort=False).ngroup()


def limits_of(column: pd.Series) -> Range:
    """The lowest and highest values that a metric can have, as far as its name or its type tells."""
    if pd.api.types.is_bool_dtype(column):
        return SHARE
    limits = _LIMITS.get(str(column.name), UNLIMITED)
    return limits if column.astype(float).between(*limits).all() else UNLIMITED  # else it may be a percentage


def limits_of_difference(a: pd.Series, b: pd.Series) -> Range:
    """The same for a minus b."""
    (lowest_a, highest_a), (lowest_b, highest_b) = limits_of(a), limits_of(b)
    return lowest_a - highest_b, highest_a - lowest_b
