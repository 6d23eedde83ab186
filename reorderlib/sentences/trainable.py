"""What all learned orderers share: a fresh shuffle for every draw, and a choice of weights by dev tau."""

from pathlib import Path

import pandas as pd
import torch

from reorderlib import adapters, devices, permutations, stats, training
from reorderlib.documents import Documents, as_documents, sentence_lists
from reorderlib.sentences.evaluation import evaluate


def shuffled(batch: training.Batch) -> tuple[list[list[str]], list[list[int]]]:
    """A batch's documents shuffled, and the gold orders that restore them."""
    shuffles = [permutations.random_order(len(sentences), seed) for sentences, seed in batch]
    documents = [permutations.apply(order, sentences) for order, (sentences, _) in zip(shuffles, batch, strict=True)]
    return documents, [permutations.invert(order) for order in shuffles]


def by_document(vectors: torch.Tensor, documents: list[list[str]]) -> tuple[torch.Tensor, torch.Tensor]:
    """A vector for each sentence, regrouped as [documents, slots, width], and the mask of the slots in use."""
    rows = torch.nn.utils.rnn.pad_sequence(list(vectors.split([len(d) for d in documents])), batch_first=True)
    return rows, devices.pad([range(len(sentences)) for sentences in documents], 0, rows.device)[1]


class TrainableOrderer(training.Trainable):
    """An orderer with a loss."""

    def lengths(self, documents: list[list[str]]) -> list[int]:
        """What each document costs, so that batches can hold similar ones. Refuses what the model cannot take."""
        return [sum(map(len, sentences)) for sentences in documents]

    def dev_scores(self, dev: Documents, recipe: training.Recipe) -> dict[str, float]:
        """A point of the learning curve: tau with its interval, and PMR."""
        in_precision = adapters.frozen_in(self, getattr(torch, devices.resolve_precision(recipe.precision)))
        with in_precision(), devices.autocast(recipe.precision):
            records = evaluate(self, dev, seed=recipe.seed)
        tau = stats.bootstrap(records["tau"])
        return {"tau": tau.value, "low": tau.low, "high": tau.high, "pmr": float(records["pmr"].mean())}

    def fit(
        self,
        documents: Documents,
        recipe: training.Recipe,
        *,
        dev: Documents = (),
        checkpoint: str | Path | None = None,
    ) -> pd.DataFrame:
        """Train on documents in their true order, and return the learning curve."""
        examples, dev = sentence_lists(documents), as_documents(dev)
        if short := sum(len(sentences) < 2 for sentences in examples):
            raise ValueError(f"{short} training documents have fewer than two sentences; data.cut leaves those out")
        length = dict(zip(map(id, examples), self.lengths(examples), strict=True))

        return training.train(
            self,
            examples,
            recipe,
            length=lambda sentences: length[id(sentences)],
            evaluate=(lambda: self.dev_scores(dev, recipe)) if dev else None,
            checkpoint=checkpoint,
        )
