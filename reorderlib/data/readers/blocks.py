"""The lines of a user's text, and what they form: blocks, lists, titles and wrapped paragraphs."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reorderlib.data.readers.splitting import cuts, ends_sentence

MAX_CHARACTERS = 5_000_000  # per document
MARKER = re.compile(r"(?:[-*+•◦‣▪●]|\(?\d{1,3}[.)]|\(?[a-z]\)|[a-h]\.)[ \t]+(?=\S)")  # of a list's item
_EDGE = " \t\r\n\f\v\xa0\u3000\u200b\ufeff\x1a"
_ABOVE = re.compile(
    r"(From|To|Cc|Bcc|Subject|Date|Sent): .*|(Dear|Hi|Hello|Hey|Good (morning|afternoon|evening))( \S+){0,4}[,:]"
    r"|[-=*_~#][-=*_~# ]{2,}|#+ .*"
)
_UNDER_A_TITLE = re.compile(r"={3,}|-{3,}|[Bb]y( [A-Z]\S*){1,3}(?<![.,])")
_SIGN_OFF = re.compile(
    r"--|((all the|best|kind|warm|with|many|yours) )*"
    r"(regards|wishes|best|sincerely|faithfully|truly|yours|thanks|thank you|cheers|love)"
    r"(,|(?<=regards)|(?<=wishes)|(?<=sincerely))",
    re.IGNORECASE,
)
_WRAPPED_WIDTH = 50  # characters; a line this long that stops in mid-sentence is no title


class Line(NamedTuple):
    """A line without the white space around it, and where that starts in the source."""

    number: int
    start: int
    text: str
    indent: int = 0

    def unquoted(self) -> "Line":
        """The line without the `>` that quotes it."""
        cut = len(self.text) - len(self.text.lstrip("> \t"))
        return Line(self.number, self.start + cut, self.text[cut:], self.indent + cut)


def check_size(characters: int, where: str) -> None:
    """Refuse a document over the limit, before any work is spent on it."""
    if characters > MAX_CHARACTERS:
        raise ValueError(f"{where}: a document of {characters:,} characters is over the limit of {MAX_CHARACTERS:,}")


def numbered(lines: Iterable[str]) -> Iterator[Line]:
    """Each line with its place in the source. The lines come with their line ends."""
    start = 0
    for number, line in enumerate(lines, 1):
        text = line.lstrip(_EDGE).lstrip()
        margin = line[: len(line) - len(text)]
        indent = len(margin.replace("\ufeff", "").expandtabs(4))
        yield Line(number, start + len(margin), text.rstrip(_EDGE).rstrip(), indent)
        start += len(line)


def runs(lines: Iterable[Line], name: str, step: int = 1) -> Iterator[list[Line]]:
    """The blocks of lines with text, in which each line is at most `step` below the last."""
    block, size = list[Line](), 0
    for line in lines:
        if not line.text:
            continue
        if block and line.number - block[-1].number > step:
            yield block
            block, size = [], 0
        block.append(line)
        size += len(line.text)
        check_size(size, f"{name}, line {block[0].number}")
    if block:
        yield block


def unquoted(lines: list[Line]) -> list[Line]:
    """A block without the `>` that opens each of its lines, if one does."""
    if not all(line.text.startswith(">") for line in lines):
        return lines
    return [line for line in map(Line.unquoted, lines) if line.text]


def _runs_on(line: Line, following: Line) -> bool:
    return not ends_sentence(line.text) and following.text[0].islower() and not MARKER.match(following.text)


def is_wrapped_with_gaps(lines: list[Line]) -> bool:
    """Whether sentences run on from one of these lines to the next, as they do in double-spaced prose."""
    running_on = sum(_runs_on(*pair) for pair in itertools.pairwise(lines))
    return 3 * running_on >= len(lines) and any(ends_sentence(line.text) for line in lines)


def unwrapped(lines: list[Line], language: str) -> list[list[Line]]:
    """A block's lines, grouped where only wrapping broke them."""
    pairs = list(itertools.pairwise(lines))
    open_ended = [(line, following) for line, following in pairs if not ends_sentence(line.text)]
    if not open_ended or not any(re.search(r"[.!?。]", line.text) for line in lines):
        return [[line] for line in lines]
    width = max(len(line.text) for line in lines)

    def is_full(line: Line, following: Line) -> bool:
        """Wrapping breaks a line only where the next word would not fit."""
        return len(line.text) + 1 + len(following.text.split()[0]) > 0.75 * width

    has_capitals = not all(line.text.islower() for line in lines)  # without any, a small letter shows nothing
    full = [line for line, following in open_ended if is_full(line, following)]
    is_wrapped = (
        (has_capitals and any(_runs_on(*pair) for pair in open_ended))
        or any(cuts(line.text, language) or line.text.endswith("-") for line in full)
        or (width >= _WRAPPED_WIDTH and 3 * len(full) >= len(pairs))
    )
    groups = [[lines[0]]]
    for line, following in pairs:
        if is_wrapped and (is_full(line, following) or ends_sentence(line.text) or _runs_on(line, following)):
            groups[-1].append(following)
        else:
            groups.append([following])
    return groups


