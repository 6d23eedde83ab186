"""Re-thinking the shuffle test (Laban, Dai, Bandarkar and Hearst, ACL 2021).

The test is in `protocol.py`. Its supervised opponents are in `classifier.py` and the files on grids.
"""

from reorderlib.shuffle.protocol import reversal_test, shuffle_test

__all__ = ["reversal_test", "shuffle_test"]
