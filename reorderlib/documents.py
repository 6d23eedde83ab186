"""The document, the pair, and the plain lists of sentences that models receive."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from reorderlib import checks, permutations


@dataclass(frozen=True)
class Document:
    """A text as its sentences in their original order."""

    id: str
    sentences: list[str]

    def __post_init__(self) -> None:
        checks.is_list(self.sentences, "a document's sentences")

    def __len__(self) -> int:
        return len(self.sentences)


@dataclass(frozen=True)
class Pair:
    """Two texts, of which one is more coherent. Pairs with one `id` share a source, and are resampled together."""

    id: str
    pos: list[str]
    neg: list[str]
    pos_is_better: bool = True  # in `lmvlm`, whether most raters thought so

    def __post_init__(self) -> None:
        checks.is_list(self.pos, "pos")
        checks.is_list(self.neg, "neg")


#: What functions accept: Documents, or plain lists of sentences.
Documents = Iterable[Document | Sequence[str]]
_FOR_STRINGS = "reorderlib.order and reorderlib.score take plain text, and data.split_sentences splits it."


def as_documents(documents: Documents) -> list[Document]:
    """Check the input, and give plain lists their position as an id."""
    if isinstance(documents, str | Document):
        raise TypeError(f"expected a list of documents; put a single document in a list. {_FOR_STRINGS}")
    checks.is_list(documents, "documents", ordered=False)
    checked = []
    for k, document in enumerate(documents):
        if isinstance(document, str):
            raise TypeError(f"document {k} is a string; a document is a list of sentences. {_FOR_STRINGS}")
        if not isinstance(document, Document):
            checks.is_list(document, f"document {k}")
            document = Document(str(k), list(document))
        for sentence in document.sentences:
            if not isinstance(sentence, str):
                raise TypeError(f"document {document.id} holds {sentence!r}, but a sentence is a string")
        checked.append(document)
    return checked


def sentence_lists(documents: Documents) -> list[list[str]]:
    """Each document's sentences, with every run of white space made one space."""
    return [[" ".join(sentence.split()) for sentence in document.sentences] for document in as_documents(documents)]


def trainable_documents(documents: Documents) -> list[list[str]]:
    """`sentence_lists` for a scorer that learns from shuffles, provided that every document has one."""
    examples = sentence_lists(documents)
    if stuck := sum(not permutations.distinct_shuffles(sentences, 1, 0) for sentences in examples):
        raise ValueError(f"{stuck} training documents have no shuffle: each needs two different sentences")
    return examples


def render(sentences: Iterable[str]) -> str:
    """The text of a document. Originals and shuffles both pass through here, so layout gives nothing away."""
    checks.is_list(sentences, "the sentences")
    return " ".join(" ".join(sentences).split())
