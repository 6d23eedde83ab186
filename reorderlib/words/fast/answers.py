"""What an n-gram model says about the items of one bag, for the compiled search.

Hypotheses keep reaching the same few states. So each state gets one row of answers, for all items,
which is derived from the row of its suffix.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from reorderlib.lm.automaton import ROOT, Automaton, home_of, lean, slot_of, step, value_of
from reorderlib.lm.prefetch import prefetch

BACK_OFF = 1 << 32  # a match is the node of an n-gram, plus this for each back-off on the way to it


class Items(NamedTuple):
    """Item k is `words[bounds[k]:bounds[k + 1]]`, and has the future cost `costs[k]`."""

    words: np.ndarray
    bounds: np.ndarray
    costs: np.ndarray


class Answers(NamedTuple):
    """Tables with a row for each state and a column for each item."""

    rows: np.ndarray  # a hash table from state to row, laid out as `Automaton.edges`
    matches: np.ndarray  # the longest n-gram that ends with the item's first word
    gain: np.ndarray  # what placing the item adds to the rank
    after: np.ndarray  # the state that follows
    likely: np.ndarray  # scratch: the items that may have an edge out of a state
    paid: np.ndarray  # scratch: the cost of 0, 1, 2, ... back-offs from a state


@njit(cache=True)
def empty(room: int, kinds: int, order: int) -> Answers:
    """Room for this many states, a power of two."""
    matches, after = np.empty((room, kinds), np.int64), np.empty((room, kinds), np.int64)
    likely, paid = np.empty(kinds, np.int64), np.zeros(order + 1)
    return Answers(np.full((2 * room, 2), -1), matches, np.empty((room, kinds)), after, likely, paid)


@njit(cache=True)
def doubled(old: Answers) -> Answers:
    """The same answers with twice the room."""
    room, kinds = old.gain.shape
    new = empty(2 * room, kinds, len(old.paid) - 1)
    for at in np.flatnonzero(old.rows[:, 0] >= 0):
        slot, r = slot_of(new.rows, old.rows[at, 0]), old.rows[at, 1]
        new.rows[slot, 0], new.rows[slot, 1] = old.rows[at, 0], r
        for k in range(kinds):
            new.matches[r, k], new.gain[r, k], new.after[r, k] = old.matches[r, k], old.gain[r, k], old.after[r, k]
    return new


@lean
def _give_rows(lm: Automaton, known: Answers, used: int, states: np.ndarray) -> int:
    """Replace each state by its row. A new row comes after that of its suffix, and has its node in `after[r, 0]`."""
    for h in range(len(states)):
        r = value_of(known.rows, states[h])
        while r < 0:
            node = states[h]
            while node != ROOT and value_of(known.rows, lm.shorter[node]) < 0:
                node = np.int64(lm.shorter[node])
            prefetch(lm.followers, node)
            prefetch(lm.backoff, node)
            slot = slot_of(known.rows, node)
            known.rows[slot, 0], known.rows[slot, 1], known.after[used, 0] = node, used, node
            r, used = used if node == states[h] else -1, used + 1
        states[h] = r
    return used


@lean
def _likely(lm: Automaton, items: Items, known: Answers, node: int) -> int:
    """List in `known.likely` the items whose first word may have an edge out of the node, and count them."""
    n, followers = 0, lm.followers[node]
    for k in range(len(known.likely)):
        known.likely[n] = k
        n += followers >> (items.words[items.bounds[k]] & 63) & 1
    return n


@lean
def _match(lm: Automaton, items: Items, known: Answers, node: int, matches: np.ndarray) -> None:
    """A word's longest n-gram is the one that it has after the node's suffix, unless it has an edge of its own."""
    if node == ROOT:
        for k in range(len(matches)):
            matches[k] = items.words[items.bounds[k]] + 1
        return
    backed_off = known.matches[value_of(known.rows, lm.shorter[node])]
    for k in range(len(matches)):
        matches[k] = backed_off[k] + BACK_OFF
    for k in known.likely[: _likely(lm, items, known, node)]:
        found = value_of(lm.edges, node << 32 | items.words[items.bounds[k]])
        if found >= 0:
            matches[k] = found
            prefetch(lm.log_prob, found)
            prefetch(lm.state, found)
            prefetch(lm.shorter, found)


@lean
def _fill(lm: Automaton, items: Items, known: Answers, node: int, r: int) -> None:
    matches, gain, after, backs = known.matches[r], known.gain[r], known.after[r], 0
    while node != ROOT:  # summed in the order of `automaton.step`, so that the last digit agrees
        known.paid[backs + 1], backs, node = known.paid[backs] + lm.backoff[node], backs + 1, lm.shorter[node]
    for k in range(len(matches)):
        found = np.uint32(matches[k])  # without its back-offs
        log_prob, state = known.paid[np.uint32(matches[k] >> 32)] + lm.log_prob[found], lm.state[found]
        for at in range(items.bounds[k] + 1, items.bounds[k + 1]):  # the rest of a phrase
            more, state = step(lm, state, items.words[at])
            log_prob += more
        gain[k], after[k] = log_prob - items.costs[k], state


@lean
def look_up(lm: Automaton, items: Items, known: Answers, used: int, states: np.ndarray) -> int:
    """Replace each state by its row, and return how many rows are in use. A state can take `order` new ones.

    The model is far larger than the processor's cache. So each pass over the new rows asks for the
    memory that the next will read, and the waits overlap.
    """
    new_rows = range(used, _give_rows(lm, known, used, states))
    for r in new_rows:
        node = known.after[r, 0]
        for k in known.likely[: _likely(lm, items, known, node)]:
            home = home_of(lm.edges, node << 32 | items.words[items.bounds[k]])
            prefetch(lm.edges, home)
            prefetch(lm.edges, home + 4)  # a search often runs on into the next cache line
    for r in new_rows:
        _match(lm, items, known, known.after[r, 0], known.matches[r])
    for r in new_rows:
        _fill(lm, items, known, known.after[r, 0], r)
    return used + len(new_rows)
