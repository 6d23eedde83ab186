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


class _Counted(NamedTuple):
    """The different n-grams of one order. Each is a shorter n-gram and one more word."""

    context: np.ndarray  # without its last word, as an index into the order below
    word: np.ndarray
    shorter: np.ndarray  # without its first word, likewise
    seen: np.ndarray  # how many times
    opens: np.ndarray  # whether it starts with BEGIN


def _count(text: np.ndarray, vocabulary_size: int, order: int) -> list[_Counted]:
    """Number and count the n-grams, order by order."""
    words = np.arange(vocabulary_size)
    empty = np.zeros(vocabulary_size, dtype=np.int64)  # the one n-gram of no words
    counted = [_Counted(empty, words, empty, np.bincount(text, minlength=vocabulary_size), words == BEGIN)]
    starts = np.arange(len(text))
    starting_at = text.astype(np.int64)  # the number of the n-gram that starts at each position
    for n in range(2, order + 1):
        starts = starts[text[starts + n - 2] != END]  # no n-gram runs past the end of a sentence
        # One integer for each pair of a context and a word, so that sorting finds the different ones.
        keys = starting_at[starts] * vocabulary_size + text[starts + n - 1]
        keys, first, numbers, count = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        context, word = np.divmod(keys, vocabulary_size)
        seen_at = starts[first]
        counted.append(_Counted(context, word, starting_at[seen_at + 1], count, text[seen_at] == BEGIN))
        starting_at[starts] = numbers
    return counted


def _adjusted(ngrams: _Counted, longer: _Counted | None) -> np.ndarray:
    """Kneser and Ney's idea: below the highest order, count the different words that an n-gram follows."""
    counts = ngrams.seen
    if longer is not None:
        follows = np.bincount(longer.shorter, minlength=len(counts))
        counts = np.where(ngrams.opens, counts, follows)  # an opening follows nothing, so it keeps its count
    return np.where(ngrams.word == BEGIN, 0, counts)  # BEGIN is never predicted


def estimate(text: np.ndarray, vocabulary_size: int, order: int) -> list[Level]:
    """A level for each order. `text` is word ids, each sentence between BEGIN and END."""
    counted = _count(text, vocabulary_size, order)
    levels: list[Level] = []
    simpler = np.array([1 / (vocabulary_size - 1)])  # below the unigrams: an even guess at any word but BEGIN
    for n, ngrams in enumerate(counted, 1):
        counts = _adjusted(ngrams, counted[n] if n < order else None)
        taken = discounts(counts, n)[np.minimum(counts, 3)]

        # For each context: its total count, and the share of that which the discounts free.
        total = np.bincount(ngrams.context, counts, minlength=len(simpler))
        freed = np.bincount(ngrams.context, taken, minlength=len(simpler))
        weight = np.divide(freed, total, out=np.ones(len(simpler)), where=total > 0)

        kept = (counts - taken) / total[ngrams.context]
        probability = kept + weight[ngrams.context] * simpler[ngrams.shorter]
        if levels:
            levels[-1].backoff[:] = np.log(weight)
        levels.append(Level(ngrams.context, ngrams.word, np.log(probability), np.zeros(len(counts))))
        simpler = probability
    levels[0].log_prob[BEGIN] = -99 * np.log(10)  # ARPA's "never"
    return levels
