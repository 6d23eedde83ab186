"""Where the sentences of a user's prose end, and how they are spelled. docs/files.md compares splitters."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import sentencex
from livekit import blingfire

from reorderlib.data import text as corpus_text

#: What people put after a full stop: footnote marks, citations, emoji, and the ends of emphasis.
_MARKS = re.compile(
    r"\[\^[^\]\s]+\]|\[\d[\d, –-]*\]|(?<=[.!?])\[[a-z ]+\]|(?<=[a-z]{2}[.!?])\d\d?(?= [A-Z]|$)|(?<= )[:;]-?[()DP](?!\S)"
    "|[*_†‡¹²³⁰-⁹\u2600-\u27bf\u2b50\U0001f000-\U0001faff\ufe0f\u200b\u200d\ufeff]"
)
_SPACES = re.compile(r"[^\S\xa0\u2007\u2009\u202f\u3000]+")  # not those that a writer chooses
_BROKEN_WORD = re.compile(r"(\w{1,40})([-‐\xad])\n(?!(?:and|or) )(\w+)")
_PLAIN = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "„": '"', "ﬁ": "fi", "ﬂ": "fl", "ﬀ": "ff"})


def blank(found: re.Match[str]) -> str:
    """Spaces in place of a match, so that what follows keeps its position."""
    return " " * len(found[0])


def ends_sentence(line: str) -> bool:
    """Whether a line closes with a full stop or the like, whatever marks follow that."""
    return corpus_text.ends_sentence(_MARKS.sub("", line[-200:]).replace("“", '"'))


def _ends(text: str, language: str) -> list[int]:
    """The position after each sentence. Bling Fire knows only English, and only with capital letters."""
    code = re.split("[-_]", language.lower())[0]
    if code in ("en", "english") and re.search("[A-Z]", text):
        return [end for _, end in blingfire.text_to_sentences_with_offsets(text)[1]]
    sentences = sentencex.get_sentence_boundaries(code, text)
    return [sentence["start_index"] + len(sentence["text"].rstrip()) for sentence in sentences]


def cuts(text: str, language: str, shown: str | None = None) -> list[int]:
    """The positions at which a text's second and later sentences start.

    The splitter reads `shown`, which is the text with spaces in place of its markup.
    """
    shown = re.sub(r"\s", " ", _MARKS.sub(blank, shown or text))
    found = []
    for end in _ends(shown, language):
        following = re.compile(r"\S").search(shown, end)
        if not following or end == 0:
            continue
        # Marks between two sentences belong to the first, unless they touch the second.
        spaces = [k for k in range(end, following.start()) if text[k].isspace()]
        if spaces:
            found.append(spaces[-1] + 1)
        elif not text[end - 1].isascii():  # Chinese has no spaces
            found.append(following.start())
    return sorted(set(found))


@functools.cache
def _english_words() -> set[str]:
    counts = (Path(__file__).parents[2] / "lm" / "word-counts.tsv").read_text(encoding="utf-8")
    return {line.split("\t")[0].lower() for line in counts.split("\n")}


def _rejoined(found: re.Match[str]) -> str:
    """A word that a line's end broke. Only a compound, such as well-known, keeps its hyphen."""
    left, hyphen, right = found.groups()
    words = _english_words()
    is_compound = {left.lower(), right} <= words and (left + right).lower() not in words
    if hyphen != "\xad" and (is_compound or not right[0].islower() or left[-1].isdigit()):
        return left + hyphen + right
    return left + right


def one_line(text: str) -> str:
    """A sentence in its writer's own characters, on one line."""
    text = text.replace("\ufeff", "")
    if "\n" in text:
        text = _BROKEN_WORD.sub(_rejoined, text)
    return _SPACES.sub(" ", text).strip() if text.replace("\u200b", "").strip() else ""


def plain(sentence: str) -> str:
    """A sentence for a model: one spelling for what editors vary, such as spaces, quotes and accents."""
    visible = re.sub("[\u200b\xad]", "", sentence)
    return " ".join(unicodedata.normalize("NFC", visible.translate(_PLAIN)).split())


def spans(text: str, starts: Sequence[int]) -> list[tuple[int, int]]:
    """The pieces of a text that is cut at `starts`, without the white space around each."""
    pieces = ((start, text[start:end]) for start, end in itertools.pairwise([0, *starts, len(text)]))
    return [(at + len(p) - len(p.lstrip()), at + len(p.rstrip())) for at, p in pieces if p.strip()]
