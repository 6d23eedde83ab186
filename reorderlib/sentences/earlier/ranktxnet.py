"""RankTxNet (Kumar et al. 2020): give each sentence one score in the light of the others, and sort by it.

Ours has a smaller document encoder, and of the paper's ranking losses only the best, ListMLE.
"""

from dataclasses import replace
from pathlib import Path

import torch

from reorderlib import devices
from reorderlib.documents import Documents, sentence_lists
from reorderlib.lm.encoder import EncoderScorer
from reorderlib.sentences.trainable import TrainableOrderer, by_document
from reorderlib.training import Batch, Recipe


def list_mle(scores: torch.Tensor) -> torch.Tensor:
    """For scores in gold order: minus the log-probability of picking each sentence from those that are left."""
    return scores.flip(0).logcumsumexp(0).flip(0) - scores


class RankTxNet(TrainableOrderer):
    """An orderer on any Hugging Face encoder. Its second transformer has no positions, so it needs no shuffles."""

    def __init__(
        self, encoder: str | Path, *, max_sentence_tokens: int = 40, seed: int = 0, adapter_rank: int | None = None
    ) -> None:
        super().__init__()
        self.scorer = EncoderScorer(
            encoder, max_sentence_tokens=max_sentence_tokens, seed=seed, adapter_rank=adapter_rank
        )
        size = self.scorer.head.in_features
        layer = torch.nn.TransformerEncoderLayer(size, 4, 2 * size, dropout=0, batch_first=True, norm_first=True)
        self.document = torch.nn.TransformerEncoder(layer, num_layers=2, enable_nested_tensor=False)
        self.to(devices.device()).eval()

    def lengths(self, documents: list[list[str]]) -> list[int]:
        self.scorer.tokens(documents, notice=True)
        return [max(map(len, sentences), default=0) for sentences in documents]

    def _scores(self, documents: list[list[str]]) -> list[torch.Tensor]:
        vectors = self.scorer.represent(self.scorer.tokens([[s] for sentences in documents for s in sentences]))
        rows, real = by_document(vectors, documents)
        states = self.document(rows, src_key_padding_mask=~real)[real].float()
        return list(self.scorer.score(states).split([len(sentences) for sentences in documents]))

    def loss(self, batch: Batch) -> torch.Tensor:
        """ListMLE."""
        return torch.cat([list_mle(scores) for scores in self._scores([sentences for sentences, _ in batch])])

    def dev_scores(self, dev: Documents, recipe: Recipe) -> dict[str, float]:
        """It predicts in float32, so the weights under an adapter must stay in that too."""
        return super().dev_scores(dev, replace(recipe, precision="float32"))

    @torch.no_grad()
    def forward(self, documents: Documents) -> list[list[int]]:
        """Each document's order."""

        def order(batch: list[list[str]]) -> list[list[int]]:
            with devices.autocast("float32"):  # bfloat16 would tie sentences, and leave them in input order
                found = self._scores([sentences or [""] for sentences in batch])
            return [s.argsort(descending=True).tolist()[: len(d)] for s, d in zip(found, batch, strict=True)]

        self.lengths(texts := sentence_lists(documents))
        return devices.map_batches(order, texts, len, 64, "ordering")
