"""The orderers that any model must beat."""

import math
from collections.abc import Iterable
from statistics import fmean

from reorderlib import permutations, seeds


def input_order(documents: list[list[str]]) -> list[list[int]]:
    """Leave every document as it came."""
    return [list(range(len(sentences))) for sentences in documents]


def random_order(documents: list[list[str]], seed: int = 0) -> list[list[int]]:
    """Guess."""
    return [permutations.random_order(len(sentences), seeds.derive(seed, *sentences)) for sentences in documents]


def chance(lengths: Iterable[int]) -> dict[str, float]:
    """The accuracy, PMR and tau that guessing gets on average, on documents of these lengths (two or more)."""
    sizes = list(lengths)
    return {"accuracy": len(sizes) / sum(sizes), "pmr": fmean(1 / math.factorial(n) for n in sizes), "tau": 0.0}
