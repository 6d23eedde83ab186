"""Incoherent versions of a document.

The paper trains on the first two kinds. The others are ours: faults that a draft or a generated text really has.
"""

import random
import re
from collections.abc import Sequence

from reorderlib import checks, permutations, seeds
from reorderlib.documents import Document, Documents, Pair, as_documents

KINDS = ("permuted", "intruded", "opening kept", "swapped", "repeated", "lookalike")
SEARCHED = 200  # sentences, of which a lookalike is the nearest


def unseen(documents: Documents, tested: Documents) -> list[Document]:
    """The documents that share no sentence with a test text, whatever its case, spacing and punctuation."""

    def plain(document: Document) -> set[str]:
        return {re.sub(r"\W+", "", sentence.casefold()) for sentence in document.sentences} - {""}

    seen = set[str]().union(*map(plain, as_documents(tested)))
    return [document for document in as_documents(documents) if seen.isdisjoint(plain(document))]


def _replaced(sentences: Sequence[str], place: int, sentence: str) -> list[str]:
    return [*sentences[:place], sentence, *sentences[place + 1 :]]


def permuted(sentences: Sequence[str], count: int, seed: int) -> list[list[str]]:
    """Up to `count` different shuffles."""
    return [permutations.apply(order, sentences) for order in permutations.distinct_shuffles(sentences, count, seed)]


def opening_kept(sentences: Sequence[str], count: int, seed: int) -> list[list[str]]:
    """Shuffles of all but the first sentence. A model that only looks for a good opening cannot tell them."""
    return [[sentences[0], *rest] for rest in permuted(sentences[1:], count, seed)]


def swapped(sentences: Sequence[str], count: int, seed: int) -> list[list[str]]:
    """Up to `count` copies, each with two neighbours in one another's place."""
    places = [k for k in range(len(sentences) - 1) if sentences[k] != sentences[k + 1]]
    random.Random(seed).shuffle(places)
    return [[*sentences[:k], sentences[k + 1], sentences[k], *sentences[k + 2 :]] for k in places[:count]]


def repeated(sentences: Sequence[str], count: int, seed: int) -> list[list[str]]:
    """Up to `count` copies, each with an earlier sentence said again in place of a later one."""
    found = [
        _replaced(sentences, place, earlier)
        for place, sentence in enumerate(sentences)
        for earlier in dict.fromkeys(sentences[:place])
        if earlier != sentence
    ]
    random.Random(seed).shuffle(found)
    return found[:count]


def intruded(sentences: Sequence[str], count: int, seed: int, others: Sequence[Sequence[str]]) -> list[list[str]]:
    """Up to `count` copies, each with one sentence, never the first, replaced by a later sentence of another document.

    INSteD's intruders come from similar documents. These are drawn at random, and so are easier to spot.
    """
    checks.is_list(sentences, "the sentences")
    if not len(others):
        raise ValueError("an intruder comes from another document, and there are none")
    checks.is_list(others[0], "each other document")
    rng, found = random.Random(seed), list[list[str]]()
    for _ in range(50 * count if len(sentences) > 1 else 0):
        donor, place = rng.choice(others), rng.randrange(1, len(sentences))
        if len(donor) > 1 and (intruder := rng.choice(donor[1:])) not in sentences:
            found.append(_replaced(sentences, place, intruder))
        if len(found) == count:
            break
    return found


def _long_words(sentence: str) -> set[str]:
    return set(re.findall(r"\w{4,}", sentence.casefold()))  # the short ones say little about the subject


def lookalike(sentences: Sequence[str], count: int, seed: int, others: Sequence[Sequence[str]]) -> list[list[str]]:
    """Of many `intruded` copies, the `count` whose intruder has the largest share of its words in the document."""
    own_words = _long_words(" ".join(sentences))

    def likeness(copy: list[str]) -> float:
        [intruder] = set(copy) - set(sentences)
        words = _long_words(intruder)
        return len(words & own_words) / (len(words) + 2)  # the 2 keeps a sentence of one word from winning

    return sorted(intruded(sentences, SEARCHED + count, seed, others), key=likeness, reverse=True)[:count]


def draw(
    kind: str, sentences: Sequence[str], count: int, seed: int, others: Sequence[Sequence[str]]
) -> list[list[str]]:
    """Exactly `count` negatives. They repeat only if the document has no more."""
    checks.is_list(sentences, "the sentences")
    of_its_own = {"permuted": permuted, "opening kept": opening_kept, "swapped": swapped, "repeated": repeated}
    of_others = {"intruded": intruded, "lookalike": lookalike}
    if kind in of_its_own:
        found = of_its_own[kind](sentences, count, seed)
    elif kind in of_others:
        found = of_others[kind](sentences, count, seed, others)
    else:
        raise ValueError(f"negatives are one of {KINDS}, not {kind!r}")
    if not found:
        needs = "two different sentences or more" + (" after the first" if kind == "opening kept" else "")
        raise ValueError(f"{' '.join(sentences)[:60]!r} cannot be {kind}: that takes {needs}")
    return [found[k % len(found)] for k in range(count)]


def make_pairs(documents: Documents, kind: str = "permuted", *, seed: int = 0) -> list[Pair]:
    """A test set: each document against one negative."""
    documents = as_documents(documents)
    texts = [document.sentences for document in documents]
    return [Pair(d.id, d.sentences, draw(kind, d.sentences, 1, seeds.derive(seed, d.id), texts)[0]) for d in documents]
