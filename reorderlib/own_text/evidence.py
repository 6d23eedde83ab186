"""What Re-BART thinks of a draft: the probability of its own order, of moving one sentence, and of the best orders."""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional as F

from reorderlib import devices, permutations, seeds
from reorderlib.documents import Document, sentence_lists
from reorderlib.sentences.rebart import ReBart
from reorderlib.sentences.stepping import Decoder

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


def _with_votes(model: ReBart, sentences: list[str], votes: int, beam_size: int, shuffled: bool) -> Evidence:
    """Re-BART's answer depends on the shuffle that it reads, so each order gets its mean probability over several."""
    n = len(sentences)
    shuffles = [list(range(n)), *(permutations.random_order(n, seeds.derive("vote", k)) for k in range(1, votes))]
    inputs = [model.marking(permutations.apply(shuffle, sentences)) for shuffle in shuffles]
    decoder, proposed = Decoder(model, model.encode(inputs)), []
    for shuffle, beam in zip(shuffles, decoder.search(beam_size), strict=True):
        proposed += [tuple(shuffle[slot] for slot in order) for order, _ in beam]
    if not shuffled:
        [moves] = decoder.search(MOVES, among=[all_moves(n)])
        proposed += [tuple(range(n)), *(tuple(order) for order, _ in moves)]
    orders = list(dict.fromkeys(proposed))
    scores = decoder.log_probabilities([[permutations.relative(o, shuffle) for o in orders] for shuffle in shuffles])
    means = np.logaddexp.reduce(scores) - math.log(votes)
    return Evidence(dict(zip(orders, means.tolist(), strict=True)), _likeness(decoder.encoded.sentences[0]))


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
            return [_with_votes(model, sentences, votes, beam_size, shuffled) for sentences in batch]

        found = devices.map_batches(vote, texts, len, 1, "ordering")  # a text's shuffles make one batch
    answers = iter(found)
    return [next(answers) if len(d) > 1 else Evidence({tuple(range(len(d))): 0.0}, [1.0] * len(d)) for d in documents]
