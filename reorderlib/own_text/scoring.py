"""A score that stands alone: where a text's raw score falls among those of published passages of its length."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.special import expit, logit

from reorderlib.own_text import calibration
from reorderlib.scorers import Scorer

SHARES = (0.05, 0.2, 0.5, 0.8, 0.95)


def calibrated(raw: float, n_sentences: int, quantiles: Mapping[str, Sequence[float]] | None = None) -> float:
    """The share of published passages of this length that `packaged:scorer` scores lower. NaN for under two sentences.

    `quantiles` gives, for some lengths, the raw scores that have each of `SHARES` below them.
    """
    if n_sentences < 2 or math.isnan(raw):
        return math.nan
    quantiles = quantiles or calibration.fitted()["score"]
    lengths = [int(length) for length in quantiles]
    at_this_length = [np.interp(n_sentences, lengths, column) for column in np.transpose(list(quantiles.values()))]
    # On the scale of log-odds a line can go on beyond the last quantile, so that two poor texts still differ.
    return float(expit(make_interp_spline(at_this_length, logit(SHARES), k=1)(raw)))


def gains(scorer: Scorer, texts: list[list[str]]) -> list[tuple[float, list[float]]]:
    """Each text's raw score, and how much that rises when each of its sentences is left out."""
    versions = [[text, *(text[:k] + text[k + 1 :] for k in range(len(text)))] for text in texts]
    scores = iter(scorer([version for of_text in versions for version in of_text]))
    found = []
    for text in texts:
        whole = next(scores)
        found.append((whole, [next(scores) - whole for _ in text]))
    return found


def weakest(scorer: Scorer, texts: list[list[str]]) -> list[int | None]:
    """For each text, the sentence without which it scores highest. None for a text of under three sentences."""
    found = iter(gains(scorer, [text for text in texts if len(text) > 2]))
    return [int(np.argmax(next(found)[1])) if len(text) > 2 else None for text in texts]
