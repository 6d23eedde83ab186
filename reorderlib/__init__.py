"""Models and metrics for four papers on order and coherence in text.

Names load on first use, so that `import reorderlib` does not load torch.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
