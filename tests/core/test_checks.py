"""What is not a list gives the right value or an error: never another number."""

from collections import Counter

import pandas as pd
import pytest

from reorderlib import data, lm, metrics, permutations, scorers, sentences, words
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
