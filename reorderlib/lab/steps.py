"""Training and testing Re-BART, for notebooks to wrap in `nb.step`."""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from reorderlib import sentences
from reorderlib.documents import Documents
from reorderlib.lab import cache

if TYPE_CHECKING:  # torch loads only when a step runs, and not when its result is stored
    from reorderlib.training import Recipe


def train_rebart(
    folder: Path, start: str | Path, settings: "sentences.Settings", recipe: "Recipe", train: Documents, dev: Documents
) -> pd.DataFrame:
    """Save the trained model in `folder`, and return its learning curve."""
    model = sentences.ReBart(start, settings, seed=recipe.seed)
    curve = model.fit(train, recipe, dev=dev, checkpoint=cache.checkpoint())
    model.save(folder)
    return curve


def predict(model: str | Path, documents: Documents, precision: str, seed: int, beam_size: int = 1) -> pd.DataFrame:
    """The records of `sentences.evaluate` for a saved or packaged model."""
    from reorderlib import devices

    orderer = sentences.ReBart.load(model).merge()
    with devices.autocast(precision):
        return sentences.evaluate(lambda shuffled: orderer(shuffled, beam_size), documents, seed=seed)
