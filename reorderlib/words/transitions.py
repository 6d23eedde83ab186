"""The compiled core of the syntactic linearizer: its transitions, features and beam search.

A state is a stack of subtrees. Its top is S0, and S1 lies below. An action is LEFT (S1 becomes a
dependent of S0), RIGHT (S0 becomes a dependent of S1), or a number k >= 0: shift an item of kind k.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from reorderlib.lm import automaton
from reorderlib.lm.automaton import Automaton, lean

LEFT, RIGHT = -1, -2
WEIGHTS = 1 << 22  # features are hashed into this many
# A state's columns: S0's head, outermost dependents and first item; the state that has S1 on top; ...
HEAD, LEFTMOST, RIGHTMOST, FIRST, BELOW, LAST, BEFORE_LAST, DEPTH, PREVIOUS, ACTION, CONTEXT = range(11)
# A shifted word's log10 probability goes into one of 20 bins between 0 and -12.5, or a last one for all below.
BINS, BIN_WIDTH = 20, 0.625 * math.log(10)
MERGED_BINS = (1, 2, 4, 10)  # it is also told in 10, 5 and 2 wider bins


class Ngram(NamedTuple):
    """A language model, whose state is a state's CONTEXT. Item k is its `words[bounds[k]:bounds[k + 1]]`."""

    lm: Automaton
    start: int
    words: np.ndarray
    bounds: np.ndarray


# What a feature can mention: the word (w) or tag (p) of these, as `_atoms` lists them.
_PLACES = ["S0", "S0l", "S0r", "S1", "S1l", "S1r", "S2", "S0first", "S1last", "last", "last2", "new", "newhead"]
_SHARED = "S0w S0p S0w+S0p S0p+S0lp S0p+S0rp S0w+S0rp S0p+S0lw S0p+S0rw S0p+S1p S0w+S1p S0p+S1w S0p+S1p+S2p"
_ARC = """S1w S1p S1w+S1p S0w+S1w S0p+S1p+S0lp S0p+S1p+S0rp S0p+S1p+S1lp S0p+S1p+S1rp S0p+S1w+S0lp S0w+S1p+S1rp
    S0p+S1w+S1rp S0w+S1p+S0lp S0p+S1p+S0lw S0p+S1p+S1rw S0firstp+S1lastp S0firstw+S1lastp+S1p S0p+S1p+S0firstw"""
_SHIFT = """neww newp lastw+neww lastp+newp lastw+newp lastp+neww last2w+lastw+neww last2p+lastp+newp
    S0p+newheadp S0w+newheadp S0p+newheadw S0w+newheadw S0p+S1p+newp S0p+S0lp+newp S0p+S0rp+newp"""


def _templates(text: str) -> np.ndarray:
    names = ["", *(place + part for place in _PLACES for part in "wp")]
    return np.array([[names.index(name) for name in [*t.split("+"), "", ""][:3]] for t in text.split()])


ARC_TEMPLATES, SHIFT_TEMPLATES = _templates(f"{_SHARED} {_ARC}"), _templates(f"{_SHARED} {_SHIFT}")


@lean
def _atoms(states: np.ndarray, s: int, items: np.ndarray, atoms: np.ndarray) -> None:
    """`items[k]` is the word and tag of item k's head, of its first word and of its last; row -1 is "none"."""
    b = states[s, BELOW]
    heads = (
        states[s, HEAD],
        states[s, LEFTMOST],
        states[s, RIGHTMOST],
        states[b, HEAD],
        states[b, LEFTMOST],
        states[b, RIGHTMOST],
        states[states[b, BELOW], HEAD],
    )
    for k, item in enumerate(heads):
        atoms[1 + 2 * k], atoms[2 + 2 * k] = items[item, 0], items[item, 1]
    atoms[15], atoms[16] = items[states[s, FIRST], 2], items[states[s, FIRST], 3]
    for k, item in enumerate((states[b, LAST], states[s, LAST], states[s, BEFORE_LAST])):
        atoms[17 + 2 * k], atoms[18 + 2 * k] = items[item, 4], items[item, 5]


@lean
def _features(atoms: np.ndarray, action: int, items: np.ndarray, found: np.ndarray) -> int:
    """Fill `found` with the indices of an action's weights, and return how many there are."""
    if action >= 0:
        atoms[23], atoms[24], atoms[25], atoms[26] = (
            items[action, 2],
            items[action, 3],
            items[action, 0],
            items[action, 1],
        )
    templates = SHIFT_TEMPLATES if action >= 0 else ARC_TEMPLATES
    for t in range(len(templates)):
        key = 3 * t - min(action, 0) + 1
        for part in range(3):
            key = (key ^ atoms[templates[t, part]]) * 0x1E3779B97F4A7C15
            key ^= key >> 31
        found[t] = key & (WEIGHTS - 1)
    return len(templates)


