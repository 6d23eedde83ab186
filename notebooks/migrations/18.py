"""The names and settings under which release 0.1 stored notebook 18's results."""

from pathlib import Path
from typing import Any

from reorderlib import data, seeds
from reorderlib.lab import Notebook

Key = tuple[str, dict[str, Any]]


def _load(nb: Notebook, name: str, split: str) -> list[data.Document]:
    return data.cut(data.load(name, split), *nb.parameters["lengths"])


def _splits(nb: Notebook, name: str) -> dict[str, Any]:
    """Every key held all three splits, with the whole of dev."""
    given = nb.parameters
    dev, test = (sorted(_load(nb, name, split), key=lambda d: seeds.derive(d.id)) for split in ("dev", "test"))
    if given["departures"].get(name, {}).get("test_on_spare_dev") and given["n_dev"]:
        dev, test = dev[: given["n_dev"]], test + dev[given["n_dev"] :]
    return {"train": _load(nb, name, "train"), "dev": dev, "test": test[: given["n_test"]]}


def _splits_with(nb: Notebook, train: Any) -> dict[str, Any]:
    names = (name for name in nb.parameters["corpora"] if _load(nb, name, "train") == train)
    return next((_splits(nb, name) for name in names), {})


def _trained(nb: Notebook, training: Any) -> dict[str, Any]:
    how = {"start": training["start"], "options": training["settings"], "fields": training["recipe"]}
    return how | {"n_dev": nb.parameters["n_dev"], "seed": training["seed"]} | _splits_with(nb, training["train"])


def run_baseline(nb: Notebook, system: str, encoder: str, recipe: Any, precision: str, **same: Any) -> dict[str, Key]:
    used = {"start": encoder, "fields": recipe} | same
    return {table: (f"18_{system}_*_{table}", used) for table in ("curve", "tests")}


def train_rebart(nb: Notebook, **training: Any) -> Key:
    return "18_*-head*_curve", _trained(nb, training)


def packaged_curve(nb: Notebook, model: Path, name: str) -> Key:
    return "18_*-head*_curve", {"model": model, "seed": nb.parameters["seed"]} | _splits(nb, name)


def test_rebart(nb: Notebook, model: Any, train: Any, test: Any, precision: str, seed: int) -> Key:
    used = {"model": model} | _splits_with(nb, train) if isinstance(model, Path) else _trained(nb, model.arguments)
    return "18_*-head*_tests", used | {"test": test, "seed": seed}


def test_giveaways(nb: Notebook, model: Any, system: str, documents: Any, precision: str, seed: int) -> Key | None:
    if isinstance(model, Path):  # release 0.1 always trained this model
        return None
    return "18_giveaways", _trained(nb, model.arguments) | {"raw": documents, "seed": seed}
