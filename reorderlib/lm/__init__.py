"""Language models: as scorers of whole documents, and word by word for search.

Names load on first use, so that the n-gram model needs no torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
