"""The sentences of a bill, without its headings. BillSum sets each heading in the running text, with a full stop."""

import re

from reorderlib.data.text import corpus_sentences

_VERB = re.compile(
    r"\b(shall|should|may|must|can|cannot|could|will|would|is|are|was|were|has|have|had|does|do|did"
    r"|means|includes|finds|applies|by striking|by inserting)\b"
)
#: How sentences begin, and the items of a list, which BillSum writes as sentences. Headings have no article.
_OPENING = re.compile(r"\W*(The|This|That|These|Those|An?|It|Its|Such|Each|Any|Many|Most|And|Or|By|To)\b")
#: After a bracket, a quote or a word too long to be an abbreviation, and before a capital.
_FULL_STOP = re.compile(r"""((?:\w{4}|[)"'] ?| )\.["'.]*) (?=(?:" ?)?[A-Z])""")
_SMALL_WORDS = {"a", "an", "and", "as", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to", "under", "with"}


def is_heading(piece: str) -> bool:
    """Whether a piece of text is a heading or a scrap, going by its length, its capitals and its lack of a verb."""
    words = re.findall(r"[A-Za-z][\w'-]*", piece)
    if len(words) <= 3 or all(word[0].isupper() or word in _SMALL_WORDS for word in words):
        return True
    return len(words) <= 10 and not (_VERB.search(piece) or _OPENING.match(piece) or piece.endswith(":"))


def sentences(bill: str) -> list[str]:
    """A bill's sentences, of which some are the items of a list."""
    pieces = corpus_sentences(bill.replace("<SECTION-HEADER>", "\n\n"))
    # The splitter keeps a quotation whole, and an amendment quotes entire sections, headings and all.
    pieces = corpus_sentences("\n\n".join(_FULL_STOP.sub("\\1\n\n", piece) for piece in pieces))
    unquoted = (piece.removeprefix('" ') for piece in pieces)  # it closes the quotation before
    return [piece for piece in unquoted if not is_heading(piece)]
