"""How the authors' evaluator scores an answer, which need not be a permutation. For study only: it flatters.

Source: `eval/evaluation.py` of github.com/fabrahman/ReBART.
"""

import itertools
import math
from collections.abc import Sequence

from scipy.stats import kendalltau

from reorderlib import checks, metrics, permutations


def released_scores(answer: Sequence[int], gold: Sequence[int]) -> dict[str, float]:
    """The five metrics as the authors compute them. For a permutation they equal ours.

    A slot that the document lacks, such as the -1 of `decode_freely`, counts as an invented numeral.
    """
    checks.is_list(answer, "an answer")
    position = dict(enumerate(permutations.invert(gold)))
    answer, gold = list(answer), list(gold)
    if not answer or not gold:
        return dict.fromkeys(metrics.ORDER_METRICS, 0.0)
    if len(answer) == 1 or len(gold) == 1:  # there are no pairs, so the first slot decides
        rouge_s = float(answer[0] == gold[0])
        tau = rouge_s if len(gold) == 1 else 0.0
    else:
        right_pairs = set(itertools.combinations(answer, 2)) & set(itertools.combinations(gold, 2))
        rouge_s = len(right_pairs) / math.comb(len(gold), 2)
        # Only what was written is ranked, so an omission costs nothing. An invented slot passes for the first sentence.
        ranks = [position.get(slot, 0) for slot in answer]
        tau = float(kendalltau(ranks, range(len(ranks))).statistic) if len(set(ranks)) > 1 else 0.0
    return {
        "accuracy": sum(a == g for a, g in zip(answer, gold, strict=False)) / len(gold),
        "pmr": float(answer == gold),
        "tau": tau,
        "lcs": metrics.longest_rising_run([position[slot] for slot in answer if slot in position]) / len(gold),
        "rouge_s": rouge_s,
    }
