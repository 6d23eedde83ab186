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

from reorderlib import metrics, permutations, stats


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


def test_bootstrap_agrees_with_scipy():
    values = np.random.default_rng(0).exponential(size=300)
    ours = stats.bootstrap(values)
    theirs = scipy.stats.bootstrap([values], np.mean, method="percentile", random_state=0).confidence_interval
    assert ours == pytest.approx((values.mean(), theirs.low, theirs.high, 300), abs=0.015)


def test_repeating_a_documents_rows_adds_no_certainty():
    values = np.random.default_rng(0).normal(size=50)
    assert stats.bootstrap(values.repeat(20), groups=np.arange(50).repeat(20)) == pytest.approx(stats.bootstrap(values))


def test_pairing_finds_a_small_steady_difference():
    rng = np.random.default_rng(0)
    a = rng.normal(size=100)
    b = a + 0.05 + rng.normal(scale=0.01, size=100)
    assert (stats.paired_difference(b, a).sign(), stats.paired_difference(a, b).sign()) == (1, -1)
    assert stats.paired_difference(b, rng.permutation(a)).sign() == 0


def test_accuracy_is_averaged_over_sentences_and_tau_over_documents():
    records = pd.DataFrame({"id": ["a", "b"], "n_sentences": [2, 8], "accuracy": [1, 0], "tau": [1, 0]})
    assert stats.summarize(records, ["accuracy", "tau"]).value.tolist() == [0.2, 0.5]


@pytest.mark.parametrize("metric, outcome", [("pmr", 0.0), ("accuracy", 1.0), ("correct", 1), ("invalid", False)])
def test_a_share_of_all_or_nothing_has_wilsons_interval_over_documents(metric, outcome):
    records = pd.DataFrame({"id": np.repeat(range(15), 3), "n_sentences": 5, metric: outcome})
    [found] = stats.summarize(records, [metric]).itertuples()
    width = 1.96**2 / (15 + 1.96**2)  # Wilson's formula, for no successes in 15
    expected = (1, 1 - width, 1, 15) if outcome else (0, 0, width, 15)
    assert (found.value, found.low, found.high, found.n) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("pmr", [0.0, 1.0])
def test_a_tau_at_its_limit_is_as_unsure_as_the_perfect_matches_behind_it(pmr):
    two_sentences_each = pd.DataFrame({"pmr": [pmr] * 4, "tau": 2 * pmr - 1})
    matches, tau = stats.summarize(two_sentences_each, ["pmr", "tau"])[["value", "low", "high"]].to_numpy()
    assert tau == pytest.approx(2 * matches - 1)
    assert tau[1] < tau[2]


def test_a_mean_of_zero_is_not_taken_for_a_share():
    [found] = stats.summarize(pd.DataFrame({"tau": [-1.0, 1.0] * 10}), ["tau"]).itertuples()
    assert found.low < 0 == found.value < found.high


def test_the_core_loads_no_torch():
    code = "import sys, reorderlib as r; r.stats, r.data.load('sample'), r.shuffle; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
