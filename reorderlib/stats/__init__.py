"""Estimates with intervals.

`estimates.py` has the 95% intervals that the notebooks show. `intervals.py` has intervals at any level, for tests
of significance and for the ledger of claims. Both take their independent units from `units.py`.
"""

from reorderlib.stats.estimates import (
    Estimate,
    bootstrap,
    bootstrap_statistic,
    paired_difference,
    ratio,
    share,
    sum_of_means,
    summarize,
    unpaired_difference,
)

__all__ = [
    "Estimate",
    "bootstrap",
    "bootstrap_statistic",
    "paired_difference",
    "ratio",
    "share",
    "sum_of_means",
    "summarize",
    "unpaired_difference",
]
