"""Ordering a bag of words: exhaustively, and by beam search with a future cost."""

import heapq
import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from reorderlib import checks
from reorderlib.lm.incremental import IncrementalLM, extend_by_runs, sentence_scores

#: Words, and phrases that move as a unit.
Bag = Iterable[str | Iterable[str]]
Item = tuple[str, ...]
MAX_WORDS = 500
MAX_MOVES = 5_000_000  # beam size x words: a step holds about that many moves in memory
MAX_EXHAUSTIVE = 8  # 40,320 orders


class Hypothesis(NamedTuple):
    """The beginning of a sentence."""

    rank: float  # the score, plus the future cost of what is left
    score: float  # the log-probability of the words
    words: Item
    left: tuple[int, ...]  # how many of each item are still in the bag
    state: Any


def multiset(bag: Bag) -> dict[Item, int]:
    """The items with their counts, sorted, so that the order in which they were given cannot break a tie."""
    if isinstance(bag, str):
        raise TypeError(f"a bag is a list of words, not the string {bag[:30]!r}")
    checks.is_list(bag, "a bag", ordered=False)
    counts = Counter((item,) if isinstance(item, str) else tuple(item) for item in bag)
    if () in counts:
        raise ValueError("a bag holds an empty phrase")
    if (size := sum(len(item) * count for item, count in counts.items())) > MAX_WORDS:
        raise ValueError(f"a bag of {size} words is over the limit of {MAX_WORDS}")
    return dict(sorted(counts.items()))


def check_beam(items: dict[Item, int], beam_size: int) -> None:
    """Refuse a beam that this bag could fill beyond the limit."""
    size = sum(len(item) * count for item, count in items.items())
    if min(beam_size, math.factorial(sum(items.values()))) * size > MAX_MOVES:
        raise ValueError(f"for a bag of {size} words, beam_size can be at most {MAX_MOVES // size}, not {beam_size}")


def future_costs(items: dict[Item, int], lm: IncrementalLM, future_cost: bool) -> tuple[list[float], float]:
    """Each item's unigram log-probability, and the whole bag's, in which an item counts as often as it occurs."""
    costs = [sum(map(lm.unigram, item)) if future_cost else 0.0 for item in items]
    return costs, sum(cost * count for cost, count in zip(costs, items.values(), strict=True))


def exhaustive(bag: Bag, lm: IncrementalLM) -> list[tuple[float, list[str]]]:
    """Every different order with its score, best first."""
    items = list(Counter(multiset(bag)).elements())
    if len(items) > MAX_EXHAUSTIVE:
        raise ValueError(f"{len(items)} items have too many orders to try all; the limit is {MAX_EXHAUSTIVE}")
    orders = list(map(list, sorted({sum(order, ()) for order in itertools.permutations(items)})))
    return sorted(zip(sentence_scores(lm, orders), orders, strict=True), key=lambda scored: -scored[0])


def beams(bag: Bag, lm: IncrementalLM, *, beam_size: int, future_cost: bool = True) -> Iterator[list[Hypothesis]]:
    """The beam, best first, after 0, 1, 2, ... words. The answer is the first hypothesis of the last beam.

    Only hypotheses with equally many words compete, so one that places a phrase jumps several beams.
    """
    if beam_size < 1:
        raise ValueError(f"beam_size must be at least 1, not {beam_size}")
    counts = multiset(bag)
    check_beam(counts, beam_size)
    items, (costs, whole_bag) = list(counts), future_costs(counts, lm, future_cost)
    beam = [Hypothesis(whole_bag, 0.0, (), tuple(counts.values()), lm.start())]
    waiting: list[list[tuple[float, float, Hypothesis, int, Any]]] = [[] for _ in range(MAX_WORDS + 1)]
    for placed in range(sum(len(item) * count for item, count in counts.items())):
        yield beam
        moves = [(hypothesis, k) for hypothesis in beam for k, count in enumerate(hypothesis.left) if count]
        log_probs, states = extend_by_runs(lm.extend, [h.state for h, _ in moves], [items[k] for _, k in moves])
        for (h, k), log_prob, state in zip(moves, log_probs, states, strict=True):
            # Placing an item swaps its estimated cost for its real one.
            waiting[placed + len(items[k])].append((h.rank + (log_prob - costs[k]), h.score + log_prob, h, k, state))
        best, waiting[placed + 1] = heapq.nlargest(beam_size, waiting[placed + 1], key=lambda move: move[0]), []
        beam = [
            Hypothesis(rank, score, h.words + items[k], (*h.left[:k], h.left[k] - 1, *h.left[k + 1 :]), state)
            for rank, score, h, k, state in best
        ]
    yield beam
