"""Generalizable coherence modeling (Jwalapuram, Joty and Lin, ACL 2022).

Start reading at `losses.py`, then `objectives.py`. `lcd.py` and `unc.py` are the baselines,
and `test_sets.py` and `benchmarking.py` put any scorer to the paper's tests.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
