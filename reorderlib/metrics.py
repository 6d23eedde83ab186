"""How close a predicted order is to the gold one, and how well raters agree.

The order metrics take one document, and refuse anything but two permutations of one set:
an answer that repeats or omits a sentence has no meaningful score.
"""

import bisect
import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from reorderlib import checks
from reorderlib.permutations import inversions, relative

Items = Sequence[Hashable]


def accuracy(predicted: Items, gold: Items) -> float:
    """The share of sentences that stand in their gold position."""
    positions = relative(predicted, gold)
    return sum(k == p for k, p in enumerate(positions)) / len(positions) if positions else 1.0


def perfect_match(predicted: Items, gold: Items) -> float:
    """1 if the whole order is right, else 0. Its mean over documents is the perfect match ratio (PMR)."""
    return float(accuracy(predicted, gold) == 1)


def rouge_s(predicted: Items, gold: Items) -> float:
    """The share of sentence pairs in the right relative order; 1 where there is no pair."""
    return 1 - inversions(predicted, gold) / max(math.comb(len(gold), 2), 1)


def kendall_tau(predicted: Items, gold: Items) -> float:
    """1 - 2 inversions / pairs: 1 for the gold order, -1 for its reverse, 0 on average by chance."""
    return 2 * rouge_s(predicted, gold) - 1


def longest_rising_run(positions: Sequence[int]) -> int:
    """The length of the longest common subsequence with the gold order, whose positions are 0, 1, 2, ..."""
    tails: list[int] = []  # tails[k] is the lowest end of an increasing run of length k + 1
    for position in positions:
        k = bisect.bisect_left(tails, position)  # a repeated position lengthens no run
        tails[k : k + 1] = [position]
    return len(tails)


def lcs(predicted: Items, gold: Items) -> float:
    """The length of the longest common subsequence, as a share of the sentences."""
    positions = relative(predicted, gold)
    return longest_rising_run(positions) / len(positions) if positions else 1.0


ORDER_METRICS = {"accuracy": accuracy, "pmr": perfect_match, "tau": kendall_tau, "lcs": lcs, "rouge_s": rouge_s}
#: What an answer that is no permutation counts as, where it must count: so that withholding one never pays.
WORST_SCORES = dict.fromkeys(ORDER_METRICS, 0.0) | {"tau": -1.0}
#: Averaged over sentences, so that a long document weighs more. The others are averaged over documents.
PER_SENTENCE = frozenset({"accuracy", "lcs"})


def settle_equal_sentences(predicted: Sequence[int], gold: Sequence[int], sentences: Mapping[int, str]) -> list[int]:
    """The answer that spells the same text, with equal sentences in their gold order. `sentences` are by slot.

    Nothing tells two equal sentences apart, so exchanging them must not change a score.
    """
    slots: dict[str, list[int]] = {}
    for slot in gold:
        slots.setdefault(sentences[slot], []).append(slot)
    return [slots[sentences[slot]].pop(0) for slot in predicted]


def order_scores(predicted: Items | None, gold: Items) -> dict[str, float]:
    """The five metrics of an answer. None stands for an answer that is no permutation, which gets the worst of each."""
    if predicted is None:
        return dict(WORST_SCORES)
    return {name: metric(predicted, gold) for name, metric in ORDER_METRICS.items()}


def krippendorff_alpha(ratings: Sequence[Sequence[Hashable]]) -> float:
    """Nominal agreement beyond chance. A row per rater, a column per item; None, NaN or NA is a missing rating."""
    if isinstance(ratings, pd.DataFrame):
        ratings = ratings.to_numpy(object)
    checks.is_list(ratings, "the ratings")
    for row in ratings:
        checks.is_list(row, "each rater's ratings")
        if isinstance(row, np.ndarray) and row.dtype.kind == "U" and "nan" in row:
            raise TypeError("NumPy has turned NaN into the label 'nan'; pass lists, or an array with dtype=object")
    if len({len(row) for row in ratings}) != 1 or len(ratings) < 2:
        raise ValueError("ratings need two or more rows (raters) of equal length; use None for a missing rating")
    totals: Counter[Hashable] = Counter()
    observed = 0.0
    for item, times in Counter(zip(*ratings, strict=True)).items():  # items that were rated alike, at once
        counts = Counter(label for label in item if not pd.isna(label))
        if (m := counts.total()) > 1:
            observed += times * (m * m - sum(c * c for c in counts.values())) / (m - 1)
            totals.update({label: times * count for label, count in counts.items()})
    if len(totals) < 2:
        raise ValueError("alpha is undefined unless two different labels occur among the items rated twice or more")
    n = totals.total()
    return 1 - observed * (n - 1) / (n * n - sum(c * c for c in totals.values()))
