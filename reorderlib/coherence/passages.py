"""The passages that coherence models learn from: runs of whole sentences, from anywhere in a document."""

from collections.abc import Sequence

from reorderlib import seeds
from reorderlib.coherence.negatives import unseen
from reorderlib.data.splits import passages
from reorderlib.documents import Document, Documents, render


def is_opening(passage: Document) -> bool:
    """Whether a passage begins its document. There, finding the first sentence is enough to spot most shuffles."""
    return passage.id.endswith("#0")


def choose(
    documents: Documents, lengths: Sequence[int], *, most_words: int | None = None, tested: Documents = ()
) -> list[Document]:
    """Passages that do not overlap, in a fixed random order, so that the first few are a fair sample.

    `lengths` is the fewest and the most sentences. A sentence that is cut loses its full stop, which a model
    would learn from, so we leave out passages of over `most_words`. So we do those with a sentence of `tested`.
    """
    shortest, longest = lengths
    found = [p for p in passages(documents, shortest, longest) if len(set(p.sentences)) > 1]
    if most_words is not None:
        found = [p for p in found if len(render(p.sentences).split()) <= most_words]
    if not (found := unseen(found, tested)):
        limit = "" if most_words is None else f" and at most {most_words} words"
        raise ValueError(f"no passage has {shortest} to {longest} sentences{limit}, and none of a test's sentences")
    return sorted(found, key=lambda passage: seeds.derive("passage", passage.id))
