"""The search of `search.beams`, compiled for n-gram models. It makes the same choices, ties included.

A mispredicted branch costs more than the work that it saves. So inner loops write every candidate
down and count only those that are wanted: `n += wanted` in place of an `if`.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from reorderlib.lm.automaton import Automaton, lean, step
from reorderlib.lm.kneser_ney import END
from reorderlib.lm.ngram import NgramLM
from reorderlib.words.fast import answers
from reorderlib.words.search import Item, future_costs

MARGIN = 1.0  # of the guess in `_search`. It changes the speed, and never the answer


class Beams(NamedTuple):
    """The last few beams, as a ring: no move reaches back further than the longest item."""

    rank: np.ndarray
    row: np.ndarray  # a hypothesis's state at first, and then that state's row of answers
    left: np.ndarray  # how many of each item are still in the bag


@lean
def _sort_best(ranks: np.ndarray, width: int, bucket: np.ndarray, starts: np.ndarray, best: np.ndarray) -> None:
    """Begin `best` with the indices of the `width` highest ranks, ties in their order: a bucket sort, cut short."""
    top, bottom, last = ranks[0], ranks[0], len(ranks) // 2
    for rank in ranks:
        top, bottom = max(top, rank), min(bottom, rank)
    scale, starts[: last + 2] = last / (top - bottom + 1e-9), 0
    for i in range(len(ranks)):
        place = (top - ranks[i]) * scale  # NaN for a move of probability 0
        bucket[i] = np.uint32(place if place < last else last)
        starts[bucket[i] + 1] += 1
    needed = 0
    while needed <= last and starts[needed] < width:
        starts[needed + 1] += starts[needed]
        needed += 1
    for i in range(len(ranks)):
        if bucket[i] < needed:
            best[starts[bucket[i]]] = i
            starts[bucket[i]] += 1
    for at in range(1, starts[needed - 1]):
        while at and ranks[best[at - 1]] < ranks[best[at]]:
            best[at - 1], best[at] = best[at], best[at - 1]
            at -= 1


@lean
def _offer(
    beams: Beams,
    source: int,
    size: int,
    fitting: np.ndarray,
    gain: np.ndarray,
    floor: float,
    ranks: np.ndarray,
    moves: np.ndarray,
) -> np.int64:
    """List and count the moves that place a fitting item after a hypothesis of beam `source`, down to rank `floor`."""
    n, s = np.uint64(0), source % len(beams.rank)
    for h in range(size):
        rank, gains, left = beams.rank[s, h], gain[beams.row[s, h]], beams.left[s, h]
        for k in fitting:
            new_rank = rank + gains[k]
            ranks[n], moves[n] = new_rank, source << 48 | h << 16 | k
            n += np.uint64((left[k] > 0) & (not new_rank < floor))
    return np.int64(n)


@lean
def _make(beams: Beams, placed: int, moves: np.ndarray, after: np.ndarray) -> None:
    ring, t = len(beams.rank), placed % len(beams.rank)
    for place, move in enumerate(moves):
        s, h, k = np.uint32(move >> 48) % np.uint32(ring), move >> 16 & 0xFFFFFFFF, move & 0xFFFF
        beams.row[t, place], left, before = after[beams.row[s, h], k], beams.left[t, place], beams.left[s, h]
        for other in range(len(left)):
            left[other] = before[other]
        left[k] -= 1


@njit(cache=True)
def _search(
    lm: Automaton,
    order: int,
    start: int,
    items: answers.Items,
    counts: np.ndarray,
    whole_bag: float,
    width: int,
    score_end: bool,
    halt: np.ndarray,
) -> np.ndarray:
    """The items of the best order."""
    kinds, lengths = len(counts), items.bounds[1:] - items.bounds[:-1]
    total, ring = (lengths * counts).sum(), lengths.max() + 1
    of_length = []
    for length in range(ring):  # On Python 3.11 a comprehension is a closure, and Numba then drops writes to `beams`.
        of_length.append(np.flatnonzero(lengths == length).astype(np.uint16))
    size, came_by = np.zeros(total + 1, np.int64), np.empty((total + 1, width), np.int64)
    beams = Beams(np.empty((ring, width)), np.empty((ring, width), np.int64), np.empty((ring, width, kinds), np.int16))
    size[0], beams.rank[0, 0], beams.row[0, 0], beams.left[0, 0] = 1, whole_bag, start, counts
    known, used = answers.empty(1024, kinds, order), 0
    ranks, moves = np.empty(width * kinds + 1), np.empty(width * kinds + 1, np.int64)
    bucket, starts, best = np.empty((3, width * kinds + 2), np.uint32)
    lowest, trend = whole_bag, 0.0  # the last beam's lowest rank, and its change from the beam before

    for placed in range(1, total + 1):
        if halt[0]:
            return np.empty(0, np.int64)
        states = beams.row[(placed - 1) % ring, : size[placed - 1]]
        while len(known.gain) < used + order * len(states):
            known = answers.doubled(known)
        used = answers.look_up(lm, items, known, used, states)
        # Sorting is cheaper with a guess at the lowest rank that will be kept. If it leaves too few moves, drop it.
        for floor in (lowest + trend - MARGIN, -np.inf):
            n = np.int64(0)
            for source in range(max(0, placed - ring + 1), placed):
                fitting = of_length[placed - source]
                n += _offer(beams, source, size[source], fitting, known.gain, floor, ranks[n:], moves[n:])
            if n >= width:
                break
        if n:
            _sort_best(ranks[:n], width, bucket, starts, best)
        size[placed], rank = min(int(n), width), beams.rank[placed % ring]
        for place in range(size[placed]):
            came_by[placed, place], rank[place] = moves[best[place]], ranks[best[place]]
        _make(beams, placed, came_by[placed, : size[placed]], known.after)
        if n:
            lowest, trend = rank[size[placed] - 1], rank[size[placed] - 1] - lowest

    rank, states = beams.rank[total % ring, : size[total]], beams.row[total % ring]
    if score_end:
        for h in range(len(rank)):
            rank[h] += step(lm, states[h], END)[0]
    found, placed, h = [], total, int(rank.argmax())
    while placed:
        move = came_by[placed, h]
        placed, h = move >> 48, move >> 16 & 0xFFFFFFFF
        found.append(move & 0xFFFF)
    return np.array(found[::-1])


@njit(cache=True, nogil=True)
def _search_each(
    lm: Automaton,
    order: int,
    start: int,
    items: answers.Items,
    counts: np.ndarray,
    firsts: np.ndarray,
    whole_bags: np.ndarray,
    width: int,
    score_end: bool,
    halt: np.ndarray,
) -> np.ndarray:
    """The bags' best orders, one after the other. Bag b has the items from `firsts[b]` up to `firsts[b + 1]`."""
    found, n = np.empty(counts.sum(), np.int64), 0
    for b in range(len(whole_bags)):
        first, stop = firsts[b], firsts[b + 1]
        if first < stop:
            own = answers.Items(items.words, items.bounds[first : stop + 1], items.costs[first:stop])
            for k in _search(lm, order, start, own, counts[first:stop], whole_bags[b], width, score_end, halt):
                found[n], n = first + k, n + 1
    return found


def best_orders(
    bags: Sequence[dict[Item, int]], lm: NgramLM, beam_size: int, future_cost: bool, score_end: bool, halt: np.ndarray
) -> list[list[str]]:
    """The best order found for each `search.multiset`. With one compiled call, threads seldom wait for Python.

    Another thread can set `halt[0]`. The search then ends at its next step, with no answers.
    """
    kinds, costs = [item for bag in bags for item in bag], [future_costs(bag, lm, future_cost) for bag in bags]
    words = np.array(lm.vocabulary.ids(word for item in kinds for word in item), np.int64)
    bounds, firsts = (np.array([0, *itertools.accumulate(map(len, runs))]) for runs in (kinds, bags))
    items = answers.Items(words, bounds, np.array([cost for each, _ in costs for cost in each], float))
    counts = np.array([count for bag in bags for count in bag.values()], np.int64)
    whole_bags = np.array([whole for _, whole in costs], float)
    found = _search_each(
        lm.automaton, lm.order, lm.start(), items, counts, firsts, whole_bags, beam_size, score_end, halt
    )
    if halt[0]:
        return []
    placed = iter(found.tolist())
    return [[word for k in itertools.islice(placed, sum(bag.values())) for word in kinds[k]] for bag in bags]
