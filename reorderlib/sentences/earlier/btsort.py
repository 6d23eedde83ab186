"""B-TSort (Prabhumoye et al. 2020): classify each pair of sentences, then sort topologically.

Ours asks about each pair in both orders and breaks cycles by confidence, so the input order decides nothing.
"""

import graphlib
import itertools
import random
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional as F

from reorderlib import devices
from reorderlib.data.abstracts import rerun_logits
from reorderlib.documents import Documents, as_documents, sentence_lists
from reorderlib.lm.encoder import TOKEN_BUDGET, EncoderScorer
from reorderlib.sentences.earlier.pair_reading import read_pairs
from reorderlib.sentences.trainable import TrainableOrderer
from reorderlib.training import Batch


def topological_order(before: np.ndarray) -> list[int]:
    """`before[i, j]` is the evidence that i precedes j. The surest edges stay; one that closes a cycle turns."""
    reaches = np.eye(len(before), dtype=bool)
    for i, j in sorted(itertools.permutations(range(len(before)), 2), key=lambda edge: -before[edge]):
        if not reaches[j, i]:
            reaches |= reaches[:, i, None] & reaches[j]
    earlier = {j: {i for i in range(len(before)) if i != j and reaches[i, j]} for j in range(len(before))}
    return list(graphlib.TopologicalSorter(earlier).static_order())


def _sort(sentences: list[str], logits: dict[tuple[str, str], float]) -> list[int]:
    """A document's order, given for pairs of sentences the logit that the first precedes the second."""
    slots = sorted(range(len(sentences)), key=sentences.__getitem__)  # so that the alphabet breaks ties
    table = np.array([[logits.get((sentences[i], sentences[j]), 0.0) for j in slots] for i in slots])
    return [slots[k] for k in topological_order(table - table.T)]


def btsort_rerun(documents: Documents) -> list[list[int]]:
    """An orderer for the test split of `neurips-standard` alone: it sorts by the stored logits of a public rerun."""
    logits, documents = rerun_logits(), as_documents(documents)
    for document in documents:
        if any((a, b) not in logits and (b, a) not in logits for a, b in itertools.combinations(document.sentences, 2)):
            raise ValueError(
                f"the rerun of B-TSort did not read document {document.id}: "
                "it has predictions only for the test split of neurips-standard"
            )
    return [_sort(document.sentences, logits) for document in documents]


class BTSort(TrainableOrderer):
    """An orderer on any Hugging Face encoder. A training step draws `n_pairs` pairs from each document.

    With `segments`, a pair is read as in the paper: as two segments, judged by the classification token.
    That suits an encoder that was pretrained on such pairs. Otherwise it is one text, pooled by the mean.
    """

    def __init__(
        self,
        encoder: str | Path,
        *,
        n_pairs: int = 4,
        max_sentence_tokens: int = 40,
        seed: int = 0,
        adapter_rank: int | None = None,
        segments: bool = False,
    ) -> None:
        super().__init__()
        pooling = "cls" if segments else "mean"
        self.scorer = EncoderScorer(
            encoder, pooling=pooling, max_sentence_tokens=max_sentence_tokens, seed=seed, adapter_rank=adapter_rank
        )
        self.n_pairs, self.segments = n_pairs, segments
        self.origin = n_pairs, segments  # for checkpoints

    def lengths(self, documents: list[list[str]]) -> list[int]:
        rows = self.scorer.tokens(documents, notice=True)
        return [len(row) // max(len(sentences), 1) for row, sentences in zip(rows, documents, strict=True)]

    def _precedes(self, pairs: list[tuple[str, str]]) -> torch.Tensor:
        first, second = (self.scorer.tokens([[pair[side]] for pair in pairs]) for side in (0, 1))
        if self.segments:
            reading = read_pairs(self.scorer, list(zip(first, second, strict=True)))
            return self.scorer.score(self.scorer.pool(reading.states, reading.real))
        rows = [a + b[len(self.scorer.opening) :] for a, b in zip(first, second, strict=True)]
        return self.scorer.score(self.scorer.represent(rows))

    def loss(self, batch: Batch) -> torch.Tensor:
        """Binary cross-entropy on whether a pair is in its true order."""
        pairs, labels = [], []
        for sentences, seed in batch:
            for i, j in random.Random(seed).choices(
                [*itertools.permutations(range(len(sentences)), 2)], k=self.n_pairs
            ):
                pairs.append((sentences[i], sentences[j]))
                labels.append(float(i < j))
        logits = self._precedes(pairs)
        return F.binary_cross_entropy_with_logits(logits, logits.new_tensor(labels), reduction="none")

    @torch.no_grad()
    def forward(self, documents: Documents) -> list[list[int]]:
        """Each document's order."""
        self.lengths(texts := sentence_lists(documents))
        pairs = list(dict.fromkeys(pair for sentences in texts for pair in itertools.permutations(sentences, 2)))
        logits = devices.map_batches(
            lambda batch: self._precedes(batch).tolist(),
            pairs,
            lambda p: len(p[0] + p[1]),
            4 * TOKEN_BUDGET,
            "ordering",
        )
        found = dict(zip(pairs, logits, strict=True))
        return [_sort(sentences, found) for sentences in texts]
