"""UNC, the unified neural coherence model (Moon et al. 2019): local windows, judged in the light of the whole text.

Ours is smaller. A transformer's input embeddings stand in for word2vec or ELMo, the convolution has
one layer, and the auxiliary language model reads forwards and chooses among the batch's own words.
"""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import torch
from torch.nn import functional as F

from reorderlib import devices, permutations, training
from reorderlib.coherence.model import dev_accuracy
from reorderlib.documents import Documents, Pair, sentence_lists, trainable_documents
from reorderlib.lm.frozen import FrozenVectors
from reorderlib.lm.recurrent import BiLstm

MARGIN, LOCAL, KERNEL, HEADS = 5.0, 32, 5, 4


class UNC(training.Trainable):
    """A scorer on the word embeddings of a Hugging Face model."""

    def __init__(self, encoder: str | Path, *, size: int = 64, max_sentence_tokens: int = 128, seed: int = 0) -> None:
        super().__init__()
        self.words = FrozenVectors(encoder, contextual=False, max_sentence_tokens=max_sentence_tokens)
        self.origin = self.words.origin
        torch.manual_seed(seed)
        self.reader, self.next_word = BiLstm(self.words.size, size), torch.nn.Linear(size, self.words.size)
        self.padding = torch.nn.Parameter(torch.randn(2, 2 * size) / 4)  # before the first sentence and after the last
        self.bilinear = torch.nn.Parameter(torch.randn(2 * size, LOCAL, 2 * size) / (2 * size))
        self.kernel = torch.nn.Parameter(torch.zeros(HEADS, 1, KERNEL))
        self.whole, self.output = torch.nn.Linear(2 * size, LOCAL), torch.nn.Linear(3 * LOCAL, 1)
        self.to(devices.device()).eval()

    def _read(self, documents: list[list[str]]) -> tuple[tuple[torch.Tensor, ...], torch.Tensor, torch.Tensor]:
        """Each document's sentence vectors; and each forward state that has a next word, with that word."""
        ids, real = devices.pad(self.words.tokens([s for d in documents for s in d]), 0, devices.device())
        states = self.reader(self.words.embedding(ids), real)
        vectors = states.masked_fill(~real[:, :, None], -1).amax(1)
        forwards = states[:, :-1, : states.shape[2] // 2]
        return vectors.split([len(d) for d in documents]), forwards[real[:, 1:]], ids[:, 1:][real[:, 1:]]

    def _windows(self, vectors: torch.Tensor) -> torch.Tensor:
        """The score of each sentence with its two neighbours."""
        rows = torch.cat([self.padding[:1], vectors, self.padding[1:]])
        local = torch.einsum("ni,ikj,nj->nk", rows[:-1], self.bilinear, rows[1:]).tanh()
        # A lightweight convolution: its weights sum to one, and many channels share them.
        weights = self.kernel.softmax(2).repeat_interleave(rows.shape[1] // HEADS, 0)
        whole = self.whole(F.conv1d(rows.T, weights, padding="same", groups=len(weights)).T).relu().mean(0)
        return self.output(torch.cat([local[:-1], local[1:], whole.expand(len(vectors), -1)], 1))[:, 0].float()

    def loss(self, batch: training.Batch) -> torch.Tensor:
        """For each document, a hinge on the windows that a shuffle changes, plus the language model's loss."""
        documents, states, next_words = self._read([sentences for sentences, _ in batch])
        hinges = []
        for vectors, (sentences, seed) in zip(documents, batch, strict=True):
            [order] = permutations.distinct_shuffles(sentences, 1, seed)
            padded = [-1, *order, len(order)]
            differs = [padded[k : k + 3] != [k - 1, k, k + 1] for k in range(len(order))]
            hinges.append(F.relu(MARGIN - self._windows(vectors) + self._windows(vectors[order]))[differs].mean())
        choices, targets = next_words.unique(return_inverse=True)
        logits = self.next_word(states) @ self.words.embedding(choices).T
        return torch.stack(hinges) + F.cross_entropy(logits.float(), targets, reduction="sum") / max(len(targets), 1)

    def fit(
        self,
        documents: Documents,
        recipe: training.Recipe,
        *,
        dev: Sequence[Pair] = (),
        checkpoint: str | Path | None = None,
    ) -> pd.DataFrame:
        """Train, and return the learning curve. Given `dev`, it ends with the weights that did best there."""
        self.words.report_shortened(examples := trainable_documents(documents))
        return training.train(self, examples, recipe, evaluate=dev_accuracy(self, dev, recipe), checkpoint=checkpoint)

    @torch.no_grad()
    def forward(self, documents: Documents) -> list[float]:
        """The sum of each document's windows."""

        def score(batch: list[list[str]]) -> list[float]:
            with devices.autocast("float32"):
                return [self._windows(vectors).sum().item() for vectors in self._read(batch)[0]]

        self.words.report_shortened(texts := sentence_lists(documents))
        return devices.map_batches(score, [text or [""] for text in texts], len, 256, "scoring")
