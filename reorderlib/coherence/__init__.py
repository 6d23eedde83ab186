"""Generalizable coherence modeling (Jwalapuram, Joty and Lin, ACL 2022).

Start reading at `losses.py`, then `objectives.py`.
"""

from reorderlib.coherence.model import CoherenceModel, evaluate
from reorderlib.coherence.negatives import make_pairs
from reorderlib.coherence.objectives import Objective

__all__ = ["CoherenceModel", "Objective", "evaluate", "make_pairs"]
