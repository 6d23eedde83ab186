"""Putting any orderer to the test, one record per document."""

import statistics
from collections.abc import Callable, Sequence

import pandas as pd

from reorderlib import checks, metrics, permutations, seeds
from reorderlib.documents import Documents, as_documents

#: Shuffled documents in, one order for each out.
Orderer = Callable[[list[list[str]]], Sequence[Sequence[int]]]


def evaluate(
    orderer: Orderer, documents: Documents, *, seed: int = 0, shuffles: Sequence[Sequence[int]] | None = None
) -> pd.DataFrame:
    """Shuffle each document, let the orderer restore it, and score the answer.

    A document's shuffle depends on its id and the seed alone, so all systems face the same inputs;
    or give the `shuffles` yourself. Columns: `id, n_sentences, gold, predicted` and the five metrics.
    """
    documents = as_documents(documents)
    if shuffles is None:
        shuffles = [permutations.random_order(len(d), seeds.derive(seed, d.id)) for d in documents]
    answers = orderer([permutations.apply(s, d.sentences) for s, d in zip(shuffles, documents, strict=True)])
    if len(answers) != len(documents):
        raise ValueError(f"the orderer returned {len(answers)} orders for {len(documents)} documents")
    rows = []
    for document, shuffle, answer in zip(documents, shuffles, answers, strict=True):
        gold, predicted = permutations.invert(shuffle), [int(slot) for slot in answer]
        if not permutations.is_permutation(predicted, len(gold)):
            raise ValueError(f"document {document.id} has {len(gold)} sentences, but the orderer answered {predicted}")
        scores = [metric(predicted, gold) for metric in metrics.ORDER_METRICS.values()]
        rows.append((document.id, len(gold), gold, predicted, *scores))
    return pd.DataFrame(rows, columns=["id", "n_sentences", "gold", "predicted", *metrics.ORDER_METRICS])


def invalid_rate(answers: Sequence[Sequence[int]], documents: Documents) -> float:
    """The share of answers that are not a permutation of their document's sentences."""
    pairs = zip(checks.as_lists(answers, "the answers"), as_documents(documents), strict=True)
    return statistics.fmean(not permutations.is_permutation(answer, len(document)) for answer, document in pairs)
