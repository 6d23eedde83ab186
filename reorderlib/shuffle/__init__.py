"""Re-thinking the shuffle test (Laban, Dai, Bandarkar and Hearst, ACL 2021).

The test is in `protocol.py`. Its supervised opponents are in `classifier.py` and `entity_grid.py`.
"""

from reorderlib.shuffle.protocol import shuffle_test

__all__ = ["shuffle_test"]
