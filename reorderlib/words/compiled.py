"""The search of `search.beams`, compiled for n-gram models. It makes the same choices, ties included."""

import itertools

import numpy as np
from numba import njit

from reorderlib.lm.automaton import Automaton, lean, walk
from reorderlib.lm.ngram import NgramLM
from reorderlib.words.search import Item, future_costs


@lean
def _worse(rank: float, move: int, other_rank: float, other_move: int) -> bool:
    return rank < other_rank or (rank == other_rank and move > other_move)


@lean
def _replace_worst(ranks: np.ndarray, moves: np.ndarray, size: int, rank: float, move: int) -> None:
    """The beam is a heap with its worst move on top. Put a new move there, and let it sink."""
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size and _worse(ranks[child + 1], moves[child + 1], ranks[child], moves[child]):
            child += 1
        if not _worse(ranks[child], moves[child], rank, move):
            break
        ranks[at], moves[at], at = ranks[child], moves[child], child
    ranks[at], moves[at] = rank, move


@lean
def _ask(
    lm: Automaton,
    state: int,
    words: np.ndarray,
    bounds: np.ndarray,
    costs: np.ndarray,
    gain: np.ndarray,
    after: np.ndarray,
) -> None:
    """Fill in, for each item, what placing it in this state adds to the rank, and the state that follows."""
    for k in range(len(costs)):
        log_prob, after[k] = walk(lm, state, words[bounds[k] : bounds[k + 1]])
        gain[k] = log_prob - costs[k]


@njit(cache=True, nogil=True)
def _search(
    lm: Automaton,
    start: int,
    words: np.ndarray,
    bounds: np.ndarray,
    counts: np.ndarray,
    costs: np.ndarray,
    whole_bag: float,
    width: int,
) -> np.ndarray:
    """The items of the best order. Item k is `words[bounds[k]:bounds[k + 1]]`."""
    kinds, lengths = len(counts), bounds[1:] - bounds[:-1]
    total, ring = (lengths * counts).sum(), lengths.max() + 1  # no move reaches back further than the ring
    size, came_by = np.zeros(total + 1, np.int64), np.empty((total + 1, width), np.int64)
    rank, row, left = (
        np.empty((ring, width)),
        np.empty((ring, width), np.int64),
        np.empty((ring, width, kinds), np.int16),
    )
    size[0], rank[0, 0], row[0, 0], left[0, 0] = 1, whole_bag, 0, counts
    # Hypotheses keep reaching the same few states, so the model is asked once per state, for all items.
    rows, states, filled = {start: 0}, [start], 0
    gain, after = np.empty((256, kinds)), np.empty((256, kinds), np.int64)
    ranks, moves = np.empty(width), np.empty(width, np.int64)

    for placed in range(1, total + 1):
        while len(gain) < len(states):
            gain, after = np.concatenate((gain, gain)), np.concatenate((after, after))
        for r in range(filled, len(states)):
            _ask(lm, states[r], words, bounds, costs, gain[r], after[r])
        filled, offered = len(states), 0
        ranks[:], moves[:] = -np.inf, 2**62
        for source in range(max(0, placed - ring + 1), placed):
            fitting, s = np.flatnonzero(lengths == placed - source), source % ring
            for h in range(size[source]):
                for k in fitting:
                    if left[s, h, k]:
                        offered += 1
                        new = rank[s, h] + gain[row[s, h], k]
                        if new > ranks[0] or offered <= width:
                            _replace_worst(ranks, moves, width, new, source << 48 | h << 16 | k)
        size[placed], t = min(offered, width), placed % ring
        for place in range(width - 1, -1, -1):  # empty the heap, worst first
            if place < size[placed]:
                came_by[placed, place] = move = moves[0]
                s, h, k = (move >> 48) % ring, move >> 16 & 0xFFFFFFFF, move & 0xFFFF
                state = after[row[s, h], k]
                rank[t, place], row[t, place] = ranks[0], rows.setdefault(state, len(states))
                if row[t, place] == len(states):
                    states.append(state)
                for other in range(kinds):
                    left[t, place, other] = left[s, h, other] - (other == k)
            _replace_worst(ranks, moves, place, ranks[place], moves[place])

    order, placed, h = [], total, 0
    while placed:
        move = came_by[placed, h]
        placed, h = move >> 48, move >> 16 & 0xFFFFFFFF
        order.append(move & 0xFFFF)
    return np.array(order[::-1])


def best_order(counts: dict[Item, int], lm: NgramLM, beam_size: int, future_cost: bool) -> list[str]:
    """The best order found for a `search.multiset`."""
    if not counts:
        return []
    items, (costs, whole_bag) = list(counts), future_costs(counts, lm, future_cost)
    words = np.array(lm.vocabulary.ids(word for item in items for word in item))
    bounds, how_many = np.array([0, *itertools.accumulate(map(len, items))]), np.array(list(counts.values()))
    order = _search(lm.automaton, lm.start(), words, bounds, how_many, np.array(costs), whole_bag, beam_size)
    return [word for k in order.tolist() for word in items[k]]
