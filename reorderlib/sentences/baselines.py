"""The orderers that any model must beat."""

from reorderlib import permutations, seeds


def input_order(documents: list[list[str]]) -> list[list[int]]:
    """Leave every document as it came."""
    return [list(range(len(sentences))) for sentences in documents]


def random_order(documents: list[list[str]], seed: int = 0) -> list[list[int]]:
    """Guess."""
    return [permutations.random_order(len(sentences), seeds.derive(seed, *sentences)) for sentences in documents]
