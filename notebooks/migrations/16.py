"""The names and settings under which release 0.1 stored notebook 16's results."""

from typing import Any

from reorderlib import data
from reorderlib.lab import Notebook
from reorderlib.lab.cache import conditions

Key = tuple[str, dict[str, Any]]


def _test_split(nb: Notebook) -> list[data.Document]:
    given = nb.parameters
    return data.cut(data.load(given["corpus"], "test"), *given["lengths"])[: given["n_test"]]


def _used(nb: Notebook, training: Any, test: Any, seed: int) -> dict[str, Any]:
    recipe = dict(training["recipe"])
    rate = recipe.pop("learning_rate", None)
    settings = training.get("settings", nb.parameters["settings"])  # text-to-text was stored with them all too
    how = {"backbone": training["start"], "rate": rate, "settings": settings, "recipe": recipe}
    return how | {"seeds": [seed, training["seed"]], "train": training["train"], "dev": training["dev"], "test": test}


def train_rebart(nb: Notebook, **training: Any) -> Key:
    return "16_*_text-to-marker_seed-*_curve", _used(nb, training, _test_split(nb), nb.parameters["seed"])


def train_writer(nb: Notebook, **training: Any) -> Key:
    return "16_*_text-to-text_seed-*_curve", _used(nb, training, _test_split(nb), nb.parameters["seed"])


def take_test(nb: Notebook, model: Any, form: str, documents: Any, precision: str, seed: int) -> Key:
    if isinstance(model, str):
        return conditions.stem("16", [model, "untuned"]), {"test": documents, "seed": seed}
    return f"16_*_{form}_seed-*_tests", _used(nb, model.arguments, documents, seed)


def embed(nb: Notebook, backbone: str, model: Any, documents: Any, precision: str, seed: int) -> Key:
    test = _test_split(nb)
    limit = 300 if documents == test[:300] else len(documents)  # the default limit, which a small split does not reach
    return "16_*_embeddings", _used(nb, model.arguments, test, seed) | {"n": limit}
