"""UNC, the unified neural coherence model (Moon et al. 2019): local windows, judged in the light of the whole text.

Ours is smaller. A frozen transformer's states stand in for ELMo's, and the convolution has one layer, not six.
A sentence is the mean of the recurrent network's states, where the authors take the final ones.
There is no auxiliary language model, because each of those frozen states has already seen the next word.
"""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import torch
from torch.nn import functional as F

from reorderlib import devices, permutations, training
from reorderlib.coherence.model import dev_accuracy
from reorderlib.documents import Documents, Pair, sentence_lists, trainable_documents
from reorderlib.lm.frozen import TOKEN_BUDGET, FrozenStates
from reorderlib.lm.recurrent import BiLstm

MARGIN, LOCAL, KERNEL, HEADS, DROPOUT = 5.0, 32, 5, 4, 0.3
SHUFFLES = 20  # of each training document, as in the paper


class UNC(training.Trainable):
    """A scorer on the frozen states of a Hugging Face model."""

    def __init__(self, encoder: str | Path, *, size: int = 64, max_sentence_tokens: int = 128, seed: int = 0) -> None:
        super().__init__()
        self.words = FrozenStates(encoder, max_sentence_tokens)
        self.origin = self.words.origin
        torch.manual_seed(seed)
        self.reader, self.dropout = BiLstm(self.words.size, size), torch.nn.Dropout(DROPOUT)
        self.bilinear = torch.nn.Parameter(torch.randn(2 * size, LOCAL, 2 * size) / (2 * size))
        self.kernel = torch.nn.Parameter(torch.zeros(HEADS, 1, KERNEL))
        self.whole, self.output = torch.nn.Linear(2 * size, LOCAL), torch.nn.Linear(3 * LOCAL, 1)
        self.to(devices.device()).eval()

    def _read(self, sentences: list[str]) -> torch.Tensor:
        """A vector for each sentence."""
        words, real = self.words.padded(sentences)
        states = self.reader(self.dropout(words), real)
        return (states * real[:, :, None]).sum(1) / real.sum(1, keepdim=True)

    def _windows(self, vectors: torch.Tensor, orders: torch.Tensor) -> torch.Tensor:
        """For each order of one document's sentences, the score of each sentence with its two neighbours."""
        # Place -1 is a zero vector, which stands at both ends. So no weight can learn what an opening is like.
        rows, places = F.pad(vectors, (0, 0, 0, 1)), F.pad(orders, (1, 1), value=-1)
        as_first = torch.einsum("ni,ikj->nkj", rows, self.bilinear)
        local = torch.einsum("onkj,onj->onk", as_first[places[:, :-1]], rows[places[:, 1:]])
        # A lightweight convolution: its weights sum to one, and many channels share them.
        weights = self.kernel.softmax(2).repeat_interleave(rows.shape[1] // HEADS, 0)
        mixed = F.conv1d(vectors[orders].mT, weights, padding="same", groups=len(weights)).mT
        whole = self.whole(mixed).relu().mean(1, keepdim=True).expand(-1, len(vectors), -1)
        return self.output(torch.cat([local[:, :-1], local[:, 1:], whole], 2))[:, :, 0].float()

    def loss(self, batch: training.Batch) -> torch.Tensor:
        """For each document, a hinge on the windows that its shuffles change."""
        documents = [sentences for sentences, _ in batch]
        read = self._read([sentence for document in documents for sentence in document])
        hinges = []
        for vectors, (sentences, seed) in zip(read.split(list(map(len, documents))), batch, strict=True):
            n = len(sentences)
            orders = torch.tensor([range(n), *permutations.distinct_shuffles(sentences, SHUFFLES, seed)])
            windows = F.pad(orders, (1, 1), value=-1).unfold(1, 3, 1)
            differs = (windows[1:] != windows[0]).any(2)
            scores = self._windows(vectors, orders)
            hinges.append(F.relu(MARGIN - scores[0] + scores[1:])[differs].mean())
        return torch.stack(hinges)

    def fit(
        self,
        documents: Documents,
        recipe: training.Recipe,
        *,
        dev: Sequence[Pair] = (),
        checkpoint: str | Path | None = None,
    ) -> pd.DataFrame:
        """Train, and return the learning curve. Given `dev`, it ends with the weights that did best there."""
        with devices.autocast(recipe.precision):
            self.words.read(examples := trainable_documents(documents))
        return training.train(self, examples, recipe, evaluate=dev_accuracy(self, dev, recipe), checkpoint=checkpoint)

    @torch.no_grad()
    def forward(self, documents: Documents) -> list[float]:
        """The sum of each document's windows."""
        texts = [text or [""] for text in sentence_lists(documents)]
        sentences = list(dict.fromkeys(self.words.read(texts)))
        with devices.autocast("float32"):
            found = devices.map_batches(
                lambda b: list(self._read(b).cpu()), sentences, self.words.length, TOKEN_BUDGET, "scoring"
            )
            vectors = dict(zip(sentences, found, strict=True))
            stacked = (torch.stack([vectors[sentence] for sentence in text]).to(devices.device()) for text in texts)
            return [self._windows(text, torch.arange(len(text))[None]).sum().item() for text in stacked]
