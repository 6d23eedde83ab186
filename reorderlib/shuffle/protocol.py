"""The shuffle test: does a scorer prefer a document to shuffled copies of it?"""

import logging
from collections.abc import Mapping, Sequence

import pandas as pd

from reorderlib import permutations, seeds
from reorderlib.documents import Documents, as_documents, sentence_lists
from reorderlib.scorers import Scorer, compare

log = logging.getLogger(__name__)


def _records(
    scorer: Scorer,
    rows: list[tuple[str, int, int, permutations.Order]],
    pairs: list[tuple[list[str], list[str]]],
    left_out: dict[int, int],
) -> pd.DataFrame:
    results = compare(scorer, pairs).rename(columns={"first": "original", "second": "shuffled"})
    records = pd.DataFrame(rows, columns=["id", "n_sentences", "block_size", "order"]).join(results)
    records.attrs["left_out"] = left_out
    return records


def shuffle_test(
    scorer: Scorer,
    documents: Documents,
    *,
    block_size: int | Sequence[int] = 1,
    n_shuffles: int | Mapping[int, int] = 20,
    seed: int = 0,
) -> pd.DataFrame:
    """A row per pair of a document and one of its shuffles; `outcome` is "win", "tie" or "loss".

    Blocks of `block_size` sentences move as units; several sizes at once share their work. A document
    gets `n_shuffles` distinct shuffles, or all that it has; `{1: 20, 5: 2}` gives each block size its own number.
    A document that has none is left out, and counted by block size in `attrs["left_out"]`.
    """
    documents = as_documents(documents)
    sizes = list(block_size) if isinstance(block_size, Sequence) else [block_size]
    counts = n_shuffles if isinstance(n_shuffles, Mapping) else dict.fromkeys(sizes, n_shuffles)
    if set(counts) != set(sizes):
        raise ValueError(f"n_shuffles has numbers for the block sizes {list(counts)}, but block_size is {block_size}")
    rows, pairs, left_out = [], [], dict.fromkeys(sizes, 0)
    for document, sentences in zip(documents, sentence_lists(documents), strict=True):
        for size in sizes:
            orders = permutations.distinct_shuffles(sentences, counts[size], seeds.derive(seed, document.id), size)
            left_out[size] += not orders
            rows += [(document.id, len(sentences), size, order) for order in orders]
            pairs += [(sentences, permutations.apply(order, sentences)) for order in orders]
    for size, count in left_out.items():
        if count:
            log.warning(f"Block size {size}: {count} of {len(documents)} documents have no shuffle and are left out.")
    return _records(scorer, rows, pairs, left_out)


def reversal_test(scorer: Scorer, documents: Documents) -> pd.DataFrame:
    """A row per document, as in `shuffle_test`, against its sentences from last to first.

    One that reads the same backwards is left out, and counted in `attrs["left_out"]`.
    """
    documents = as_documents(documents)
    rows, pairs = [], []
    for document, sentences in zip(documents, sentence_lists(documents), strict=True):
        if sentences != sentences[::-1]:
            rows.append((document.id, len(sentences), 1, list(reversed(range(len(sentences))))))
            pairs.append((sentences, sentences[::-1]))
    if count := len(documents) - len(pairs):
        log.warning(f"{count} of {len(documents)} documents read the same backwards and are left out.")
    return _records(scorer, rows, pairs, {1: count})
