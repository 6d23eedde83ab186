"""Putting any orderer to the test, one record per document."""

import logging
import statistics
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from reorderlib import checks, metrics, permutations, seeds
from reorderlib.documents import Documents, as_documents

log = logging.getLogger(__name__)
#: Shuffled documents in, one order for each out.
Orderer = Callable[[list[list[str]]], Sequence[Sequence[int]]]


def _as_order(answer: Any, n: int) -> list[int] | None:
    """An answer as a list of slots, or None if it does not name each of the n slots once."""
    try:
        slots = [float(slot) for slot in answer]
    except (TypeError, ValueError):
        return None
    return [int(slot) for slot in slots] if sorted(slots) == list(range(n)) else None


def evaluate(
    orderer: Orderer,
    documents: Documents,
    *,
    seed: int = 0,
    shuffles: Sequence[Sequence[int]] | None = None,
    count_invalid: bool = False,
) -> pd.DataFrame:
    """Shuffle each document, let the orderer restore it, and score the answer.

    A document's shuffle depends on its id and the seed alone, so all systems face the same inputs;
    or give the `shuffles` yourself. Columns: `id, n_sentences, gold, predicted` and the five metrics.
    An answer that is no permutation is an error. With `count_invalid` it gets the worst of each metric
    and -1 for every slot, and the column `valid` says so.
    """
    documents = as_documents(documents)
    if shuffles is None:
        shuffles = [permutations.random_order(len(d), seeds.derive(seed, d.id)) for d in documents]
    answers = orderer([permutations.apply(s, d.sentences) for s, d in zip(shuffles, documents, strict=True)])
    if len(answers) != len(documents):
        raise ValueError(f"the orderer returned {len(answers)} orders for {len(documents)} documents")
    rows = []
    for document, shuffle, answer in zip(documents, shuffles, answers, strict=True):
        gold = permutations.invert(shuffle)
        predicted = _as_order(answer, len(gold))
        if predicted is not None:
            scores = [metric(predicted, gold) for metric in metrics.ORDER_METRICS.values()]
            rows.append((document.id, len(gold), gold, predicted, *scores, True))
        elif count_invalid:
            rows.append((document.id, len(gold), gold, [-1] * len(gold), *metrics.WORST_SCORES.values(), False))
        else:
            raise ValueError(
                f"document {document.id} has {len(gold)} sentences, but the orderer answered {answer}; "
                "count_invalid=True scores such answers as failures"
            )
    records = pd.DataFrame(rows, columns=["id", "n_sentences", "gold", "predicted", *metrics.ORDER_METRICS, "valid"])
    if invalid := len(records) - records["valid"].sum():
        log.warning(f"{invalid} of {len(records)} answers are no permutation, and get the worst score.")
    return records if count_invalid else records.drop(columns="valid")


def invalid_rate(answers: Sequence[Sequence[int]], documents: Documents) -> float:
    """The share of answers that are not a permutation of their document's sentences."""
    pairs = zip(checks.as_lists(answers, "the answers"), as_documents(documents), strict=True)
    return statistics.fmean(not permutations.is_permutation(answer, len(document)) for answer, document in pairs)
