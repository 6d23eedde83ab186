"""What `reorderlib train` does differently for an orderer and for a scorer.

Each task can `start` a model with an adapter, `fit` it, `test` it, and say what `chance` scores on each metric.
"""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from reorderlib import coherence, data, pretrained, sentences, storage
from reorderlib.documents import Document
from reorderlib.training import Recipe

RANK = 16  # of a new adapter
ENOUGH, MOST_SHUFFLES = 100, 3  # a split with fewer passages is shuffled several times, for a steadier score


def _saved_settings(name: str, kind: str) -> dict[str, Any]:
    """The settings of a saved model, which must be of this kind. Empty for a backbone."""
    folder = pretrained.locate(name)
    return storage.model_settings(folder, kind) if (folder / storage.MODEL_FILE).exists() else {}


class Ordering:
    metric = "tau"  # chooses the weights
    longest = 20  # sentences in a passage

    def start(self, name: str, seed: int) -> sentences.ReBart:
        saved = _saved_settings(name, sentences.ReBart.KIND)
        saved.pop("longest_trained", None)
        own = sentences.Settings(**saved)
        return sentences.ReBart(name, replace(own, adapter_rank=own.adapter_rank or RANK), seed=seed)

    def fit(self, model: Any, train: list[Document], recipe: Recipe, dev: list[Document], checkpoint: Path) -> None:
        model.fit(train, recipe, dev=dev, checkpoint=checkpoint)

    def test(self, model: Any, passages: list[Document], seed: int) -> pd.DataFrame:
        for passage in passages:
            model.check(passage)
        return sentences.evaluate(model, passages, seed=seed)

    def chance(self, records: pd.DataFrame) -> dict[str, float]:
        return {"tau": 0.0, "pmr": float(records["n_sentences"].map(lambda n: 1 / math.factorial(n)).mean())}


class Scoring:
    metric = "correct"
    longest = 6

    def start(self, name: str, seed: int) -> coherence.CoherenceModel:
        own = _saved_settings(name, coherence.CoherenceModel.KIND)
        window = own.get("window") if own else self.longest
        return coherence.CoherenceModel(name, adapter_rank=own.get("adapter_rank") or RANK, window=window, seed=seed)

    def fit(self, model: Any, train: list[Document], recipe: Recipe, dev: list[Document], checkpoint: Path) -> None:
        objective = coherence.Objective("contrastive", n_negatives=2)
        model.fit(train, recipe, objective, dev=coherence.make_pairs(dev, seed=recipe.seed), checkpoint=checkpoint)

    def test(self, model: Any, passages: list[Document], seed: int) -> pd.DataFrame:
        return coherence.evaluate(model, coherence.make_pairs(passages, seed=seed))

    def chance(self, records: pd.DataFrame) -> dict[str, float]:
        return {"correct": 0.5}


Task = Ordering | Scoring
TASKS: dict[str, Task] = {"order": Ordering(), "score": Scoring()}


def examples(splits: dict[str, list[Document]], longest: int) -> dict[str, list[Document]]:
    """Each split's passages. A longer document gives several, and dev and test may have each several times."""
    found = {}
    for split, documents in splits.items():
        passages = [p for p in data.passages(documents, 2, longest) if len(set(p.sentences)) > 1]
        if not passages:
            raise ValueError(f"no passage of the {split} split has two different sentences")
        copies = 1 if split == "train" else min(MOST_SHUFFLES, math.ceil(ENOUGH / len(passages)))
        found[split] = [Document(f"{p.id}#{copy}", p.sentences) for p in passages for copy in range(copies)]
    return found
