"""A text or Markdown file whose sentences or paragraphs can be moved, while all else stays as it was."""

import dataclasses
import gzip
import io
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from reorderlib.data.readers import decoding, files
from reorderlib.data.readers.layouts import Options, Passage, Reader, Unit

UNITS = ("sentence", "paragraph")


class NotADraft(ValueError):
    """The file holds documents, but is no running text whose parts could move."""


@dataclass(frozen=True)
class Draft:
    """A file's text, and the passages in it. `orders[p][k]` is the unit of passage p that goes to position k."""

    source: str
    passages: list[Passage]
    content: bytes  # the file as it was saved
    encoding: str

    def to_text(self, orders: Sequence[Sequence[int]]) -> str:
        """The source with each passage's units in their new order."""
        if len(orders) != len(self.passages):
            raise ValueError(f"expected an order for each of {len(self.passages)} passages, but got {len(orders)}")
        pieces, done = [], 0
        for passage, order in zip(self.passages, orders, strict=True):
            unchanged = list(range(len(passage.units)))
            if sorted(order) != unchanged:
                raise ValueError(f"{list(order)} is no order of the {len(unchanged)} units of passage {passage.id}")
            if list(order) == unchanged:
                continue
            keeps_markers = passage.is_list or all(unit.marker for unit in passage.units)
            for place, marker, k in zip(passage.units, _renumbered(passage), order, strict=True):
                moved = passage.units[k]
                pieces.append(self.source[done : place.start - len(place.marker)])
                if keeps_markers:
                    pieces.append(marker + _indented(self.source[moved.start : moved.end], moved.marker, marker))
                else:
                    pieces.append(self.source[moved.start - len(moved.marker) : moved.end])
                done = place.end
        return "".join(pieces) + self.source[done:]

    def to_bytes(self, orders: Sequence[Sequence[int]]) -> bytes:
        """`to_text`, saved as the file was: in its encoding, with its byte order mark, and gzipped if it was."""
        if (text := self.to_text(orders)) == self.source:
            return self.content
        content = text.encode(self.encoding)
        return gzip.compress(content, mtime=0) if self.content.startswith(decoding.GZIP) else content


def _renumbered(passage: Passage) -> list[str]:
    """The marker for each position: a list's own numbers, rising."""
    markers = [unit.marker for unit in passage.units]
    numbers = [int(number) for marker in markers for number in re.findall(r"\d+", marker)]
    if len(numbers) != len(markers):
        return markers
    return [marker for _, marker in sorted(zip(numbers, markers, strict=True), key=lambda pair: pair[0])]


def _indented(item: str, old_marker: str, new_marker: str) -> str:
    """An item whose later lines still line up under a wider or narrower marker, as Markdown's nesting needs."""
    return re.sub(rf"(?<=[\r\n]) {{{len(old_marker)}}}", " " * len(new_marker), item)


def _paragraphs(passages: list[Passage], source: str) -> list[Passage]:
    """A passage for each section, whose units are its paragraphs. A list moves with the paragraph that leads to it."""
    sections = []
    for section, group in itertools.groupby(passages, key=lambda passage: passage.section):
        paragraphs: list[list[Unit]] = []
        for passage in group:
            gap = source[paragraphs[-1][-1].end : _start(passage.units[0], source)] if paragraphs else ""
            is_apart = re.search(r"\n\s*\n", "".join(decoding.unix(decoding.split_lines(gap))))
            if paragraphs and ((passage.is_list and not gap.strip()) or (not is_apart and gap.strip())):
                paragraphs[-1] += passage.units
            else:
                paragraphs.append(list(passage.units))
        sections.append(Passage([_paragraph(units, source) for units in paragraphs], section=section))
    return sections


def _start(unit: Unit, source: str) -> int:
    """Where a paragraph starts: before its first unit's marker, and before any `>` that quotes it."""
    start = unit.start - len(unit.marker)
    quote = re.search(r">[> \t]*\Z", source[max(start - 40, 0) : start])
    return start - len(quote[0]) if quote else start


def _paragraph(units: list[Unit], source: str) -> Unit:
    text, plain = " ".join(unit.text for unit in units), " ".join(unit.plain for unit in units)
    return Unit(text, plain, _start(units[0], source), units[-1].end, units[0].line)


def read(content: bytes | str, name: str = "the text", options: Options = Options(), unit: str = "sentence") -> Draft:
    """The draft in a file's bytes, or in a string. `name` gives the format by its ending, and appears in messages."""
    if unit not in UNITS:
        raise ValueError(f"`unit` must be one of {UNITS}, not {unit!r}")
    is_string = isinstance(content, str)
    saved = content.encode("utf-8", "surrogatepass") if isinstance(content, str) else content
    file = decoding.Lines(io.BytesIO(saved), name, "utf-8" if is_string else options.encoding)
    lines = list(file)
    kind = files.sniff("".join(decoding.unix(lines[: files.AHEAD])), name, options)
    if kind not in ("text", "markdown"):
        raise NotADraft(f"{name} is read as {kind}, but only text and Markdown can be rewritten. See `format`")
    source = "".join(lines)
    passages = list(Reader(name, options).read(lines, kind, join_spaced=unit == "sentence"))
    if unit == "paragraph":
        passages = _paragraphs(passages, source)
    passages = [dataclasses.replace(passage, id=str(k)) for k, passage in enumerate(passages, 1)]
    return Draft(source, passages, saved, file.encoding or "utf-8")
