"""An n-gram model as an automaton: a node for each n-gram, a hash table of edges, and back-off links."""

import functools
from typing import NamedTuple

import numpy as np
from numba import njit

from reorderlib.lm.kneser_ney import Level

ROOT = 0  # the empty context. Word w alone is node w + 1.


class Automaton(NamedTuple):
    """Arrays that compiled code can read."""

    edges: np.ndarray  # open addressing; a row is (node << 32 | word, next node), or -1
    followers: np.ndarray  # bit (word % 64) is set for each edge out of a node, which spares most look-ups
    log_prob: np.ndarray
    backoff: np.ndarray
    shorter: np.ndarray  # the node of the longest proper suffix
    state: np.ndarray  # the longest suffix that can matter to the next word; equal states make search cheaper


#: For helpers that allocate nothing. Counting references to their arguments would cost more than their work.
lean = functools.partial(njit, cache=True, _nrt=False)


@lean
def home_of(edges: np.ndarray, key: int) -> int:
    """The row of a hash table at which the search for a key begins."""
    return (key * 0x1E3779B97F4A7C15 >> 29) & (len(edges) - 1)


@lean
def slot_of(edges: np.ndarray, key: int) -> int:
    """Where a key is in a hash table of (key, value) rows, or the empty row where it would go."""
    slot = home_of(edges, key)
    while edges[slot, 0] != key and edges[slot, 0] != -1:
        slot = (slot + 1) & (len(edges) - 1)
    return slot


@lean
def value_of(table: np.ndarray, key: int) -> int:
    """The key's value, or -1."""
    return table[slot_of(table, np.int64(key)), 1]


@lean
def _follow(lm: Automaton, node: int, word: int) -> tuple[float, int]:
    """The longest known n-gram that ends with `word`, and the cost of backing off to it."""
    cost = 0.0
    while node != ROOT:
        if lm.followers[node] >> (word & 63) & 1:
            found = value_of(lm.edges, np.int64(node) << 32 | word)
            if found >= 0:
                return cost, found
        cost += lm.backoff[node]
        node = lm.shorter[node]
    return cost, word + 1


@lean
def step(lm: Automaton, state: int, word: int) -> tuple[float, int]:
    """The word's log-probability, and the state after it."""
    cost, node = _follow(lm, state, word)
    return cost + lm.log_prob[node], lm.state[node]


@lean
def walk(lm: Automaton, state: int, words: np.ndarray) -> tuple[float, int]:
    """The log-probability of several words in a row, and the state after them."""
    total = 0.0
    for word in words:
        log_prob, state = step(lm, state, word)
        total += log_prob
    return total, state


@njit(cache=True)
def steps(lm: Automaton, states: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`step` for a batch."""
    log_probs, after = np.empty(len(words)), np.empty(len(words), np.int64)
    for i in range(len(words)):
        log_probs[i], after[i] = step(lm, states[i], words[i])
    return log_probs, after


@njit(cache=True)
def _link(lm: Automaton, parent: np.ndarray, word: np.ndarray, matters: np.ndarray) -> None:
    for node in range(1, len(parent)):  # shorter n-grams come first
        if parent[node] != ROOT:
            key = parent[node] << 32 | word[node]
            slot = slot_of(lm.edges, key)
            lm.edges[slot, 0], lm.edges[slot, 1] = key, node
            lm.followers[parent[node]] |= 1 << (word[node] & 63)
            lm.shorter[node] = _follow(lm, lm.shorter[parent[node]], word[node])[1]
        lm.state[node] = node if matters[node] else lm.state[lm.shorter[node]]


def build(levels: list[Level]) -> Automaton:
    """The automaton of a model whose unigrams are in the order of their word ids."""
    first_nodes = np.cumsum([0, 1, *(len(level.word) for level in levels)])
    parent = np.concatenate(
        [[ROOT], *(level.context + first for level, first in zip(levels, first_nodes, strict=False))]
    )
    word, log_prob, backoff = (np.concatenate([[0], *(level[k] for level in levels)]) for k in (1, 2, 3))
    backoff[first_nodes[-2] :] = 0  # nothing backs off from the highest order
    edges = np.full((1 << (3 * len(word) // 2).bit_length(), 2), -1)
    lm = Automaton(edges, np.zeros(len(word), np.int64), log_prob, backoff, *np.zeros((2, len(word)), np.int32))
    _link(lm, parent, word, (np.bincount(parent, minlength=len(word)) > 0) | (backoff != 0))
    return lm
