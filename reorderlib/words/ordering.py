"""Ordering many bags."""

import os
from collections import Counter, deque
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from reorderlib.lm.incremental import IncrementalLM
from reorderlib.lm.ngram import NgramLM
from reorderlib.progress import track
from reorderlib.words import search
from reorderlib.words.defaults import check_beam_size
from reorderlib.words.fast import compiled

CHUNK = 16  # sentences that a thread takes at a time


def order_words(
    bags: Iterable[search.Bag],
    lm: IncrementalLM,
    *,
    beam_size: int,
    future_cost: bool = True,
    score_end: bool = False,
    threads: int | None = None,
) -> list[list[str]]:
    """The best order found for each bag: exactly its words, with each phrase in one piece.

    An `NgramLM` takes the compiled search, on `threads` threads (by default, one a core), and an
    `LstmLM` the batched one. `score_end` is as in `beams`.
    """
    check_beam_size(beam_size)
    multisets = [search.multiset(bag) for bag in bags]  # refuse a bad bag before any work is done
    for items in multisets:
        search.check_beam(items, beam_size)
    if type(lm) is NgramLM:
        return _on_threads(multisets, lm, beam_size, future_cost, score_end, threads)
    from reorderlib.lm.lstm import LstmLM  # these load torch, which an n-gram model does without
    from reorderlib.words.fast import batched

    if type(lm) is LstmLM:
        return batched.best_orders(multisets, lm, beam_size, future_cost, score_end)
    runs = (
        search.beams(Counter(items).elements(), lm, beam_size=beam_size, future_cost=future_cost, score_end=score_end)
        for items in track(multisets, "ordering")
    )
    return [list(deque(run, maxlen=1)[0][0].words) for run in runs]


def _on_threads(
    multisets: list[dict[search.Item, int]],
    lm: NgramLM,
    beam_size: int,
    future_cost: bool,
    score_end: bool,
    threads: int | None,
) -> list[list[str]]:
    halt = np.zeros(1, bool)

    def order_chunk(start: int) -> list[list[str]]:
        return compiled.best_orders(multisets[start : start + CHUNK], lm, beam_size, future_cost, score_end, halt)

    with ThreadPoolExecutor(threads or os.cpu_count()) as pool:
        try:
            return [order for chunk in pool.map(order_chunk, range(0, len(multisets), CHUNK)) for order in chunk]
        finally:
            halt[0] = True  # compiled code does not hear Ctrl-C
