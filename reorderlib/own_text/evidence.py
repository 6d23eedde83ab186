"""What Re-BART thinks of a draft: the probability of its own order, of moving one sentence, and of the best orders."""

import itertools
import math
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional as F

from reorderlib import devices, permutations, seeds
from reorderlib.documents import Document, sentence_lists
from reorderlib.sentences.inputs import Input
from reorderlib.sentences.rebart import TOKEN_BUDGET, Encoded, ReBart

MOST_MOVES = 36  # that are scored for one text: all of them, up to seven sentences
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


def _likeliest_moves(own_choices: torch.Tensor) -> list[Order]:
    """A move is no likelier than its choices up to the first that differs from the text's, and those we have."""
    n = len(own_choices)
    before = [0.0, *own_choices.diagonal().cumsum(0).tolist()]

    def rank(move: tuple[int, int]) -> tuple[float, int]:
        first = min(move)
        return -before[first] - own_choices[first, moved(n, *move)[first]].item(), abs(move[0] - move[1])

    ranked = (moved(n, *move) for move in sorted(itertools.permutations(range(n), 2), key=rank))
    return list(dict.fromkeys(ranked))[:MOST_MOVES]


def _log_probabilities(model: ReBart, one: Encoded, orders: list[Order]) -> list[float]:
    chosen = torch.tensor(orders, device=one.states.device)
    return model.choices(one, chosen).take_along_dim(chosen[:, :, None], 2).sum((1, 2)).tolist()


def _likeness(vectors: torch.Tensor) -> list[float]:
    others = vectors.sum(0) - vectors
    return F.cosine_similarity(vectors, others).tolist()


def _of_batch(model: ReBart, inputs: list[Input], beam_size: int) -> list[Evidence]:
    """The encoder reads each text once, whatever the number of orders."""
    encoded, found = model.encode(inputs), []
    for k, beam in enumerate(model.search(encoded, beam_size)):
        one, n = encoded.document(k), len(inputs[k].numerals)
        own_choices = model.choices(one, torch.arange(n, device=one.states.device)[None])[0]
        moves = _likeliest_moves(own_choices)
        scored = {tuple(range(n)): own_choices.trace().item()}
        scored |= dict(zip(moves, _log_probabilities(model, one, moves), strict=True))
        best = {tuple(prediction.order): prediction.log_probability for prediction in beam}
        found.append(Evidence(best | scored, _likeness(one.sentences[0])))
    return found


def _with_votes(model: ReBart, sentences: list[str], first: Evidence, votes: int, beam_size: int) -> Evidence:
    """Re-BART's answer depends on the shuffle that it reads, so each order gets its mean probability over several."""
    n = len(sentences)
    shuffles = [list(range(n)), *(permutations.random_order(n, seeds.derive("vote", k)) for k in range(1, votes))]
    encoded = model.encode([model.marking(permutations.apply(shuffle, sentences)) for shuffle in shuffles])
    orders = list(first.log_probabilities)
    for shuffle, beam in zip(shuffles, model.search(encoded, beam_size), strict=True):
        orders += [tuple(shuffle[slot] for slot in prediction.order) for prediction in beam]
    orders, scores = list(dict.fromkeys(orders)), []
    for k, shuffle in enumerate(shuffles):
        as_slots = [tuple(permutations.relative(order, shuffle)) for order in orders]
        scores.append(_log_probabilities(model, encoded.document(k), as_slots))
    means = np.logaddexp.reduce(scores) - math.log(votes)
    return first._replace(log_probabilities=dict(zip(orders, means.tolist(), strict=True)))


@torch.no_grad()
def gather(model: ReBart, documents: list[Document], beam_size: int = 4, votes: int = 1) -> list[Evidence]:
    """The evidence on each document."""
    if votes < 1:
        raise ValueError(f"votes must be at least 1, not {votes}")
    for document in documents:
        model.check(document, beam_size * votes)
    texts = sentence_lists(documents)
    inputs = model.marking.all([sentences for sentences in texts if len(sentences) > 1])
    budget = TOKEN_BUDGET // math.ceil(beam_size / 8)
    found = iter(
        devices.map_batches(lambda batch: _of_batch(model, batch, beam_size), inputs, _length, budget, "ordering")
    )

    def of(sentences: list[str]) -> Evidence:
        if len(sentences) < 2:  # it has one order
            return Evidence({tuple(range(len(sentences))): 0.0}, [1.0] * len(sentences))
        return next(found) if votes == 1 else _with_votes(model, sentences, next(found), votes, beam_size)

    return list(map(of, texts))


def _length(marked: Input) -> int:
    return len(marked.ids)
