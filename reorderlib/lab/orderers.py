"""Which orderers an analysis is about: a packaged model or trained ones, and a function of the user's own."""

import pkgutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from reorderlib import data, packaged, permutations, sentences
from reorderlib.documents import Documents
from reorderlib.errors import Unavailable
from reorderlib.lab import steps, workspace
from reorderlib.lab.notebook import Notebook

#: Ends the name of a model that was trained here, where a packaged one has the same head.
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
    shuffles = [permutations.invert(list(gold)) for gold in rows.drop_duplicates("id")["gold"]]
    found = sentences.evaluate(find(name), data.recall(rows), shuffles=shuffles, count_invalid=True)
    return found.assign(dataset=rows["dataset"].iloc[0], system=name.rpartition(":")[2], head="", model=name)


def trivial(documents: Documents, seed: int) -> pd.DataFrame:
    """The records of the two orderers that learn nothing."""
    systems: dict[str, sentences.Orderer] = {
        "random order": sentences.random_order,
        "input order": sentences.input_order,
    }
    found = [sentences.evaluate(orderer, documents, seed=seed).assign(system=name) for name, orderer in systems.items()]
    return pd.concat(found).assign(head="", model="")


def test_packaged(nb: Notebook, model: str, corpus: str, n: int, precision: str, seed: int) -> pd.DataFrame:
    """The records of a marker head and of the trivial orderers, on test documents of 3 to 8 sentences."""
    documents = data.cut(data.load(corpus, "test"), 3, 8, spread=True, seed=seed)[:n]
    if not documents:
        raise ValueError(f"the test split of {corpus} has no document of three or more sentences")
    answers = nb.step(steps.predict)(model, documents, precision, seed)
    answers = answers.assign(system="marker head (paper)", head="marker", model=model)
    return pd.concat([answers, trivial(documents, seed)], ignore_index=True).assign(dataset=corpus)


def chosen(predictions: pd.DataFrame, heads: Sequence[str], own: str = "") -> pd.DataFrame:
    """The rows of one model for each head and corpus: the one trained here or, if there is none, the packaged one.

    An orderer of one's `own` is run on the same shuffled documents, and its rows follow.
    """
    is_trained_here = predictions["system"].str.endswith(BESIDE_PACKAGED)
    has_one = predictions["dataset"].isin(predictions["dataset"][is_trained_here])
    passed_over = has_one & predictions["model"].str.startswith(packaged.PREFIX)
    rows = predictions[predictions["head"].isin(heads) & ~passed_over].assign(valid=True)
    if rows.empty:
        raise Unavailable(f"no {' or '.join(heads)} head has been tested in this run: see `heads` and `packaged_model`")
    corpora = rows.groupby("dataset", sort=False) if own else []
    added = [_on_the_same_inputs(own, of_corpus) for _, of_corpus in corpora]
    return pd.concat([rows, *added], ignore_index=True)
