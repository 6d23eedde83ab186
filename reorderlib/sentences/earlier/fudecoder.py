"""FUDecoder (Yin et al. 2020): a pointer network that sees a candidate only through its relations to the others.

Three classifiers of sentence pairs supply those relations; `pair_decoder.py` has the decoder. Ours is smaller by
default, and has a transformer's frozen input embeddings in place of tuned word vectors.
"""

import random
from pathlib import Path

import torch
from torch.nn import functional as F

from reorderlib import devices
from reorderlib.lm.frozen import FrozenVectors
from reorderlib.lm.recurrent import BiLstm
from reorderlib.sentences.earlier.pair_decoder import Encoded, PairDecoder, PairOrderer, pair_mask
from reorderlib.sentences.trainable import by_document
from reorderlib.training import Batch


class PairNetwork(torch.nn.Module):
    """Answers one question, yes or no, about every ordered pair of sentences."""

    def __init__(self, size: int, dropout: float) -> None:
        super().__init__()
        self.hidden = torch.nn.Sequential(
            torch.nn.Linear(2 * size, 2 * size, bias=False),
            torch.nn.ReLU(),
            torch.nn.Dropout(dropout),
            torch.nn.Linear(2 * size, size // 2, bias=False),
            torch.nn.ReLU(),
            torch.nn.Dropout(dropout),
        )
        self.classifier = torch.nn.Linear(size // 2, 2, bias=False)

    def forward(self, sentences: torch.Tensor) -> torch.Tensor:
        """[documents, i, j, features]: the hidden values for the pair (i, j), and then its two probabilities."""
        pairs = torch.cat(torch.broadcast_tensors(sentences[:, :, None], sentences[:, None, :]), 3)
        hidden = self.hidden(pairs).float()
        return torch.cat([hidden, self.classifier(hidden).float().softmax(3)], 3)

    def loss(self, features: torch.Tensor, answers: torch.Tensor, asked: torch.Tensor) -> torch.Tensor:
        """For each document, the cross-entropy summed over the pairs that are `asked` about."""
        logits = self.classifier(features[:, :, :, :-2]).float()
        terms = F.cross_entropy(logits.movedim(3, 1), answers.long().expand_as(asked), reduction="none")
        return (terms * asked).sum((1, 2))


def history_pairs(n: int, k: int, rng: random.Random) -> list[tuple[int, int]]:
    """The pairs (i, j) on which HISTORY-k learns whether j stands exactly k places before i."""
    pairs = []
    for i in range(n):
        earlier = list(range(i))
        if i >= 3:  # the right one and a single wrong one, or most answers would be no
            earlier = [i - k, rng.choice([j for j in earlier if j != i - k])]
        pairs += [(i, j) for j in earlier]
    return pairs


class FUDecoder(PairOrderer):
    """An orderer with nothing pretrained but its word vectors. `pair_weight` weighs the three pair losses."""

    def __init__(
        self,
        encoder: str | Path,
        *,
        size: int = 128,
        pair_weight: float = 0.5,
        dropout: float = 0.1,
        max_sentence_tokens: int = 40,
        seed: int = 0,
    ) -> None:
        super().__init__()
        if size < 4 or size % 4:
            raise ValueError(f"size is shared among 4 attention heads, so it must be a multiple of 4, not {size}")
        self.words = FrozenVectors(encoder, contextual=False, max_sentence_tokens=max_sentence_tokens)
        self.pair_weight = pair_weight
        self.origin = self.words.origin, pair_weight, dropout
        torch.manual_seed(seed)
        self.reader, self.dropout = BiLstm(self.words.size, size // 2), torch.nn.Dropout(dropout)
        self.document = torch.nn.ModuleList(
            torch.nn.TransformerEncoderLayer(size, 4, size, dropout, batch_first=True) for _ in range(2)
        )
        self.history_1, self.history_2, self.future = (PairNetwork(size, dropout) for _ in range(3))
        self.decoder = PairDecoder(size, size // 2 + 2)
        self.to(devices.device()).eval()

    def lengths(self, documents: list[list[str]]) -> list[int]:
        self.words.report_shortened(documents)
        return [len(sentences) for sentences in documents]

    def _read(self, sentences: list[str]) -> torch.Tensor:
        """A vector for each sentence: the state in which each direction of the LSTM ends."""
        ids, real = devices.pad(self.words.tokens(sentences), 0, devices.device())
        forwards, backwards = self.reader(self.dropout(self.words.embedding(ids)), real).chunk(2, 2)
        return self.dropout(torch.cat([forwards[range(len(ids)), real.sum(1) - 1], backwards[:, 0]], 1))

    def encode(self, documents: list[list[str]]) -> Encoded:
        sentences, present = by_document(self._read([s for d in documents for s in d]), documents)
        in_context = sentences
        with devices.autocast("float32"):
            for layer in self.document:
                in_context = layer(in_context, src_key_padding_mask=~present)
        return Encoded(
            present,
            sentences,
            in_context,
            history_1=self.history_1(sentences),
            history_2=self.history_2(sentences),
            future=self.future(sentences),
            content_keys=torch.zeros_like(sentences),  # a candidate is known by its pairs alone
        )

    def loss(self, batch: Batch) -> torch.Tensor:
        """For each document, the pointer's loss and the weighted losses of FUTURE, HISTORY-1 and HISTORY-2."""
        encoded = self.encode([sentences for sentences, _ in batch])
        pairs = pair_mask(encoded.present)
        slots = torch.arange(pairs.shape[1], device=pairs.device)
        places_before = slots[:, None] - slots  # [i, j]: how far j stands before i
        pair_loss = self.future.loss(encoded.future, places_before > 0, pairs)
        for k, network, features in ((1, self.history_1, encoded.history_1), (2, self.history_2, encoded.history_2)):
            asked = torch.zeros_like(pairs, device="cpu")
            for d, (sentences, seed) in enumerate(batch):
                for i, j in history_pairs(len(sentences), k, random.Random(seed + k)):
                    asked[d, i, j] = True
            pair_loss = pair_loss + network.loss(features, places_before == k, asked.to(pairs.device))
        return self.decoder.pointer_loss(encoded) + self.pair_weight * pair_loss / encoded.present.sum(1)
