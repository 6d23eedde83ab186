"""The names and settings under which release 0.1 stored notebook 17's results."""

from typing import Any

from reorderlib import data
from reorderlib.lab import Notebook

Key = tuple[str, dict[str, Any]]


def _used(training: Any, test: Any, seed: int) -> dict[str, Any]:
    same = {name: training[name] for name in ("settings", "recipe", "train", "dev")}
    return same | {"backbone": training["start"], "seeds": [seed, training["seed"]], "test": test}


def train_rebart(nb: Notebook, **training: Any) -> Key:
    given = nb.parameters
    test = data.cut(data.load(given["corpus"], "test"), *given["lengths"])[: given["n_test"]]
    return "17_*_curve", _used(training, test, given["seed"])


def take_test(nb: Notebook, model: Any, documents: Any, also_freely: bool, precision: str, seed: int) -> Key:
    # Only a file's name says whether it has free answers: "unablated", "whole" and "released" do, by their 2nd letter.
    variants = "?[nhe]*" if also_freely else "?[!nhe]*"
    return f"17_{variants}_tests", _used(model.arguments, documents, seed)
