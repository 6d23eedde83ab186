"""Splitting by document, cutting documents to size, and shuffling them for a test."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Hashable, Mapping

from reorderlib import permutations, seeds
from reorderlib.documents import Document, Documents, as_documents

log = logging.getLogger(__name__)
SPLITS = ("train", "dev", "test")
Splits = dict[str, list[Document]]
Source = Callable[[Document], str]


def _signatures(document: Document) -> set[Hashable]:
    """Two documents are duplicates if they open alike (they would be equal once cut) or hold the same sentences."""
    plain = [re.sub(r"\W+", "", sentence.casefold()) for sentence in document.sentences]
    return {("opening", *plain[:3]), ("all", *sorted(plain))}


def without_duplicates(parts: Mapping[str, list[Document]]) -> Splits:
    """Keep one copy of each document: in test if it is there, else in dev, else in train."""
    seen: set[Hashable] = set()
    kept: Splits = {name: [] for name in SPLITS}
    for name in reversed(SPLITS):
        for document in parts[name]:
            if seen.isdisjoint(signatures := _signatures(document)):
                kept[name].append(document)
            seen |= signatures
    return kept


def _source(document: Document) -> str:
    return document.id.partition("#")[0]


def deal(
    documents: Documents, dev: float = 0.10, test: float = 0.15, seed: int = 0, source: Source = _source
) -> Splits:
    """Train, dev and test, each in a seeded random order, with the documents of one source in one part."""
    mixed = sorted(as_documents(documents), key=lambda document: seeds.derive(seed, document.id))
    sources = sorted(set(map(source, mixed)))
    seeds.generator(seed, "split").shuffle(sources)
    first_dev, first_train = round(test * len(sources)), round((test + dev) * len(sources))
    part = {s: "test" if k < first_dev else "dev" if k < first_train else "train" for k, s in enumerate(sources)}
    return without_duplicates({name: [d for d in mixed if part[source(d)] == name] for name in SPLITS})


def split(documents: Documents, *, dev: float = 0.10, test: float = 0.15, seed: int = 0) -> Splits:
    """Train, dev and test, each in a seeded random order, without duplicates.

    Passages of one source, whose ids agree up to a `#`, stay together if there are enough sources for that.
    """
    if min(dev, test) < 0 or dev + test > 1:
        raise ValueError(f"dev and test are shares that sum to at most 1, not {dev} and {test}")
    documents = as_documents(documents)
    parts, sizes = deal(documents, dev, test, seed), Counter(map(_source, documents))
    starved = (dev and not parts["dev"]) or (test and not parts["test"])
    if len(sizes) < len(documents) and (starved or 2 * max(sizes.values()) > len(documents)):
        log.warning(
            f"{len(documents)} documents have only {len(sizes)} sources (ids up to a '#'), too few or too uneven "
            "to share out. They are split one by one, so a source can be in both train and test."
        )
        parts = deal(documents, dev, test, seed, source=lambda document: document.id)
    if dropped := len(documents) - sum(map(len, parts.values())):
        log.warning(
            f"{dropped} of {len(documents)} documents are left out of the split as duplicates: "
            "they have another's first three sentences, or the same sentences in any order."
        )
    return parts


def cut(documents: Documents, shortest: int, longest: int, *, spread: bool = False, seed: int = 0) -> list[Document]:
    """The documents with at least `shortest` sentences, each cut to its first `longest`.

    With `spread`, they are cut further, so that each length is as near to equally common as the corpus allows.
    """
    if not 1 <= shortest <= longest:
        raise ValueError(f"need 1 <= shortest <= longest, not {shortest} and {longest}")
    kept = [document for document in as_documents(documents) if len(document) >= shortest]
    limits = [longest] * len(kept)
    if spread:
        # Ties are broken independently of a split's order, so that its first documents have every length too.
        ranks = [(min(len(document), longest), seeds.derive(seed, "cut", document.id)) for document in kept]
        ranked = sorted(range(len(kept)), key=ranks.__getitem__)
        for rank, i in enumerate(ranked):
            limits[i] = shortest + rank * (longest - shortest + 1) // len(kept)
    return [Document(document.id, document.sentences[:limit]) for document, limit in zip(kept, limits, strict=True)]


def passages(documents: Documents, shortest: int, longest: int, step: int | None = None) -> list[Document]:
    """Runs of up to `longest` sentences, one starting every `step` (by default, without overlap).

    Their ids are the document's, `#` and the first sentence's index, so `split` keeps them together.
    """
    starts = ((d, k) for d in as_documents(documents) for k in range(0, len(d), step or longest))
    return cut((Document(f"{d.id}#{k}", d.sentences[k : k + longest]) for d, k in starts), shortest, longest)


def shuffle_of(document: Document, seed: int) -> list[int]:
    """The shuffle under which orderers are tested on a document. It depends on the id and the seed alone."""
    return permutations.random_order(len(document), seeds.derive(seed, document.id))
