"""What the notebooks need besides models: a cache, figures and tables, profiles and a runner.

Names load on first use, so that the command line starts without matplotlib and pandas.
"""

from reorderlib import lazy

_HOMES = {"Notebook": "notebook", "say": "notebook", "check": "exercises", "with_intervals": "tables"}


__getattr__, __dir__ = lazy.exports(__name__, _HOMES)
