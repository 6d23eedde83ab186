"""Scorers, and comparing two texts with one."""

import math
from collections.abc import Callable, Sequence

import pandas as pd

from reorderlib import checks

#: Documents in, one number each out. Higher is more coherent.
Scorer = Callable[[list[list[str]]], Sequence[float]]
#: Scores this close, relatively, tie: float32 sums differ by about as much when only their order changes.
TIE_TOLERANCE = 5e-7


def outcome(first: float, second: float) -> str:
    """Whether the first score is a "win", a "tie" or a "loss"."""
    if math.isclose(first, second, rel_tol=TIE_TOLERANCE, abs_tol=1e-12):
        return "tie"
    return "win" if first > second else "loss"


def compare(scorer: Scorer, pairs: Sequence[tuple[Sequence[str], Sequence[str]]]) -> pd.DataFrame:
    """A row per pair: `first, second, outcome`, and `correct` (a tie is not). Each distinct text is scored once."""
    sides = [checks.as_lists(pair, "a pair's texts") for pair in checks.as_lists(pairs, "the pairs")]
    texts = list(dict.fromkeys(tuple(text) for pair in sides for text in pair))
    scores = [float(score) for score in scorer([list(text) for text in texts])] if texts else []
    if len(scores) != len(texts):
        raise ValueError(f"the scorer returned {len(scores)} scores for {len(texts)} documents")
    if broken := [text for text, score in zip(texts, scores, strict=True) if math.isnan(score)]:
        raise ValueError(f"the scorer returned NaN for {len(broken)} documents, such as {' '.join(broken[0])[:60]!r}")
    found = dict(zip(texts, scores, strict=True))
    scored = [(found[tuple(first)], found[tuple(second)]) for first, second in sides]
    results = pd.DataFrame([(*pair, outcome(*pair)) for pair in scored], columns=["first", "second", "outcome"])
    return results.assign(correct=results["outcome"] == "win")
