"""The supervised model: an encoder trained to say whether a text is shuffled."""

from pathlib import Path

import pandas as pd
import torch
from torch.nn import functional as F

from reorderlib import devices, permutations, training
from reorderlib.documents import Documents, as_documents, trainable_documents
from reorderlib.lm.encoder import EncoderScorer
from reorderlib.shuffle.protocol import shuffle_test


class ShuffleClassifier(EncoderScorer):
    """Its score is the log-odds that a text is in its original order."""

    KIND = "shuffle classifier"

    def loss(self, batch: training.Batch) -> torch.Tensor:
        """Binary cross-entropy on each document and one fresh shuffle of it."""
        shuffles = [permutations.apply(permutations.distinct_shuffles(s, 1, seed)[0], s) for s, seed in batch]
        scores = self.score(self.represent(self.tokens([sentences for sentences, _ in batch] + shuffles)))
        is_original = torch.arange(len(scores), device=scores.device) < len(batch)
        return F.binary_cross_entropy_with_logits(scores, is_original.float(), reduction="none")

    def fit(
        self,
        documents: Documents,
        recipe: training.Recipe,
        *,
        dev: Documents = (),
        checkpoint: str | Path | None = None,
    ) -> pd.DataFrame:
        """Train on documents in their true order, and return the learning curve."""
        examples, dev = trainable_documents(documents), as_documents(dev)
        length = dict(zip(map(id, examples), map(len, self.tokens(examples, notice=True)), strict=True))

        def dev_scores() -> dict[str, float]:
            with devices.autocast(recipe.precision):
                return {"accuracy": float(shuffle_test(self, dev, n_shuffles=1, seed=recipe.seed)["correct"].mean())}

        evaluate = dev_scores if dev else None
        return training.train(
            self, examples, recipe, length=lambda x: length[id(x)], evaluate=evaluate, checkpoint=checkpoint
        )