@lean
def _ngram_features(ngram: Ngram, context: int, item: int, found: np.ndarray, n: int) -> int:
    """Add a shift's bins to the `n` features in `found`. Of a phrase only the first word counts, as in ZGen."""
    log_prob, _ = automaton.step(ngram.lm, context, ngram.words[ngram.bounds[item]])
    finest = int(min(-log_prob / BIN_WIDTH, BINS))
    for k, merged in enumerate(MERGED_BINS):
        found[n + k] = k * (BINS + 1) + finest // merged  # so few need no hashing
    return n + len(MERGED_BINS)


@njit(cache=True)
def _act(states: np.ndarray, s: int, action: int, new: int, ngram: Ngram | None) -> None:
    old, below, made = states[s], states[states[s, BELOW]], states[new]
    made[:] = below if action == RIGHT else old
    if action >= 0:
        made[HEAD], made[LEFTMOST], made[RIGHTMOST], made[FIRST], made[BELOW] = action, -1, -1, action, s
        made[LAST], made[BEFORE_LAST], made[DEPTH] = action, old[LAST], old[DEPTH] + 1
    elif action == LEFT:
        made[LEFTMOST], made[FIRST], made[BELOW], made[DEPTH] = below[HEAD], below[FIRST], below[BELOW], below[DEPTH]
    else:
        made[RIGHTMOST], made[LAST], made[BEFORE_LAST] = old[HEAD], old[LAST], old[BEFORE_LAST]
    made[PREVIOUS], made[ACTION], made[CONTEXT] = s, action, old[CONTEXT]
    if ngram is not None and action >= 0:
        _, made[CONTEXT] = automaton.walk(
            ngram.lm, old[CONTEXT], ngram.words[ngram.bounds[action] : ngram.bounds[action + 1]]
        )


@njit(cache=True)
def _start(size: int, ngram: Ngram | None) -> np.ndarray:
    states = np.full((size + 1, CONTEXT + 1), -1, np.int64)
    states[0, BELOW] = states[0, DEPTH] = 0
    if ngram is not None:
        states[0, CONTEXT] = ngram.start
    return states


@njit(cache=True, nogil=True)
def decode(
    items: np.ndarray, counts: np.ndarray, weights: np.ndarray, width: int, gold: np.ndarray, ngram: Ngram | None = None
) -> np.ndarray:
    """The actions of the best derivation. Given `gold` actions, it stops early if they fall off the beam."""
    steps, kinds = 2 * counts.sum() - 1, len(counts)
    states, atoms, found = _start(steps * width, ngram), np.zeros(27, np.int64), np.empty(64, np.int64)
    beam, scores, left, on_gold = np.zeros(1, np.int64), np.zeros(1), counts.reshape(1, kinds).copy(), 0
    for step in range(steps):
        offers = np.full((len(beam), kinds + 2), -np.inf)
        for h in range(len(beam)):
            _atoms(states, beam[h], items, atoms)
            for action in range(RIGHT if states[beam[h], DEPTH] > 1 else 0, kinds):
                if action < 0 or left[h, action]:
                    total, n = scores[h], _features(atoms, action, items, found)
                    if ngram is not None and action >= 0:
                        n = _ngram_features(ngram, states[beam[h], CONTEXT], action, found, n)
                    for f in range(n):
                        total += weights[found[f]]
                    offers[h, action + 2] = total
        flat = offers.ravel()
        floor = np.partition(flat, max(len(flat) - width, 0))[max(len(flat) - width, 0)]
        best = np.flatnonzero((flat >= floor) & (flat > -np.inf))
        best = best[np.argsort(-flat[best], kind="mergesort")[:width]]
        parents, actions = best // (kinds + 2), best % (kinds + 2) - 2
        scores, left, was_gold, on_gold = flat[best], left[parents], on_gold, -1
        for h in range(len(best)):
            _act(states, beam[parents[h]], actions[h], 1 + step * width + h, ngram)
            if actions[h] >= 0:
                left[h, actions[h]] -= 1
            if len(gold) and parents[h] == was_gold and actions[h] == gold[step]:
                on_gold = h
        beam = 1 + step * width + np.arange(len(best))
        if len(gold) and on_gold < 0:
            break
    taken, s = [], beam[0]
    while s:
        taken.append(states[s, ACTION])
        s = states[s, PREVIOUS]
    return np.array(taken[::-1])


@njit(cache=True)
def reward(
    items: np.ndarray, actions: np.ndarray, weights: np.ndarray, amount: float, ngram: Ngram | None = None
) -> None:
    """Add `amount` to the weight of every feature along a derivation."""
    states, atoms, found = _start(len(actions), ngram), np.zeros(27, np.int64), np.empty(64, np.int64)
    for s, action in enumerate(actions):
        _atoms(states, s, items, atoms)
        n = _features(atoms, action, items, found)
        if ngram is not None and action >= 0:
            n = _ngram_features(ngram, states[s, CONTEXT], action, found, n)
        for f in range(n):
            weights[found[f]] += amount
        _act(states, s, action, s + 1, ngram)
