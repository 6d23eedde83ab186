"""Interpolated modified Kneser-Ney estimation (Chen and Goodman 1998), with KenLM's conventions."""

import logging
from typing import NamedTuple

import numpy as np

log = logging.getLogger(__name__)
BEGIN, END, UNKNOWN = range(3)  # word ids
FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)


class Level(NamedTuple):
    """The n-grams of one order."""

    context: np.ndarray  # the n-gram without its last word, as an index into the level below
    word: np.ndarray
    log_prob: np.ndarray
    backoff: np.ndarray  # the log-weight of the next shorter context, when this n-gram is a context


def discounts(counts: np.ndarray, order: int) -> np.ndarray:
    """What to take from an n-gram seen 0, 1, 2, and 3 or more times, given how many n-grams have each count."""
    n = np.bincount(np.minimum(counts, 5), minlength=6)
    if n[1:4].all():
        y = n[1] / (n[1] + 2 * n[2])
        found = [k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3)]
        if min(found) > 0:
            return np.array([0, *found])
    log.warning(f"Too little text to estimate the discounts of order {order}; using {FALLBACK_DISCOUNTS}.")
    return np.array([0, *FALLBACK_DISCOUNTS])


def estimate(text: np.ndarray, vocabulary_size: int, order: int) -> list[Level]:
    """A level for each order. `text` is word ids, each sentence between BEGIN and END."""
    # Number the n-grams order by order: an n-gram is a pair of an (n-1)-gram and a word.
    words, nothing = np.arange(vocabulary_size), np.zeros(vocabulary_size, dtype=np.int64)
    found = [(nothing, words, nothing, np.bincount(text, minlength=vocabulary_size), words == BEGIN)]
    starting_at, starts = text.astype(np.int64), np.arange(len(text))
    for n in range(2, order + 1):
        starts = starts[text[starts + n - 2] != END]
        keys = starting_at[starts] * vocabulary_size + text[starts + n - 1]
        keys, first, numbers, seen = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        shorter = starting_at[starts[first] + 1]  # each n-gram without its first word
        found.append((*np.divmod(keys, vocabulary_size), shorter, seen, text[starts[first]] == BEGIN))
        starting_at[starts] = numbers

    levels: list[Level] = []
    below = np.array([1 / (vocabulary_size - 1)])  # uniform over all but BEGIN, which is never predicted
    for n, (context, word, shorter, counts, opens) in enumerate(found, 1):
        if n < order:  # Kneser and Ney's idea: count the different words that an n-gram follows
            counts = np.where(opens, counts, np.bincount(found[n][2], minlength=len(word)))
        counts = np.where(word == BEGIN, 0, counts)
        taken = discounts(counts, n)[np.minimum(counts, 3)]
        totals, freed = (np.bincount(context, weights, len(below)) for weights in (counts, taken))
        weight = np.divide(freed, totals, out=np.ones(len(below)), where=totals > 0)
        below = (counts - taken) / totals[context] + weight[context] * below[shorter]
        if levels:
            levels[-1].backoff[:] = np.log(weight)
        levels.append(Level(context, word, np.log(below), np.zeros(len(word))))
    levels[0].log_prob[BEGIN] = -99 * np.log(10)  # ARPA's "never"
    return levels
