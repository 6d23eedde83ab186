"""The orderers that any model must beat."""

import math
from collections.abc import Iterable, Mapping
from statistics import fmean

from reorderlib import checks, permutations, seeds
from reorderlib.documents import as_documents


def input_order(documents: list[list[str]]) -> list[list[int]]:
    """Leave every document as it came."""
    return [list(range(len(document))) for document in as_documents(documents)]


def random_order(documents: list[list[str]], seed: int = 0) -> list[list[int]]:
    """Guess."""
    return [permutations.random_order(len(d), seeds.derive(seed, *d.sentences)) for d in as_documents(documents)]


def chance(lengths: Iterable[int]) -> dict[str, float]:
    """The accuracy, PMR and tau that guessing gets on average, on documents of these lengths (two or more)."""
    if not isinstance(lengths, Mapping):  # whose keys are the lengths
        checks.is_list(lengths, "the lengths", ordered=False)
    sizes = list(lengths)
    return {"accuracy": len(sizes) / sum(sizes), "pmr": fmean(1 / math.factorial(n) for n in sizes), "tau": 0.0}
