"""HAN (Wang and Wan 2019): attention over words, then over sentences, and a decoder that points.

Ours is smaller, pools the words with one attention head, and has a transformer's input embeddings in place of GloVe.
"""

from pathlib import Path

import torch
from torch.nn import functional as F

from reorderlib import devices
from reorderlib.documents import Documents, sentence_lists
from reorderlib.lm.frozen import FrozenVectors
from reorderlib.lm.recurrent import BiLstm
from reorderlib.sentences.decoding import constrained_search
from reorderlib.sentences.trainable import TrainableOrderer, by_document
from reorderlib.training import Batch


class HAN(TrainableOrderer):
    """An orderer with nothing pretrained but its word vectors. It has no input positions, so it needs no shuffles."""

    def __init__(
        self,
        encoder: str | Path,
        *,
        size: int = 128,
        dropout: float = 0.1,
        max_sentence_tokens: int = 40,
        seed: int = 0,
    ) -> None:
        super().__init__()
        self.words = FrozenVectors(encoder, contextual=False, max_sentence_tokens=max_sentence_tokens)
        self.origin = self.words.origin, dropout
        torch.manual_seed(seed)
        self.reader, self.attention = BiLstm(self.words.size, size // 2), torch.nn.Linear(size, 1)
        self.document = torch.nn.TransformerEncoderLayer(size, 4, 2 * size, dropout, batch_first=True)
        self.decoder = torch.nn.TransformerDecoderLayer(size, 4, 2 * size, dropout, batch_first=True)
        self.start, self.query = torch.nn.Parameter(torch.randn(1, 1, size)), torch.nn.Linear(size, size)
        self.to(devices.device()).eval()

    def lengths(self, documents: list[list[str]]) -> list[int]:
        self.words.report_shortened(documents)
        return [len(sentences) for sentences in documents]

    def _encode(self, documents: list[list[str]]) -> tuple[torch.Tensor, torch.Tensor]:
        ids, real = devices.pad(self.words.tokens([s for d in documents for s in d]), 0, devices.device())
        states = self.reader(self.words.embedding(ids), real)
        vectors = (self.attention(states).masked_fill(~real[:, :, None], -torch.inf).softmax(1) * states).sum(1)
        rows, present = by_document(vectors, documents)
        return self.document(rows, src_key_padding_mask=~present), present

    def _point(self, slots: torch.Tensor, present: torch.Tensor, placed: torch.Tensor) -> torch.Tensor:
        """[documents, steps, slots]: the scores before anything is placed, and after each vector in `placed`."""
        fed = torch.cat([self.start.expand(len(slots), 1, -1), placed], 1)
        later = torch.ones(fed.shape[1], fed.shape[1], dtype=torch.bool, device=fed.device).triu(1)
        states = self.decoder(fed, slots, tgt_mask=later, memory_key_padding_mask=~present)
        return (self.query(states) @ slots.transpose(1, 2)).float() / slots.shape[2] ** 0.5

    def loss(self, batch: Batch) -> torch.Tensor:
        """The negative log-probability of each gold choice."""
        slots, present = self._encode([sentences for sentences, _ in batch])
        gold = torch.arange(present.shape[1], device=present.device)
        unplaced = present[:, None, :] & (gold[None, :] >= gold[:, None])
        logits = self._point(slots, present, slots[:, :-1]).masked_fill(~unplaced, -torch.inf)
        return F.cross_entropy(logits[present], gold.expand_as(present)[present], reduction="none")

    def _order(self, documents: list[list[str]]) -> list[list[int]]:
        slots, present = self._encode([sentences or [""] for sentences in documents])
        placed = slots[:, :0]

        def step(_: torch.Tensor | None, chosen: torch.Tensor | None) -> torch.Tensor:
            nonlocal placed
            if chosen is not None:
                placed = torch.cat([placed, slots.take_along_dim(chosen[:, None, None], 1)], 1)
            return self._point(slots, present, placed)[:, -1]

        return [found.order[: len(d)] for found, d in zip(constrained_search(step, present, 1), documents, strict=True)]

    @torch.no_grad()
    def forward(self, documents: Documents) -> list[list[int]]:
        """Each document's order, decoded greedily."""
        self.lengths(texts := sentence_lists(documents))
        with devices.autocast("float32"):
            return devices.map_batches(self._order, texts, len, 256, "ordering")
