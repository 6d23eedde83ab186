"""Training and testing Re-BART, as cached steps that several notebooks share. Notebook 10 writes the training out."""

from pathlib import Path

import pandas as pd

from reorderlib import devices
from reorderlib.documents import Documents
from reorderlib.lab import cache
from reorderlib.sentences.evaluation import evaluate
from reorderlib.sentences.rebart import ReBart
from reorderlib.sentences.settings import Settings
from reorderlib.training import Recipe


@cache.folder
def train_rebart(
    folder: Path, start: Path, settings: Settings, recipe: Recipe, train: Documents, dev: Documents
) -> None:
    """Callers omit `folder`, and get it back with `model/` and `curve.csv` in it."""
    model = ReBart(start, settings, seed=recipe.seed)
    curve = model.fit(train, recipe, dev=dev, checkpoint=cache.checkpoint())
    curve.to_csv(folder / "curve.csv", index=False)
    model.save(folder / "model")


@cache.table
def predict(model_folder: Path, documents: Documents, precision: str, seed: int, beam_size: int = 1) -> pd.DataFrame:
    """The records of `sentences.evaluate` for a saved model."""
    model = ReBart.load(model_folder).merge()
    with devices.autocast(precision):
        return evaluate(lambda shuffled: model(shuffled, beam_size), documents, seed=seed)
