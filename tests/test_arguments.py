"""What is not a list, or not in step with another, gives the right value or an error: never another number."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

from reorderlib import coherence, data, lm, metrics, permutations, scorers, sentences, stats, words
from reorderlib.coherence import negatives
from reorderlib.sentences import text_to_text

LIST = ["we", "left"]


@pytest.fixture(scope="module")
def models():
    return {"ngram": lm.NgramLM.fit([LIST], 2), "causal": lm.CausalScorer("tiny:gpt2")}


TAKES_A_LIST = {
    "Document": lambda x, m: data.Document("a", x),
    "Pair": lambda x, m: data.Pair("a", LIST, x),
    "Tagged": lambda x, m: data.Tagged(x),
    "render": lambda x, m: data.render(x),
    "detokenize": lambda x, m: data.detokenize(x),
    "cut": lambda x, m: data.cut([x], 1, 2),
    "tau": lambda x, m: metrics.kendall_tau(x, x),
    "alpha": lambda x, m: metrics.krippendorff_alpha([x, x]),
    "apply": lambda x, m: permutations.apply(range(len(x)), x),
    "shuffles": lambda x, m: permutations.distinct_shuffles(x, 1, 0),
    "compare": lambda x, m: scorers.compare(lambda texts: list(map(len, texts)), [(x, LIST)]),
    "intruded": lambda x, m: negatives.intruded(x, 1, 0, [["a", "b"]]),
    "random_order": lambda x, m: sentences.random_order([x]),
    "input_order": lambda x, m: sentences.input_order([x]),
    "invalid_rate": lambda x, m: sentences.invalid_rate([x], [LIST]),
    "align": lambda x, m: text_to_text.align(x, "we left"),
    "answers": lambda x, m: words.evaluate([x], [LIST]),
    "references": lambda x, m: words.evaluate([LIST], [x]),
    "bag": lambda x, m: words.exhaustive(x, m["ngram"]),
    "perplexity": lambda x, m: m["ngram"].perplexity([x]),
    "extend": lambda x, m: m["ngram"].extend([m["ngram"].start()] * len(x), x),
    "score_texts": lambda x, m: m["causal"].score_texts(x),
    "scorer": lambda x, m: m["causal"]([x]),
}


@pytest.mark.parametrize("name", TAKES_A_LIST)
def test_a_string_or_a_table_is_not_taken_for_a_list(name, models):
    TAKES_A_LIST[name](LIST, models)
    for wrong in ("we left", Counter(LIST), pd.DataFrame({"we": [1, 2], "left": [3, 4]})):
        with pytest.raises(TypeError, match="list"):
            TAKES_A_LIST[name](wrong, models)


def test_an_iterator_is_not_used_up_by_the_check(models):
    assert words.evaluate(iter([LIST]), iter([LIST])).exact.tolist() == [True]
    with pytest.raises(TypeError, match="iterator"):
        models["ngram"].log_probabilities(iter([LIST]))


def test_alpha_reads_a_table_and_every_kind_of_missing_rating():
    # Two of the six usable ratings disagree; by chance, 18 of the 30 pairs would.
    for missing in (None, np.nan, pd.NA):
        ratings = [["hot", "hot", "cold", "hot"], ["hot", "cold", "cold", missing]]
        for form in (ratings, pd.DataFrame(ratings), np.array(ratings, object)):
            assert metrics.krippendorff_alpha(form) == pytest.approx(1 - (2 / 6) / (18 / 30))
    with pytest.raises(TypeError, match="dtype=object"):
        metrics.krippendorff_alpha(np.array([["hot", "cold"], ["hot", np.nan]]))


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


def test_correct_on_lmvlm_is_agreement_with_the_raters(corpora):
    pairs, votes = data.load_pairs("lmvlm")[:50], np.sum(data.lmvlm_labels(), 0)
    liked = [pair.pos if n >= 2 else pair.neg for pair, n in zip(pairs, votes, strict=False)]
    raters = [lambda texts, best=best: [text == best for text in texts] for best in liked]
    records = pd.concat(coherence.evaluate(rater, [pair]) for rater, pair in zip(raters, pairs, strict=True))
    assert records.correct.all()
    assert set(records.outcome) == {"win", "loss"}
