"""The coherence model: an encoder and a linear score, with no architecture of its own."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from reorderlib import devices, scorers, training
from reorderlib.coherence.evaluation import evaluate
from reorderlib.coherence.objectives import Learner, Objective
from reorderlib.documents import Documents, Pair, trainable_documents
from reorderlib.lm.encoder import EncoderScorer

Watch = Callable[[], dict[str, float]]


def dev_accuracy(
    scorer: scorers.Scorer, dev: Sequence[Pair], recipe: training.Recipe, watch: Watch = dict
) -> Watch | None:
    """What the training loop calls at each evaluation, if there are dev pairs."""

    def scores() -> dict[str, float]:
        with devices.autocast(recipe.precision):
            return {"accuracy": float(evaluate(scorer, dev)["correct"].mean()), **watch()}

    return scores if dev else None


class CoherenceModel(EncoderScorer):
    """A scorer that learns from coherent documents alone, by making its own negatives."""

    KIND = "coherence"

    def fit(
        self,
        documents: Documents,
        recipe: training.Recipe,
        objective: Objective = Objective(),
        *,
        dev: Sequence[Pair] = (),
        watch: Watch = dict,
        checkpoint: str | Path | None = None,
    ) -> pd.DataFrame:
        """Train, and return the learning curve, with whatever `watch` measures beside each dev accuracy.

        A checkpoint holds the queue and the mined negatives too.
        """
        examples = trainable_documents(documents)
        length = dict(zip(map(id, examples), map(len, self.tokens(examples, notice=True)), strict=True))
        return training.train(
            Learner(self, objective, examples, recipe),
            examples,
            recipe,
            length=lambda sentences: length[id(sentences)],
            evaluate=dev_accuracy(self, dev, recipe, watch),
            checkpoint=checkpoint,
        )
