import itertools
import math
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from reorderlib import metrics, permutations


def pairs(shortest=1, longest=7):
    return st.integers(shortest, longest).flatmap(lambda n: st.tuples(*[st.permutations(range(n))] * 2))


@given(pairs(2, 30))
def test_tau_is_scipys(pair):
    a, b = pair
    assert metrics.kendall_tau(a, b) == pytest.approx(scipy.stats.kendalltau(np.argsort(a), np.argsort(b)).statistic)


@given(pairs(2))
def test_the_other_metrics_by_brute_force(pair):
    a, b = pair
    n = len(a)
    common = [k for k in range(n + 1) if set(itertools.combinations(a, k)) & set(itertools.combinations(b, k))]
    skip_bigrams = set(itertools.combinations(a, 2)) & set(itertools.combinations(b, 2))
    assert metrics.lcs(a, b) == max(common) / n
    assert metrics.rouge_s(a, b) == pytest.approx(len(skip_bigrams) / math.comb(n, 2))
    assert metrics.accuracy(a, b) == np.mean(np.equal(a, b))
    assert metrics.perfect_match(a, b) == (a == b)


@given(pairs(1, 5))
def test_swap_distance_by_breadth_first_search(pair):
    a, b = map(tuple, pair)
    reached, swaps = {a}, 0
    while b not in reached:
        moves = itertools.product(reached, itertools.combinations(a, 2))
        reached, swaps = {tuple({x: y, y: x}.get(i, i) for i in order) for order, (x, y) in moves}, swaps + 1
    assert permutations.swap_distance(a, b) == swaps


@pytest.mark.parametrize("metric", [*metrics.ORDER_METRICS.values(), permutations.swap_distance])
@pytest.mark.parametrize(
    ("a", "b"), [([0, 1], [0, 1, 2]), ([0, 0, 1], [0, 1, 2]), ([0, 1, 3], [0, 1, 2]), ([0, 0], [0, 0])]
)
def test_only_permutations_are_scored(metric, a, b):
    with pytest.raises(ValueError, match="not permutations of one set"):
        metric(a, b)


@pytest.mark.parametrize("metric", metrics.ORDER_METRICS.values())
def test_nothing_to_order_is_perfect(metric):
    assert metric([], []) == metric([0], [0]) == 1


@given(st.permutations(range(8)))
def test_inverting_undoes(order):
    assert permutations.apply(permutations.invert(order), permutations.apply(order, "abcdefgh")) == list("abcdefgh")


@pytest.mark.parametrize("swaps", range(4))
def test_orders_at_a_distance_are_all_of_them_evenly(swaps):
    wanted = {p for p in itertools.permutations(range(4)) if permutations.swap_distance(p, range(4)) == swaps}
    drawn = Counter(tuple(permutations.order_at_distance(4, swaps, seed)) for seed in range(2000))
    assert set(drawn) == wanted
    assert max(drawn.values()) < 1.5 * min(drawn.values())


def test_alpha_on_krippendorffs_own_example():
    # Krippendorff (2011), "Computing Krippendorff's Alpha-Reliability", example C.
    rows = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    ratings = [[None if label == "." else label for label in row] for row in rows]
    assert metrics.krippendorff_alpha(ratings) == pytest.approx(0.743, abs=5e-4)
    with pytest.raises(ValueError, match="undefined"):
        metrics.krippendorff_alpha([[1, 1], [1, 1]])


def test_the_core_loads_no_torch():
    code = "import sys, reorderlib as r; r.stats, r.data.load('sample'), r.shuffle; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_alpha_reads_a_table_and_every_kind_of_missing_rating():
    # Two of the six usable ratings disagree; by chance, 18 of the 30 pairs would.
    for missing in (None, np.nan, pd.NA):
        ratings = [["hot", "hot", "cold", "hot"], ["hot", "cold", "cold", missing]]
        for form in (ratings, pd.DataFrame(ratings), np.array(ratings, object)):
            assert metrics.krippendorff_alpha(form) == pytest.approx(1 - (2 / 6) / (18 / 30))
    with pytest.raises(TypeError, match="dtype=object"):
        metrics.krippendorff_alpha(np.array([["hot", "cold"], ["hot", np.nan]]))
