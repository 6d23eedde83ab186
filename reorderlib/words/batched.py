"""The search of `search.beams` for an LSTM, on many bags at once.

The network is fastest on hundreds of rows, and Python is slowest on many small objects. So the
hypotheses of all the bags are the rows of a few arrays, and all go on by one word a step. Those
that are in the middle of a phrase compete with no others until its end.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from reorderlib import devices
from reorderlib.lm.kneser_ney import BEGIN, END
from reorderlib.lm.lstm import LstmLM
from reorderlib.lm.lstm_reader import LstmReader
from reorderlib.words.search import Item, future_costs, n_words

BEAM_WORDS = 30_000  # beam size x words in a batch of bags
NO_ITEM = -1


class Items(NamedTuple):
    """The different items of each bag, padded: [bags, items]."""

    backwards: np.ndarray  # on a third axis, the ids of an item's words, from its last to its first
    length: np.ndarray
    copies: np.ndarray
    cost: np.ndarray


class Hypotheses(NamedTuple):
    """A row for each. Most lose, so the network reads a hypothesis's last token only if it goes on."""

    bag: np.ndarray
    rank: np.ndarray
    left: np.ndarray  # how many of each item are still in the bag
    order: np.ndarray  # the item that begins at each word of the sentence, or NO_ITEM
    item: np.ndarray  # the latest
    to_come: np.ndarray  # how many of that item's words are not yet scored
    state: np.ndarray  # the row of the network's state before the last token
    token: np.ndarray

    def take(self, rows: np.ndarray) -> "Hypotheses":
        return Hypotheses(*(column[rows] for column in self))


def _items(bags: Sequence[dict[Item, int]], costs: list[list[float]], lm: LstmLM) -> Items:
    shape, longest = (len(bags), max(map(len, bags))), max((len(item) for bag in bags for item in bag), default=0)
    items = Items(np.zeros((*shape, longest), int), np.zeros(shape, int), np.zeros(shape, np.int16), np.zeros(shape))
    for b, bag in enumerate(bags):
        for k, (item, count) in enumerate(bag.items()):
            items.backwards[b, k, : len(item)] = lm.vocabulary.ids(item[::-1])
            items.length[b, k], items.copies[b, k], items.cost[b, k] = len(item), count, costs[b][k]
    return items


def _start(items: Items, whole_bags: Sequence[float], longest: int) -> Hypotheses:
    """An empty hypothesis for each bag."""
    zeros = np.zeros(len(whole_bags), np.int64)
    return Hypotheses(
        bag=np.arange(len(whole_bags)),
        rank=np.array(whole_bags, float),
        left=items.copies,
        order=np.full((len(whole_bags), longest), NO_ITEM, np.int16),
        item=zeros,
        to_come=zeros,
        state=zeros,
        token=zeros + BEGIN,
    )


def _best(found: Hypotheses, width: int) -> Hypotheses:
    """Each bag's beam, from those that have finished an item: best first, ties in their order."""
    rows = np.flatnonzero(found.to_come == 0)
    rows = rows[np.lexsort((-found.rank[rows], found.bag[rows]))]
    place_in_bag = np.arange(len(rows)) - np.searchsorted(found.bag[rows], found.bag[rows])
    return found.take(rows[place_in_bag < width])


def _begin_items(beam: Hypotheses, items: Items, placed: int) -> Hypotheses:
    """Each hypothesis with each item that it has left. None of the item's words is scored yet."""
    parent, item = np.nonzero(beam.left)
    moves = beam.take(parent)
    moves.left[np.arange(len(item)), item] -= 1
    moves.order[:, placed] = item
    rank = moves.rank - items.cost[moves.bag, item]
    return moves._replace(rank=rank, item=item, to_come=items.length[moves.bag, item])


def _one_word_on(
    found: Hypotheses, states: torch.Tensor, items: Items, reader: LstmReader
) -> tuple[Hypotheses, torch.Tensor]:
    """Read each hypothesis's last token, once for all that share it, and score the next word of its item."""
    if not len(found.bag):
        return found, states[:0]
    _, first, rows = np.unique(found.state << 32 | found.token, return_index=True, return_inverse=True)
    states = reader.read(states, found.state[first], found.token[first])
    token = items.backwards[found.bag, found.item, found.to_come - 1]
    rank = found.rank + reader.log_probs(states, rows, token)
    return found._replace(rank=rank, to_come=found.to_come - 1, state=rows, token=token), states


def _hopeful(in_phrases: Hypotheses, rivals: Hypotheses, width: int, n_bags: int) -> Hypotheses:
    """A word can only lower a rank. So drop those that lack one word and are already below a full beam of rivals."""
    lowest = np.full(n_bags, np.inf)
    np.minimum.at(lowest, rivals.bag, rivals.rank)
    lowest[np.bincount(rivals.bag, minlength=n_bags) < width] = -np.inf
    return in_phrases.take((in_phrases.to_come > 1) | (in_phrases.rank >= lowest[in_phrases.bag]))


def _ended(whole: Hypotheses, states: torch.Tensor, reader: LstmReader) -> Hypotheses:
    states, rows = reader.read(states, whole.state, whole.token), np.arange(len(whole.bag))
    return whole._replace(rank=whole.rank + reader.log_probs(states, rows, np.full_like(rows, END)))


def _joined(*parts: Hypotheses) -> Hypotheses:
    return Hypotheses(*map(np.concatenate, zip(*parts, strict=True)))


def _search(
    bags: list[dict[Item, int]], lm: LstmLM, reader: LstmReader, width: int, future_cost: bool, score_end: bool
) -> list[list[str]]:
    costs, whole_bags = zip(*(future_costs(bag, lm, future_cost) for bag in bags), strict=True)
    items, longest = _items(bags, list(costs), lm), max(map(n_words, bags))
    found, states, answers = _start(items, whole_bags, longest), reader.blank, {}
    for placed in range(longest + 1):
        beam, in_phrases = _best(found, width), found.take(found.to_come > 0)
        if (is_whole := ~beam.left.any(1)).any():
            whole = beam.take(is_whole)
            winners = _best(_ended(whole, states, reader) if score_end else whole, 1)
            for b, row in zip(winners.bag, winners.order, strict=True):
                kinds = list(bags[b])
                answers[b] = [word for k in row if k != NO_ITEM for word in kinds[k]]
        if placed == longest:
            break
        moves, after_moves = _one_word_on(_begin_items(beam, items, placed), states, items, reader)
        rivals = _best(moves, width)
        in_phrases, states = _one_word_on(_hopeful(in_phrases, rivals, width, len(bags)), states, items, reader)
        moves = _joined(rivals, moves.take(moves.to_come > 0))  # no other whole item can reach the next beam
        found = _joined(in_phrases, moves._replace(state=moves.state + len(states)))
        states = torch.cat([states, after_moves])
    return [answers[b] for b in range(len(bags))]


@torch.no_grad()
def best_orders(
    bags: Sequence[dict[Item, int]], lm: LstmLM, beam_size: int, future_cost: bool, score_end: bool
) -> list[list[str]]:
    """The best order found for each `search.multiset`."""
    reader = LstmReader(lm)

    def search(batch: list[dict[Item, int]]) -> list[list[str]]:
        return _search(batch, lm, reader, beam_size, future_cost, score_end)

    # Every row is scored on the words of all the batch's bags, so a narrow beam gets no more bags than one of 8.
    return devices.map_batches(search, bags, n_words, BEAM_WORDS // max(beam_size, 8), "ordering")
