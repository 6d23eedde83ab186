"""Training and testing Re-BART, for notebooks to wrap in `nb.step`. Notebook 10 writes the training out."""

from pathlib import Path

import pandas as pd

from reorderlib import devices
from reorderlib.documents import Documents
from reorderlib.lab import cache
from reorderlib.sentences.evaluation import evaluate
from reorderlib.sentences.rebart import ReBart
from reorderlib.sentences.settings import Settings
from reorderlib.training import Recipe


def train_rebart(
    folder: Path, start: str | Path, settings: Settings, recipe: Recipe, train: Documents, dev: Documents
) -> pd.DataFrame:
    """Save the trained model in `folder`, and return its learning curve."""
    model = ReBart(start, settings, seed=recipe.seed)
    curve = model.fit(train, recipe, dev=dev, checkpoint=cache.checkpoint())
    model.save(folder)
    return curve


def predict(model: str | Path, documents: Documents, precision: str, seed: int, beam_size: int = 1) -> pd.DataFrame:
    """The records of `sentences.evaluate` for a saved or packaged model."""
    orderer = ReBart.load(model).merge()
    with devices.autocast(precision):
        return evaluate(lambda shuffled: orderer(shuffled, beam_size), documents, seed=seed)
