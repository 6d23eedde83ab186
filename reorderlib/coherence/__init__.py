"""Generalizable coherence modeling (Jwalapuram, Joty and Lin, ACL 2022).

Start reading at `losses.py`, then `objectives.py`. `lcd.py` and `unc.py` are the baselines.
"""

from reorderlib.coherence.lcd import LCD
from reorderlib.coherence.model import CoherenceModel, evaluate
from reorderlib.coherence.negatives import make_pairs, unseen
from reorderlib.coherence.objectives import Objective
from reorderlib.coherence.unc import UNC

__all__ = ["LCD", "UNC", "CoherenceModel", "Objective", "evaluate", "make_pairs", "unseen"]
