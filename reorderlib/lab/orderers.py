"""Which orderers an analysis is about: notebook 10's models, and a function of the user's own."""

import pkgutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from reorderlib import data, packaged, permutations
from reorderlib.errors import Unavailable
from reorderlib.lab import workspace

#: Ends the name of a model that notebook 10 trained, where a packaged one has the same head.
BESIDE_PACKAGED = ", trained here"


def find(name: str, root: Path | None = None) -> Callable[..., Any]:
    """The function that "module:function" names. The module is installed, or a file in the workspace's folder."""
    root = root or workspace.root()
    if str(root) not in sys.path:
        sys.path.append(str(root))
    try:
        function = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(
            f"orderer {name!r} is not found ({error}); write module:function, for {root}/module.py"
        ) from error
    if not callable(function):
        raise ValueError(f"orderer {name!r} is a {type(function).__name__}, not a function; write module:function")
    return function


def _on_the_same_inputs(name: str, rows: pd.DataFrame) -> pd.DataFrame:
    from reorderlib.sentences.evaluation import evaluate  # loads torch, which stored predictions do without

    shuffles = [permutations.invert(list(gold)) for gold in rows.drop_duplicates("id")["gold"]]
    found = evaluate(find(name), data.recall(rows), shuffles=shuffles, count_invalid=True)
    return found.assign(dataset=rows["dataset"].iloc[0], system=name.rpartition(":")[2], head="", model=name)


def chosen(predictions: pd.DataFrame, heads: Sequence[str], live: bool, own: str = "") -> pd.DataFrame:
    """The rows of one model for each head and corpus: the packaged one, unless there is none or `live` is set.

    An orderer of one's `own` is run on the same shuffled documents, and its rows follow.
    """
    is_packaged = predictions["model"].str.startswith(packaged.PREFIX)
    passed_over = is_packaged if live else predictions["system"].str.endswith(BESIDE_PACKAGED)
    rows = predictions[predictions["head"].isin(heads) & ~passed_over].assign(valid=True)
    if rows.empty:
        raise Unavailable(f"notebook 10 has {'trained' if live else 'tested'} no {' or '.join(heads)} head in this run")
    corpora = rows.groupby("dataset", sort=False) if own else []
    added = [_on_the_same_inputs(own, of_corpus) for _, of_corpus in corpora]
    return pd.concat([rows, *added], ignore_index=True)