def is_title(line: str) -> bool:
    """Whether a line that stands apart is short and has no closing punctuation."""
    is_short = len(line.split()) <= 12 and len(line) <= 80
    is_open = not ends_sentence(line) and not line.endswith((":", ";")) and ". " not in line[4:]
    is_chat = line[:1].islower() or unicodedata.category(line.rstrip("\ufe0f")[-1:] or " ") == "So"  # ends in an emoji
    return is_short and is_open and not is_chat and not MARKER.match(line)


def without_frame(lines: list[Line]) -> tuple[list[Line], list[Line]]:
    """What stands above a block's text, such as a letter's greeting, and the text up to any sign-off."""
    above = list(itertools.takewhile(lambda line: _ABOVE.fullmatch(line.text), lines))
    if len(lines) > 1 and _UNDER_A_TITLE.fullmatch(lines[1].text) and is_title(lines[0].text):
        above = lines[:2]
    body = lines[len(above) :]
    for k in range(max(len(body) - 6, 0), len(body)):
        if _SIGN_OFF.fullmatch(body[k].text) and all(map(_is_signature, body[k + 1 :])):
            return above, body[:k]
    return above, body


def _is_signature(line: Line) -> bool:
    return is_title(line.text) or " " not in line.text or (line.text.istitle() and len(line.text.split()) <= 3)


def parts(lines: list[Line]) -> Iterator[tuple[bool, list[list[Line]]]]:
    """A block's paragraphs and lists in turn: whether it is a list, and the lines of each item or of the paragraph."""
    marked = [line for line in lines if MARKER.match(line.text)]
    is_announced = any(line.text.endswith(":") and below in marked[:1] for line, below in itertools.pairwise(lines))
    if len(marked) < 2 and marked != lines[:1] and not is_announced:  # wrapping can put a dash at a line's start
        yield False, [lines]
        return
    pieces: list[tuple[bool, list[Line]]] = []
    for line in lines:
        in_list, last = pieces[-1] if pieces else (False, [])
        is_nested = in_list and line.indent > last[0].indent + 1
        if MARKER.match(line.text) and not is_nested:
            pieces.append((True, [line]))
        elif last and (not in_list or is_nested or _continues_item(last[-1], line)):
            last.append(line)
        else:
            pieces.append((False, [line]))
    for is_list, group in itertools.groupby(pieces, key=lambda piece: piece[0]):
        yield is_list, [piece for _, piece in group]


def _continues_item(line: Line, following: Line) -> bool:
    return _runs_on(line, following) or (len(line.text) >= _WRAPPED_WIDTH and not ends_sentence(line.text))
