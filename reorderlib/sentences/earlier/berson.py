"""BERSON (Cui et al. 2020): read every ordered pair of sentences with BERT, and decode as FUDecoder does.

A sentence's vector is pooled from all the pairs that it is in; `pair_decoder.py` has the decoder.
Ours follows the authors' released code, which leaves out some of the paper's modules.
"""

import itertools
from pathlib import Path
from typing import NamedTuple

import torch
from torch.nn import functional as F

from reorderlib import devices
from reorderlib.lm.encoder import EncoderScorer
from reorderlib.sentences.earlier.pair_decoder import Encoded, PairDecoder, PairOrderer, pair_mask
from reorderlib.sentences.earlier.pair_reading import read_pairs
from reorderlib.training import Batch

PAIRS_A_PASS = 64  # n sentences make n (n - 1) pairs, too many for one pass of the encoder


class PairVectors(NamedTuple):
    """What is kept of the encoder's reading of sentence pairs."""

    whole: torch.Tensor  # the state of the classification token
    first: torch.Tensor  # the first sentence's states, pooled
    second: torch.Tensor


def attend(scores: torch.Tensor, allowed: torch.Tensor) -> torch.Tensor:
    """A softmax over the last axis, among the `allowed`. It stays finite where none is, as in padding."""
    return scores.masked_fill(~allowed, torch.finfo(scores.dtype).min).softmax(-1)


class BERSON(PairOrderer):
    """An orderer on any Hugging Face encoder. `pair_weight` weighs the loss on which of two sentences comes first."""

    def __init__(
        self,
        encoder: str | Path,
        *,
        pair_weight: float = 0.6,
        dropout: float = 0.1,
        max_sentence_tokens: int = 40,
        seed: int = 0,
        adapter_rank: int | None = None,
    ) -> None:
        super().__init__()
        self.scorer = EncoderScorer(
            encoder, pooling="cls", max_sentence_tokens=max_sentence_tokens, seed=seed, adapter_rank=adapter_rank
        )
        self.pair_weight, self.settings = pair_weight, {"pair_weight": pair_weight, "dropout": dropout}
        size = self.scorer.head.in_features
        self.word_attention = torch.nn.Sequential(
            torch.nn.Linear(size, size), torch.nn.Tanh(), torch.nn.Linear(size, 1, bias=False)
        )
        self.pair_attention, self.dropout = torch.nn.Linear(size, 1, bias=False), torch.nn.Dropout(dropout)
        self.paragraph = torch.nn.ModuleList(
            torch.nn.TransformerEncoderLayer(size, 8, 4 * size, dropout, batch_first=True, norm_first=True)
            for _ in range(2)
        )
        self.norm, self.content_key = torch.nn.LayerNorm(size), torch.nn.Linear(2 * size, size)
        self.decoder = PairDecoder(size, size + 2)
        self.to(devices.device()).eval()

    def lengths(self, documents: list[list[str]]) -> list[int]:
        self.scorer.tokens(documents, notice=True)
        return [len(sentences) for sentences in documents]

    def _read(self, pairs: list[tuple[list[int], list[int]]]) -> PairVectors:
        """Encode pairs of tokenised sentences as two-segment inputs, and pool each segment by word attention."""
        states, real, in_first, in_second = read_pairs(self.scorer, pairs)
        scores = self.word_attention(states)[:, :, 0].float()
        first, second = (
            (self.dropout(attend(scores, part))[:, :, None] * states).sum(1) for part in (in_first, in_second)
        )
        return PairVectors(self.scorer.pool(states, real), first, second)

    def _read_all(self, documents: list[list[str]], is_pair: torch.Tensor) -> PairVectors:
        """Tables [documents, i, j, size], for sentence i followed by sentence j."""
        tokens = (self.scorer.tokens([[sentence] for sentence in sentences]) for sentences in documents)
        pairs = [pair for rows in tokens for pair in itertools.permutations(rows, 2)]  # in the order of `is_pair`
        passes = [self._read(pairs[k : k + PAIRS_A_PASS]) for k in range(0, len(pairs), PAIRS_A_PASS)]
        tables = []
        for vectors in map(torch.cat, zip(*passes, strict=True)):
            tables.append(vectors.new_zeros(*is_pair.shape, vectors.shape[1]).index_put((is_pair,), vectors))
        return PairVectors(*tables)

    def _precedes(self, whole: torch.Tensor) -> torch.Tensor:
        """[documents, i, j]: the logit of sentence i standing before sentence j."""
        return self.scorer.score(whole.flatten(0, 2)).view(whole.shape[:3])

    def encode(self, documents: list[list[str]]) -> Encoded:
        _, present = devices.pad([range(len(sentences)) for sentences in documents], 0, devices.device())
        is_pair = pair_mask(present)
        pairs = self._read_all(documents, is_pair)
        with devices.autocast("float32"):
            # A sentence has been read 2 (n - 1) times: before each of the others, and after each.
            readings = torch.cat([pairs.first, pairs.second.transpose(1, 2)], 2)
            weights = attend(self.pair_attention(readings)[:, :, :, 0], is_pair.repeat(1, 1, 2))
            in_context = sentences = (weights[:, :, :, None] * readings).sum(2)
            for layer in self.paragraph:
                in_context = layer(in_context, src_key_padding_mask=~present)
            in_context = self.norm(in_context)
            content_keys = self.content_key(torch.cat([sentences, in_context], 2))
        precedes = self._precedes(pairs.whole).sigmoid()[:, :, :, None]
        features = torch.cat([pairs.whole, precedes, 1 - precedes], 3)
        history = features.transpose(1, 2)  # the placed sentence is read first, and the candidate second
        return Encoded(present, sentences, in_context, history, history, features, content_keys)

    def loss(self, batch: Batch) -> torch.Tensor:
        """For each document, the pointer's mean loss over its choices, and the weighted mean loss over its pairs."""
        encoded = self.encode([sentences for sentences, _ in batch])
        is_pair = pair_mask(encoded.present)
        logits = self._precedes(encoded.future[:, :, :, :-2])
        i_is_first = torch.ones_like(logits).triu(1)
        terms = F.binary_cross_entropy_with_logits(logits, i_is_first, reduction="none")
        pair_loss = (terms * is_pair).sum((1, 2)) / is_pair.sum((1, 2))
        choices = encoded.present.sum(1) - 1  # the last sentence is forced
        return self.decoder.pointer_loss(encoded) / choices + self.pair_weight * pair_loss
