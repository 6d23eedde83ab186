"""Incoherent versions of a document: its sentences permuted, or one of them replaced by an intruder."""

import random
import re
from collections.abc import Sequence

from reorderlib import checks, permutations, seeds
from reorderlib.documents import Document, Documents, Pair, as_documents

KINDS = ("permuted", "intruded")


def unseen(documents: Documents, tested: Documents) -> list[Document]:
    """The documents that share no sentence with a test text, whatever its case, spacing and punctuation."""

    def plain(document: Document) -> set[str]:
        return {re.sub(r"\W+", "", sentence.casefold()) for sentence in document.sentences} - {""}

    seen = set[str]().union(*map(plain, as_documents(tested)))
    return [document for document in as_documents(documents) if seen.isdisjoint(plain(document))]


def permuted(sentences: Sequence[str], count: int, seed: int) -> list[list[str]]:
    """Up to `count` different shuffles."""
    return [permutations.apply(order, sentences) for order in permutations.distinct_shuffles(sentences, count, seed)]


def intruded(sentences: Sequence[str], count: int, seed: int, others: Sequence[Sequence[str]]) -> list[list[str]]:
    """Up to `count` copies, each with one sentence, never the first, replaced by a later sentence of another document.

    INSteD's intruders come from similar documents. Ours are drawn at random, and so are easier to spot.
    """
    checks.is_list(sentences, "the sentences")
    checks.is_list(others[0] if len(others) else others, "each other document")
    rng, found = random.Random(seed), list[list[str]]()
    for _ in range(50 * count if len(sentences) > 1 else 0):
        donor, place = rng.choice(others), rng.randrange(1, len(sentences))
        if len(donor) > 1 and (intruder := rng.choice(donor[1:])) not in sentences:
            found.append([*sentences[:place], intruder, *sentences[place + 1 :]])
        if len(found) == count:
            break
    return found


def draw(
    kind: str, sentences: Sequence[str], count: int, seed: int, others: Sequence[Sequence[str]]
) -> list[list[str]]:
    """Exactly `count` negatives. They repeat only if the document has no more."""
    if kind not in KINDS:
        raise ValueError(f"negatives are one of {KINDS}, not {kind!r}")
    found = permuted(sentences, count, seed) if kind == "permuted" else intruded(sentences, count, seed, others)
    if not found:
        raise ValueError(f"{' '.join(sentences)[:60]!r} cannot be {kind}: that takes two different sentences or more")
    return [found[k % len(found)] for k in range(count)]


def make_pairs(documents: Documents, kind: str = "permuted", *, seed: int = 0) -> list[Pair]:
    """A test set: each document against one negative."""
    documents = as_documents(documents)
    texts = [document.sentences for document in documents]
    return [Pair(d.id, d.sentences, draw(kind, d.sentences, 1, seeds.derive(seed, d.id), texts)[0]) for d in documents]
