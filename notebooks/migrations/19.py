"""The names and settings under which release 0.1 stored notebook 19's results."""

from pathlib import Path
from typing import Any

from reorderlib.lab import Notebook
from reorderlib.lab.cache import conditions


def take_test(nb: Notebook, model: Any, documents: Any, precision: str, seed: int) -> tuple[str, dict[str, Any]]:
    """A model was known by the sum of its taus on its own corpus."""
    source = model.arguments["name"].removeprefix("rebart-")
    home = nb.read("18_systems").query("system in ['marker head (paper)', 'pointer head (ours)']")
    taus = home.tau[[Path(name).name == source for name in home.dataset]]
    used = {"model": round(taus.sum(), 6), "documents": documents, "seed": seed}
    return conditions.stem("19", [source]) + "_*", used
