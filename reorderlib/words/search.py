"""Ordering a bag of words: exhaustively, and by beam search with a future cost."""

import heapq
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from reorderlib import checks
from reorderlib.lm.incremental import IncrementalLM, check_end, extend_by_runs, sentence_scores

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


class Move(NamedTuple):
    """A hypothesis with one more item. Most moves lose, so their words are put together only once they are kept."""

    rank: float
    score: float
    before: Hypothesis
    item: int  # its number among the bag's different items
    state: Any

    def make(self, items: list[Item]) -> Hypothesis:
        left = list(self.before.left)
        left[self.item] -= 1
        return Hypothesis(self.rank, self.score, self.before.words + items[self.item], tuple(left), self.state)


def n_words(counts: Mapping[Item, int]) -> int:
    """The size of a `multiset`."""
    return sum(len(item) * count for item, count in counts.items())


def multiset(bag: Bag) -> dict[Item, int]:
    """The items with their counts, sorted, so that the order in which they were given cannot break a tie."""
    if isinstance(bag, str):
        raise TypeError(f"a bag is a list of words, not the string {bag[:30]!r}")
    checks.is_list(bag, "a bag", ordered=False)
    counts = Counter((item,) if isinstance(item, str) else tuple(item) for item in bag)
    if () in counts:
        raise ValueError("a bag holds an empty phrase")
    if (size := n_words(counts)) > MAX_WORDS:
        raise ValueError(f"a bag of {size} words is over the limit of {MAX_WORDS}")
    return dict(sorted(counts.items()))


def check_beam(items: dict[Item, int], beam_size: int) -> None:
    """Refuse a beam that this bag could fill beyond the limit."""
    size = n_words(items)
    if min(beam_size, math.factorial(sum(items.values()))) * size > MAX_MOVES:
        raise ValueError(f"for a bag of {size} words, beam_size can be at most {MAX_MOVES // size}, not {beam_size}")


def future_costs(items: dict[Item, int], lm: IncrementalLM, future_cost: bool) -> tuple[list[float], float]:
    """Each item's unigram log-probability, and the whole bag's, in which an item counts as often as it occurs."""
    costs = [sum(map(lm.unigram, item)) if future_cost else 0.0 for item in items]
    return costs, sum(cost * count for cost, count in zip(costs, items.values(), strict=True))


def exhaustive(bag: Bag, lm: IncrementalLM, *, score_end: bool = False) -> list[tuple[float, list[str]]]:
    """Every different order with its score, best first."""
    items = list(Counter(multiset(bag)).elements())
    if len(items) > MAX_EXHAUSTIVE:
        raise ValueError(f"{len(items)} items have too many orders to try all; the limit is {MAX_EXHAUSTIVE}")
    different = {tuple(itertools.chain(*order)) for order in itertools.permutations(items)}
    orders = [list(order) for order in sorted(different)]
    scored = zip(sentence_scores(lm, orders, score_end=score_end), orders, strict=True)
    return sorted(scored, key=lambda pair: -pair[0])


def _ended(beam: list[Hypothesis], lm: IncrementalLM) -> list[Hypothesis]:
    """Whole sentences, ranked again with the probability that they end where they do."""
    ends = lm.end([hypothesis.state for hypothesis in beam])
    ended = [h._replace(rank=h.rank + end, score=h.score + end) for h, end in zip(beam, ends, strict=True)]
    return sorted(ended, key=lambda hypothesis: -hypothesis.rank)


def beams(
    bag: Bag, lm: IncrementalLM, *, beam_size: int, future_cost: bool = True, score_end: bool = False
) -> Iterator[list[Hypothesis]]:
    """The beam, best first, after 0, 1, 2, ... words. The answer is the first hypothesis of the last beam.

    Only hypotheses with equally many words compete, so one that places a phrase jumps several beams.
    With `score_end`, which the paper does without, the last beam's scores include the end of the sentence.
    """
    if beam_size < 1:
        raise ValueError(f"beam_size must be at least 1, not {beam_size}")
    check_end(lm, score_end)
    counts = multiset(bag)
    check_beam(counts, beam_size)
    items = list(counts)
    costs, whole_bag = future_costs(counts, lm, future_cost)
    beam = [Hypothesis(rank=whole_bag, score=0.0, words=(), left=tuple(counts.values()), state=lm.start())]
    waiting: dict[int, list[Move]] = defaultdict(list)  # by the number of words that they lead to
    for placed in range(n_words(counts)):
        yield beam
        # The model scores all continuations of the beam in one batch.
        choices = [(hypothesis, k) for hypothesis in beam for k, count in enumerate(hypothesis.left) if count]
        old_states = [hypothesis.state for hypothesis, _ in choices]
        log_probs, states = extend_by_runs(lm.extend, old_states, [items[k] for _, k in choices])

        for (hypothesis, k), log_prob, state in zip(choices, log_probs, states, strict=True):
            # Placing an item swaps its estimated cost for its real one.
            rank = hypothesis.rank + (log_prob - costs[k])
            score = hypothesis.score + log_prob
            waiting[placed + len(items[k])].append(Move(rank, score, hypothesis, k, state))

        best = heapq.nlargest(beam_size, waiting.pop(placed + 1, []), key=lambda move: move.rank)
        beam = [move.make(items) for move in best]
    yield _ended(beam, lm) if score_end else beam
