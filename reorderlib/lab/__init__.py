"""What the notebooks need besides models: a cache, figures and tables, profiles and a runner.

Names load on first use, so that the command line starts without matplotlib and pandas.
"""

import importlib
from typing import Any

_HOMES = {"Notebook": "notebook", "say": "notebook", "check": "exercises", "with_intervals": "tables"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
