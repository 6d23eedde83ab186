"""Which of notebook 10's models an analysis is about."""

from collections.abc import Sequence

import pandas as pd

from reorderlib import packaged
from reorderlib.errors import Unavailable

#: Ends the name of a model that notebook 10 trained, where a packaged one has the same head.
BESIDE_PACKAGED = ", trained here"


def chosen(predictions: pd.DataFrame, heads: Sequence[str], live: bool) -> pd.DataFrame:
    """The rows of one model for each head and corpus: the packaged one, unless there is none or `live` is set."""
    is_packaged = predictions["model"].str.startswith(packaged.PREFIX)
    passed_over = is_packaged if live else predictions["system"].str.endswith(BESIDE_PACKAGED)
    rows = predictions[predictions["head"].isin(heads) & ~passed_over]
    if rows.empty:
        raise Unavailable(f"notebook 10 has {'trained' if live else 'tested'} no {' or '.join(heads)} head in this run")
    return rows
