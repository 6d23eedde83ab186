"""Sentence ordering with Re-BART (Basu Roy Chowdhury, Brahman and Chaturvedi, EMNLP 2021).

Start reading at `rebart.py`. It is compared with `text_to_text.py`, and with the systems in `earlier/`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
