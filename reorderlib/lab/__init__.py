"""What the notebooks need besides models: kept results, figures, tables and the ledger of claims.

Names load on first use, so that the command line starts without matplotlib and pandas.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
