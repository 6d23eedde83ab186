"""Putting any orderer to the test, one record per document."""

import logging
import statistics
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from reorderlib import checks, metrics, permutations
from reorderlib.data.splits import shuffle_of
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
    and -1 for every slot, and the column `valid` says so. Equal sentences can stand in for each other.
    """
    documents = as_documents(documents)
    if shuffles is None:
        shuffles = [shuffle_of(document, seed) for document in documents]
    inputs = [permutations.apply(s, d.sentences) for s, d in zip(shuffles, documents, strict=True)]
    answers = orderer([list(sentences) for sentences in inputs])  # copies, which the orderer may change
    if len(answers) != len(documents):
        raise ValueError(f"the orderer returned {len(answers)} orders for {len(documents)} documents")
    rows = []
    for document, shuffle, sentences, answer in zip(documents, shuffles, inputs, answers, strict=True):
        gold = permutations.invert(shuffle)
        predicted = _as_order(answer, len(gold))
        if predicted is not None:
            predicted = metrics.settle_equal_sentences(predicted, gold, dict(enumerate(sentences)))
        elif not count_invalid:
            raise ValueError(
                f"document {document.id} has {len(gold)} sentences, but the orderer answered {answer}; "
                "count_invalid=True scores such answers as failures"
            )
        scores, valid = metrics.order_scores(predicted, gold), predicted is not None
        rows.append((document.id, len(gold), gold, predicted if valid else [-1] * len(gold), *scores.values(), valid))
    records = pd.DataFrame(rows, columns=["id", "n_sentences", "gold", "predicted", *metrics.ORDER_METRICS, "valid"])
    if invalid := len(records) - records["valid"].sum():
        log.warning(f"{invalid} of {len(records)} answers are no permutation, and get the worst score.")
    if short := (records["n_sentences"] < 2).sum():
        log.warning(f"{short} of {len(records)} documents have under two sentences; `stats.summarize` leaves them out.")
    return records if count_invalid else records.drop(columns="valid")


def invalid_rate(answers: Sequence[Sequence[int]], documents: Documents) -> float:
    """The share of answers that are not a permutation of their document's sentences."""
    pairs = zip(checks.as_lists(answers, "the answers"), as_documents(documents), strict=True)
    return statistics.fmean(not permutations.is_permutation(answer, len(document)) for answer, document in pairs)
