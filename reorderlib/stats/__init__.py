"""Estimates with intervals.

`estimates.py` has the 95% intervals that the notebooks show. `intervals.py` has intervals at any level, for tests
of significance and for the ledger of claims. Both take their independent units from `units.py`.
"""

from reorderlib.stats.estimates import Estimate as Estimate
from reorderlib.stats.estimates import bootstrap as bootstrap
from reorderlib.stats.estimates import bootstrap_statistic as bootstrap_statistic
from reorderlib.stats.estimates import paired_difference as paired_difference
from reorderlib.stats.estimates import share as share
from reorderlib.stats.estimates import sum_of_means as sum_of_means
from reorderlib.stats.estimates import summarize as summarize
from reorderlib.stats.estimates import unpaired_difference as unpaired_difference
