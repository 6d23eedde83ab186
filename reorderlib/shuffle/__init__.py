"""Re-thinking the shuffle test (Laban, Dai, Bandarkar and Hearst, ACL 2021).

The test is in `protocol.py`. Its supervised opponents are in `classifier.py` and the files on grids.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
