"""The decoder of FUDecoder and BERSON: an LSTM that points at a sentence by how it relates to the others.

At each step a candidate is seen through four pair features: with the sentence placed last and the one before it
(the history), and with the sentences still unplaced, in both directions (the future).
"""

from typing import NamedTuple

import torch
from torch.nn import functional as F

from reorderlib import devices
from reorderlib.documents import Documents, sentence_lists
from reorderlib.sentences.decoding import Prediction, constrained_search
from reorderlib.sentences.trainable import TrainableOrderer

PAIR_BUDGET = 512  # pairs of sentences in a batch, when predicting
BEAM_SIZE = 16


class Encoded(NamedTuple):
    """A batch as the decoder takes it. In a table of pair features, [d, c, u] is candidate c with sentence u."""

    present: torch.Tensor  # [documents, slots]
    sentences: torch.Tensor  # [documents, slots, size]: what the LSTM reads once a slot is placed
    in_context: torch.Tensor  # [documents, slots, size]: their mean is the LSTM's first state
    history_1: torch.Tensor  # [documents, slots, slots, features]: used when u was placed last
    history_2: torch.Tensor  # used when u was placed before that
    future: torch.Tensor  # used while u is unplaced
    content_keys: torch.Tensor  # [documents, slots, size]: the part of a key that no step changes


def pair_mask(present: torch.Tensor) -> torch.Tensor:
    """[documents, slots, slots]: true for two different sentences of one document."""
    itself = torch.eye(present.shape[1], dtype=torch.bool, device=present.device)
    return present[:, :, None] & present[:, None, :] & ~itself


class PairDecoder(torch.nn.Module):
    """Scores a candidate as v . tanh(W h + key), where h is the LSTM's state and the key comes from pair features."""

    def __init__(self, size: int, features: int) -> None:
        super().__init__()
        self.lstm = torch.nn.LSTM(size, size, batch_first=True)
        self.query = torch.nn.Linear(size, size)
        self.key = torch.nn.Linear(4 * features, size, bias=False)
        self.v = torch.nn.Linear(size, 1, bias=False)

    @staticmethod
    def _first_state(encoded: Encoded, copies: int = 1) -> tuple[torch.Tensor, torch.Tensor]:
        total = (encoded.in_context * encoded.present[:, :, None]).sum(1)
        hidden = (total / encoded.present.sum(1, keepdim=True)).repeat_interleave(copies, 0)[None]
        return hidden, torch.zeros_like(hidden)

    def _point(
        self,
        encoded: Encoded,
        states: torch.Tensor,
        last: torch.Tensor,
        second_last: torch.Tensor,
        unplaced: torch.Tensor,
    ) -> torch.Tensor:
        """Score every slot in k situations a document: the steps of its gold order, or the hypotheses of its beam.

        `last`, `second_last` and `unplaced` are [documents, k, slots], with 1 for the slots meant and 0 for the rest.
        """
        future = encoded.future * pair_mask(encoded.present)[:, :, :, None]
        # The authors divide by the longest document of the batch, which makes an answer depend on its batch mates.
        shares = unplaced / encoded.present.sum(1)[:, None, None]
        features = [
            torch.einsum("dku,dcuf->dkcf", last, encoded.history_1),
            torch.einsum("dku,dcuf->dkcf", second_last, encoded.history_2),
            torch.einsum("dku,dcuf->dkcf", shares, future),
            torch.einsum("dku,ducf->dkcf", shares, future),
        ]
        keys = self.key(torch.cat(features, 3)) + encoded.content_keys[:, None]
        return self.v(torch.tanh(self.query(states)[:, :, None] + keys))[:, :, :, 0]

    def pointer_loss(self, encoded: Encoded) -> torch.Tensor:
        """For each document, the negative log-probability of placing its sentences in the order of their slots."""
        present = encoded.present
        with devices.autocast("float32"):  # bfloat16 has too few digits to tell close scores apart
            read = F.pad(encoded.sentences[:, :-1], (0, 0, 1, 0))  # zeros, and then each sentence once it is placed
            states, _ = self.lstm(read, self._first_state(encoded))
            slots = torch.arange(present.shape[1], device=present.device)
            steps_ago = (slots[:, None] - slots).expand(len(present), -1, -1)  # [documents, steps, slots]
            unplaced = (steps_ago <= 0) & present[:, None, :]
            scores = self._point(encoded, states, (steps_ago == 1).float(), (steps_ago == 2).float(), unplaced.float())
        # Not -inf: the steps past a short document's end have no unplaced slot, and would give NaN.
        log_probs = scores.masked_fill(~unplaced, torch.finfo(scores.dtype).min).log_softmax(2)
        return -(log_probs.diagonal(dim1=1, dim2=2) * present).sum(1)

    def search(self, encoded: Encoded, beam_size: int) -> list[Prediction]:
        """The best order that a beam search finds for each document."""
        documents, width = encoded.present.shape
        state = self._first_state(encoded, beam_size)
        unplaced = encoded.present[:, None, :].expand(-1, beam_size, -1).float()  # [documents, beam, slots]
        last = second_last = torch.zeros_like(unplaced)

        def step(parents: torch.Tensor | None, slots: torch.Tensor | None) -> torch.Tensor:
            nonlocal state, unplaced, last, second_last
            if slots is not None:  # each hypothesis takes over from its parent
                state = state[0][:, parents], state[1][:, parents]
                second_last = last.flatten(0, 1)[parents].view_as(last)
                last = F.one_hot(slots, width).view_as(last).float()
                unplaced = unplaced.flatten(0, 1)[parents].view_as(last) * (1 - last)
            read = last @ encoded.sentences  # zeros at the start
            states, state = self.lstm(read.flatten(0, 1)[:, None], state)
            states = states.view(documents, beam_size, -1)
            return self._point(encoded, states, last, second_last, unplaced).flatten(0, 1)

        with devices.autocast("float32"):
            return constrained_search(step, encoded.present, beam_size)


class PairOrderer(TrainableOrderer):
    """An orderer that ends in a `PairDecoder`. It has no input positions, so it trains without shuffles."""

    decoder: PairDecoder

    def encode(self, documents: list[list[str]]) -> Encoded:
        """What the decoder needs, in float32, for documents of two or more sentences."""
        raise NotImplementedError

    @torch.no_grad()
    def predict(self, documents: Documents, beam_size: int = BEAM_SIZE) -> list[Prediction]:
        """Each document's order with its log-probability."""
        if beam_size < 1:
            raise ValueError(f"beam_size must be at least 1, not {beam_size}")

        def search(batch: list[list[str]]) -> list[Prediction]:
            return self.decoder.search(self.encode(batch), beam_size)

        self.lengths(texts := sentence_lists(documents))  # gives notice of shortened sentences
        with_pairs = [sentences for sentences in texts if len(sentences) > 1]
        found = iter(devices.map_batches(search, with_pairs, lambda d: len(d) ** 2, PAIR_BUDGET, "ordering"))
        return [next(found) if len(d) > 1 else Prediction(list(range(len(d))), 0.0) for d in texts]

    def forward(self, documents: Documents, beam_size: int = BEAM_SIZE) -> list[list[int]]:
        """Each document's order."""
        return [prediction.order for prediction in self.predict(documents, beam_size)]
