"""From what a user hands over to what a model reads."""

from collections.abc import Iterable
from typing import Any

from reorderlib import checks
from reorderlib.data.readers import blocks, drafts, layouts, splitting
from reorderlib.documents import Document

#: A string, or its sentences.
Text = str | Iterable[str] | Document


def for_model(document: Document) -> Document:
    """The document with plain quotes and spaces. A list loses its numbers, which only say where the items stand now."""
    sentences = document.sentences
    if all(map(blocks.MARKER.match, sentences)):
        sentences = [blocks.MARKER.sub("", sentence, count=1) for sentence in sentences]
    return Document(document.id, [splitting.plain(sentence) for sentence in sentences])


def passage_for_model(passage: layouts.Passage, unit: str, language: str) -> Document:
    """A draft's passage as a model reads it. The models know sentences, so a paragraph's first stands for it."""
    texts = [part.plain for part in passage.units]
    if unit == "paragraph":
        texts = [next(iter(layouts.split_sentences(text, language)), text) for text in texts]
    return Document(passage.id, texts)


def sentences(text: Text, what: str = "the text", language: str = "en") -> list[str]:
    """The sentences of one text, whatever its paragraphs."""
    options = layouts.Options(language=language)
    if isinstance(text, str):
        return layouts.sentences_of(text, options, what)
    if isinstance(text, Document):
        return text.sentences
    if not isinstance(text, Iterable):
        raise TypeError(f"{what} must be a string or a list of its sentences, not {text!r}")
    checks.is_list(text, what)
    found = list(text)
    if others := [item for item in found if not isinstance(item, str)]:
        raise TypeError(f"{what} must be a string or a list of its sentences, but it holds {others[0]!r:.60}")
    if len(found) == 1 and len(layouts.sentences_of(found[0], options, what)) > 1:
        raise ValueError(f"{what} is a list whose only item has several sentences; pass that string without the list")
    return found


def one_document(text: Text, language: str) -> Document:
    """A text that must have some sentences."""
    if not any(map(str.strip, found := sentences(text, language=language))):
        raise ValueError("the text holds no sentences")
    return Document("1", found)


class Passages:
    """A text as the passages that are ordered or checked one by one: a string's paragraphs, or one list."""

    def __init__(self, text: Text, unit: str, reading: dict[str, Any]) -> None:
        options = layouts.Options(**{"format": "text"} | reading)
        self.draft = drafts.read(text, options=options, unit=unit) if isinstance(text, str) else None
        if self.draft is None:
            if unit != "sentence":
                raise ValueError(f"unit={unit!r} needs the text as a string; in a list, each item moves as one")
            document = one_document(text, options.language)
            self.documents, self.sentences = [for_model(document)], document.sentences
            self.lines = list(range(1, len(document) + 1))
        else:
            units = [part for passage in self.draft.passages for part in passage.units]
            self.documents = [passage_for_model(passage, unit, options.language) for passage in self.draft.passages]
            self.sentences, self.lines = [part.text for part in units], [part.line for part in units]
        if not self.sentences:
            raise ValueError("the text holds no sentences")
        #: Where each passage starts among `sentences`.
        self.starts = [0]
        for document in self.documents[:-1]:
            self.starts.append(self.starts[-1] + len(document))
