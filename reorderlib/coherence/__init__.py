"""Generalizable coherence modeling (Jwalapuram, Joty and Lin, ACL 2022).

Start reading at `losses.py`, then `objectives.py`. `lcd.py` and `unc.py` are the baselines,
and `test_sets.py` and `benchmarking.py` put any scorer to the paper's tests.
"""

from reorderlib.coherence.benchmarking import benchmark
from reorderlib.coherence.lcd import LCD
from reorderlib.coherence.model import CoherenceModel, evaluate
from reorderlib.coherence.negatives import make_pairs, unseen
from reorderlib.coherence.objectives import Objective
from reorderlib.coherence.unc import UNC

__all__ = ["LCD", "UNC", "CoherenceModel", "Objective", "benchmark", "evaluate", "make_pairs", "unseen"]
