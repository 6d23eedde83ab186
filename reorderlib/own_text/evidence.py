"""What Re-BART thinks of a draft: the probability of its own order, of moving one sentence, and of the best orders."""

import functools
import itertools
from typing import NamedTuple

import torch
from torch.nn import functional as F

from reorderlib import devices
from reorderlib.documents import Document, sentence_lists
from reorderlib.sentences.rebart import ReBart
from reorderlib.sentences.stepping import Decoder
from reorderlib.sentences.voting import Voters

MOVES = 9  # the beam that looks for the likeliest moves. It holds them all up to four sentences
Order = tuple[int, ...]


class Evidence(NamedTuple):
    """The log-probabilities of some orders of one text, and how like the other sentences each sentence is."""

    log_probabilities: dict[Order, float]
    likeness: list[float]

    @property
    def n(self) -> int:
        return len(self.likeness)


def moved(n: int, sentence: int, place: int) -> Order:
    """The order that takes one sentence to another place, and leaves the rest as they stand."""
    others = [k for k in range(n) if k != sentence]
    return (*others[:place], sentence, *others[place:])


@functools.cache
def all_moves(n: int) -> list[Order]:
    return sorted({moved(n, *move) for move in itertools.permutations(range(n), 2)})


def _likeness(vectors: torch.Tensor) -> list[float]:
    others = vectors.sum(0) - vectors
    return F.cosine_similarity(vectors, others).tolist()


def _of_drafts(decoder: Decoder, beam_size: int) -> list[Evidence]:
    """Three searches, which share what the encoder has read."""
    own = decoder.search(1, among=[[range(n)] for n in decoder.lengths])
    moves = decoder.search(MOVES, among=[all_moves(n) for n in decoder.lengths])
    found = []
    for k, beams in enumerate(zip(decoder.search(beam_size), moves, own, strict=True)):
        scored = {tuple(order): log_probability for beam in beams for order, log_probability in beam}
        found.append(Evidence(scored, _likeness(decoder.encoded.sentences[k, : decoder.lengths[k]])))
    return found


def _with_votes(voters: Voters, beam_size: int, shuffled: bool) -> Evidence:
    """Each order's probability is pooled over several shuffles of the text."""
    n, drafts_own = voters.decoder.lengths[0], []
    if not shuffled:
        [moves] = voters.decoder.search(MOVES, among=[all_moves(n)])
        drafts_own = [tuple(range(n)), *(tuple(order) for order, _ in moves)]
    ballots = voters.ballots(beam_size, also=drafts_own)
    scored = dict(zip(ballots.orders, ballots.pooled().tolist(), strict=True))
    return Evidence(scored, _likeness(voters.decoder.encoded.sentences[0]))


@torch.no_grad()
def gather(
    model: ReBart, documents: list[Document], beam_size: int = 4, votes: int = 1, shuffled: bool = False
) -> list[Evidence]:
    """The evidence on each document. Votes on a text that is known to be `shuffled` skip its own order and moves."""
    long_enough = [document for document in documents if len(document) > 1]
    if votes == 1:
        found = model.map_decoders(lambda decoder: _of_drafts(decoder, beam_size), long_enough, max(beam_size, MOVES))
    else:
        for document in long_enough:
            model.check(document, beam_size * votes**2)  # each shuffle scores what all the shuffles propose
        model.marking.all(texts := sentence_lists(long_enough))  # for its notice of shortened texts

        def vote(batch: list[list[str]]) -> list[Evidence]:
            return [_with_votes(Voters(model, sentences, votes), beam_size, shuffled) for sentences in batch]

        found = devices.map_batches(vote, texts, len, 1, "ordering")  # a text's shuffles make one batch
    answers = iter(found)
    return [next(answers) if len(d) > 1 else Evidence({tuple(range(len(d))): 0.0}, [1.0] * len(d)) for d in documents]
