"""Means and their 95% intervals."""

import numpy as np
import pandas as pd
import pytest
import scipy.stats

from reorderlib import stats
from reorderlib.lab import claims, measures
from reorderlib.stats import intervals


def test_series_are_matched_by_their_labels_or_refused():
    a = pd.Series([3.0, 1.0, 4.0, 2.0], list("wxyz"))
    assert stats.paired_difference(a + 1, a.sort_values()) == (1, 1, 1, 4)
    assert stats.bootstrap(a, weights=a.sort_values()).value == 3
    assert stats.bootstrap(a, groups=(a > 2).sort_values())[1:3] == (1.5, 3.5)
    numbered = a.reset_index(drop=True)
    assert stats.paired_difference(numbered + 1, numbered.set_axis(range(4, 8))) == (1, 1, 1, 4)
    for first, second in ((numbered, numbered.sort_values()), (a[1:], a[:-1]), (a, numbered)):
        with pytest.raises(ValueError, match="different indexes"):
            stats.paired_difference(first, second)


def test_one_name_stands_for_a_list_of_one():
    records = pd.DataFrame({"ab": [1.0, 1.0], "a": 5.0, "b": 7.0, "system": "x"})
    assert stats.summarize(records, "ab", "system").value.tolist() == [1]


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


@pytest.mark.parametrize(
    "estimate",
    [
        lambda: stats.bootstrap([1]),
        lambda: stats.bootstrap([3, 4, 5], groups=list("aaa")),
        lambda: stats.bootstrap_statistic(np.median, [2]),
        lambda: stats.paired_difference([2], [1]),
        lambda: stats.unpaired_difference([9], [1, 2, 3]),
        lambda: intervals.mean([30], [1]),
        lambda: intervals.jackknife(5, [0], step=0.1),
        lambda: intervals.over_seeds(intervals.mean([30], [1]), [[1, 2]]),
        lambda: intervals.weighted_sum([(1, intervals.mean([30], [1])), (-1, intervals.mean([1, 2], [1, 1]))]),
    ],
)
def test_one_unit_rules_nothing_out(estimate):
    assert estimate()[1:3] == (-np.inf, np.inf)
    assert claims.verdict(estimate(), claims.above(0.5)) == "inconclusive"


def test_one_unit_of_a_metric_has_the_metrics_whole_range():
    one = pd.DataFrame({"id": "a", "tau": [0.2, 0.4], "lcs": 0.5, "correct": True})
    assert stats.summarize(one, ["tau", "lcs", "correct"])[["low", "high"]].values.tolist() == [[-1, 1], [0, 1], [0, 1]]
    assert stats.bootstrap(one.correct, groups=one.id) == stats.share([2], [2]) == (1, 0, 1, 1)
    assert stats.paired_difference(one.tau, -one.tau, groups=one.id)[1:3] == (-2, 2)


def test_a_few_wins_are_no_certainty():
    wilson = scipy.stats.binomtest(3, 3).proportion_ci(method="wilson")
    assert stats.bootstrap([True] * 3)[1:3] == pytest.approx(wilson)
    assert stats.summarize(pd.DataFrame({"lcs": [1.0] * 3}), "lcs").low[0] == pytest.approx(wilson.low)


def test_documents_of_one_sentence_are_not_averaged():
    records = pd.DataFrame({"n_sentences": [1, 1, 3, 3], "tau": [1, 1, -1, 0]})
    assert stats.summarize(records, "tau")[["value", "n"]].values.tolist() == [[-0.5, 2]]
    assert stats.summarize(records, "tau", "n_sentences").n_sentences.tolist() == [3]


def test_tables_and_claims_count_the_same_units():
    records = pd.DataFrame({"dataset": list("xxxyyy"), "id": ["a#0", "a#5", "b", "b", "#1", "#2"], "correct": True})
    assert stats.summarize(records, "correct", by_source=True).n[0] == measures.mean(records).n == 5
    assert stats.summarize(records, "correct").n[0] == 6
