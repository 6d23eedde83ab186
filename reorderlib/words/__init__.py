"""Word ordering without syntax (Schmaltz, Rush and Shieber, EMNLP 2016).

Start reading at `search.py`. `syntactic.py` is its opponent, and `bag_bart.py` is later work.
The folder `fast/` holds the same search made fast, which a first reading can skip.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
