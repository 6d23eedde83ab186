"""The search of `search.beams` for an LSTM, on many bags at once.

The network is fastest on hundreds of rows, and Python is slowest on many small objects. So the
hypotheses of all the bags are the rows of a few arrays. One that begins a phrase is scored on its
first word, and then waits until its rivals are known. A word can only lower its rank, so it is given
up as soon as it falls below a full beam of them. That saves work and changes no answer.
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
    placed: np.ndarray  # how many words, with all of that item's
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
        placed=zeros,
        to_come=zeros,
        state=zeros,
        token=zeros + BEGIN,
    )


def _best(found: Hypotheses, rows: np.ndarray, width: int) -> np.ndarray:
    """Each bag's `width` best among these rows: best first, ties in their order."""
    rows = rows[np.lexsort((-found.rank[rows], found.bag[rows]))]
    place_in_bag = np.arange(len(rows)) - np.searchsorted(found.bag[rows], found.bag[rows])
    return rows[place_in_bag < width]


def _begin_items(beam: Hypotheses, items: Items, placed: int) -> Hypotheses:
    """Each hypothesis with each item that it has left. None of the item's words is scored yet."""
    parent, item = np.nonzero(beam.left)
    moves = beam.take(parent)
    moves.left[np.arange(len(item)), item] -= 1
    moves.order[:, placed] = item
    rank, length = moves.rank - items.cost[moves.bag, item], items.length[moves.bag, item]
    return moves._replace(rank=rank, item=item, placed=placed + length, to_come=length)


def _kept(new: torch.Tensor, states: torch.Tensor, in_use: np.ndarray) -> tuple[torch.Tensor, np.ndarray]:
    """Write new states over those that are no longer in use, since copying the rest would be slow. Say where."""
    free = np.flatnonzero(np.bincount(in_use, minlength=len(states)) == 0)
    if len(free) < len(new):
        return torch.cat([states, new]), len(states) + np.arange(len(new))
    places = free[: len(new)]
    return states.index_copy_(0, torch.as_tensor(places, device=states.device), new), places


def _one_word_on(
    found: Hypotheses, chosen: np.ndarray, states: torch.Tensor, items: Items, reader: LstmReader
) -> torch.Tensor:
    """Score, in place, the next word of the chosen rows. Returns the states, now with the new ones."""
    prefixes = found.state << 32 | found.token
    distinct, first = np.unique(prefixes[chosen], return_index=True)
    after = reader.read(states, found.state[chosen[first]], found.token[chosen[first]])

    # Any other hypothesis with the same words so far gets its next one for free.
    which = np.searchsorted(distinct, prefixes).clip(max=len(distinct) - 1)
    rows = np.flatnonzero((distinct[which] == prefixes) & (found.to_come > 0))
    found.to_come[rows] -= 1
    found.token[rows] = items.backwards[found.bag[rows], found.item[rows], found.to_come[rows]]
    found.rank[rows] += reader.log_probs(after, which[rows], found.token[rows])
    states, places = _kept(after, states, in_use=found.state)
    found.state[rows] = places[which[rows]]
    return states


def _contenders(found: Hypotheses, rows: np.ndarray, width: int, n_bags: int) -> tuple[np.ndarray, np.ndarray]:
    """Among rivals, the best whose item is scored to its end, and the others that could still beat one of them."""
    best, unfinished = _best(found, rows[found.to_come[rows] == 0], width), rows[found.to_come[rows] > 0]
    lowest = np.full(n_bags, np.inf)
    np.minimum.at(lowest, found.bag[best], found.rank[best])
    lowest[np.bincount(found.bag[best], minlength=n_bags) < width] = -np.inf
    return best, unfinished[found.rank[unfinished] >= lowest[found.bag[unfinished]]]


def _next_beam(
    found: Hypotheses, placed: int, states: torch.Tensor, items: Items, reader: LstmReader, width: int
) -> tuple[Hypotheses, torch.Tensor]:
    """The best of those that have placed so many words, and the states."""
    rivals = np.flatnonzero(found.placed == placed)
    while True:
        best, hopeful = _contenders(found, rivals, width, len(items.length))
        if not len(hopeful):
            return found.take(best), states
        states = _one_word_on(found, hopeful, states, items, reader)
        rivals = np.sort(np.concatenate([best, hopeful]))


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
    beam, states, answers = _start(items, whole_bags, longest), reader.blank.clone(), {}
    waiting = beam.take(np.arange(0))
    for placed in range(longest + 1):
        if (is_whole := ~beam.left.any(1)).any():
            whole = beam.take(is_whole)
            whole = _ended(whole, states, reader) if score_end else whole
            winners = whole.take(_best(whole, np.arange(len(whole.bag)), 1))
            for b, row in zip(winners.bag, winners.order, strict=True):
                kinds = list(bags[b])
                answers[b] = [word for k in row if k != NO_ITEM for word in kinds[k]]
        if placed == longest:
            break
        found = _joined(waiting, _begin_items(beam, items, placed))
        if len(moves := np.arange(len(waiting.bag), len(found.bag))):
            states = _one_word_on(found, moves, states, items, reader)
        beam, states = _next_beam(found, placed + 1, states, items, reader, width)
        waiting = found.take(found.placed > placed + 1)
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
