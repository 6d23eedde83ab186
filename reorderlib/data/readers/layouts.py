"""From a text's lines to its passages, and from a passage to its units: sentences, or the items of a list."""

import bisect
import dataclasses
import itertools
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from reorderlib.data.readers import blocks, decoding, splitting
from reorderlib.data.readers.blocks import MARKER, Line
from reorderlib.data.readers.markdown import Markdown

log = logging.getLogger(__name__)
FORMATS = ("text", "markdown", "subtitles", "eos", "csv", "json")
LAYOUTS = ("lines", "prose", "documents")
_SAMPLE = 1000  # lines from which a file's spacing is told
_NUMBER_IN_LINE = re.compile(r"(?:^|(?<=[.!?:]\s))\(?(\d\d?)[.)] +(?=\S)")


@dataclass(frozen=True)
class Options:
    """What to set where a file is ambiguous. None means: tell from the file."""

    format: str | None = None  # "csv" has any delimiter, "json" is JSON lines too, "eos" has <eos> between sentences
    encoding: str | None = None
    layout: str | None = None  # "lines": a sentence a line; "prose": to be split; "documents": prose, a document a line
    column: str | None = None  # the column or key with the text; "*": no header, and every cell is a sentence
    id_column: str | None = None  # "" numbers the documents instead
    delimiter: str | None = None
    language: str = "en"  # for splitting prose
    quoting: str | None = None  # "csv": quotation marks enclose a table's cells; "none": they are text

    def __post_init__(self) -> None:
        for name, choices in (("format", FORMATS), ("layout", LAYOUTS), ("quoting", ("csv", "none"))):
            if getattr(self, name) not in (None, *choices):
                raise ValueError(f"`{name}` must be one of {choices}, not {getattr(self, name)!r}")
        if self.delimiter is not None and len(self.delimiter) != 1:
            raise ValueError(f"`delimiter` is a single character, not {self.delimiter!r}")
        # The splitter would take any other name for English.
        if not re.fullmatch(r"[a-z]{2,3}([-_]\w+)*|english", str(self.language).lower()):
            raise ValueError(f"`language` is a code such as 'de' or 'fr', not {self.language!r}")


@dataclass(frozen=True)
class Unit:
    """What moves as one: a sentence, a list's item, or a paragraph."""

    text: str  # in the writer's own characters, on one line and without markup
    plain: str  # for a model: with plain quotes and spaces, and without a list's number
    start: int  # source[start:end] is what moves
    end: int
    line: int
    marker: str = ""  # the bullet or number just before `start`, which stays behind


@dataclass(frozen=True)
class Passage:
    """Units that can change places with each other."""

    units: list[Unit]
    is_list: bool = False
    section: int = 0  # grows at each heading or title
    id: str = ""


def _joined(lines: list[Line]) -> str:
    return "\n".join(line.text for line in lines)


def _marked_up_item(lines: list[Line], text: str) -> Unit:
    """An item of a Markdown list, whose text the parser has given."""
    first, last = lines[0], lines[-1]
    marker = re.findall(r"\S*\s*", first.text)[0]
    start, end = first.start + len(marker), last.start + len(last.text)
    return Unit(text, splitting.plain(text), start, end, first.number, marker)


def _lists(items: list[Unit]) -> Iterator[list[Unit]]:
    """The lists that these items form: a new one starts wherever the numbers start again."""
    markers = [item.marker.strip() for item in items]
    starts = [k for k in range(1, len(items)) if markers[k] == markers[0] != markers[k - 1]]
    return (items[start:end] for start, end in itertools.pairwise([0, *starts, len(items)]))


class Reader:
    """The passages of one text. With `whole`, the text is one document, whose titles are among its sentences."""

    def __init__(self, name: str, options: Options, whole: bool = False) -> None:
        self.name, self.options, self.whole = name, options, whole
        self.finds_titles = not whole and not options.layout
        self.markdown: Markdown | None = None
        self.section = 0
        self.left_out = 0
        self.has_sentences = True  # in a text with no full stop, no line is a title
        self.notices: set[str] = set()

    def read(self, source: Iterable[str], kind: str = "text", join_spaced: bool = True) -> Iterator[Passage]:
        """The passages of plain text, as its lines are read, or of Markdown."""
        lines = blocks.numbered(source)
        if kind == "markdown":
            yield from self._marked_up(list(lines), join_spaced)
        else:
            head = list(itertools.islice(lines, _SAMPLE))
            step = self._spacing([line for line in head if line.text], join_spaced)
            yield from self._passages(itertools.chain(head, lines), step)
        if self.left_out:
            log.warning(
                f"{self.name}: {self.left_out} headings, titles, greetings, tables or blocks of code are not read as "
                "sentences. With `layout` set to 'lines' or 'prose', titles and greetings are."
            )

    def _marked_up(self, lines: list[Line], join_spaced: bool) -> Iterator[Passage]:
        self.markdown = Markdown(lines)
        found = list(self.markdown.blocks())
        prose = [line for block in found if block.kind == "paragraph" for line in block.lines]
        step = self._spacing(prose, join_spaced)
        for kind, group in itertools.groupby(found, key=lambda block: block.kind):
            if kind == "paragraph":
                yield from self._passages((line for block in group for line in block.lines), step)
                continue
            for block in group:
                self.section += kind == "heading"
                self.left_out += kind != "list"
                if len(block.items) == len(block.lines) == 1 and self._numbers(block.lines[0].text):
                    yield from self._passages(block.lines, step)
                elif items := [_marked_up_item(lines, text) for lines, text in block.items if text]:
                    yield Passage(items, True, self.section)

    def _spacing(self, lines: list[Line], join_spaced: bool) -> int:
        """How far apart the lines of a block are: 1, or more in a text with a blank line after every line."""
        self.has_sentences = any(splitting.ends_sentence(line.text) for line in lines)
        step = min((below.number - line.number for line, below in itertools.pairwise(lines)), default=1)
        if self.options.layout == "documents":
            return 0
        if step == 1 or step > 3 or self.options.layout:
            return 1
        crowded = sum(bool(self._cuts(line.text)) for line in lines[:_SAMPLE] if not MARKER.match(line.text))
        a_sentence_each = join_spaced and 10 * crowded <= len(lines[:_SAMPLE])
        return step if a_sentence_each or blocks.is_wrapped_with_gaps(lines) else 1

    def _passages(self, lines: Iterable[Line], step: int) -> Iterator[Passage]:
        """The passages of each block in turn. A list goes on after a blank line."""
        found = (passage for block in blocks.runs(lines, self.name, step) for passage in self._block(block))
        for _, group in itertools.groupby((passage for passage in found if passage.units), key=self._kind_of_list):
            passages = list(group)
            units = [unit for passage in passages for unit in passage.units]
            for part in _lists(units) if passages[0].is_list else [units]:
                yield dataclasses.replace(passages[0], units=part)

    def _kind_of_list(self, passage: Passage) -> object:
        """Equal for two runs of one list's items, and for no other passages."""
        if not passage.is_list or self.options.layout:
            return object()
        return passage.section, re.sub(r"\w+", "1", passage.units[0].marker.strip())

    def _block(self, lines: list[Line]) -> Iterator[Passage]:
        body = lines = blocks.unquoted(lines)
        if self.options.layout == "lines":
            yield Passage([unit for line in lines for unit in self._items([line])], False, self.section)
            return
        if self.finds_titles:
            above, body = blocks.without_frame(lines)
            self.section += len(above)
            self.left_out += len(lines) - len(body)
        for is_list, pieces in blocks.parts(body) if body else ():
            is_lone_item = is_list and self.finds_titles and not self._numbers(_joined(pieces[0]))
            if len(pieces) > 1 or is_lone_item:
                yield Passage([unit for piece in pieces for unit in self._items(piece)], True, self.section)
            else:
                yield from self._paragraph(pieces[0])

    def _numbers(self, text: str) -> list[int]:
        """Where the items start, if a numbered list runs on within the lines."""
        found = list(_NUMBER_IN_LINE.finditer(text))
        if len(found) < 2 or sorted(int(number[1]) for number in found) != list(range(1, len(found) + 1)):
            return []
        starts = [number.start() for number in found]
        goes_on = starts[0] > 0 and self._cuts(text[starts[-1] :])  # a few points in the middle of a paragraph
        return [] if goes_on else starts

    def _paragraph(self, lines: list[Line]) -> Iterator[Passage]:
        text = _joined(lines)
        if starts := self._numbers(text):
            opening = text[: starts[0]]
            yield Passage(self._units(lines, splitting.spans(opening, self._cuts(opening))), False, self.section)
            yield Passage(self._items(lines, starts), True, self.section)
            return
        groups = [lines] if self.options.layout else blocks.unwrapped(lines, self.options.language)
        n_titles = self._n_titles(groups)
        self.section += n_titles
        self.left_out += n_titles
        groups = groups[n_titles:]
        units = [unit for group in groups for unit in self._sentences(group)]
        has_own_breaks = len(groups) > 1 and all(len(group) == 1 for group in groups)
        if has_own_breaks and len(units) > len(groups) and not self.whole and not self.markdown:
            # A few lines that the splitter would cut do not outweigh the writer's own line breaks.
            if len(units) <= 1.5 * len(groups):
                units = [unit for group in groups for unit in self._items(group)]
                self._note("each line is read as one sentence. To split them, set `layout` to 'prose'", lines)
            else:
                self._note("these lines are read as one document. If each is one, set `layout` to 'documents'", lines)
        yield Passage(units, False, self.section)

    def _n_titles(self, groups: list[list[Line]]) -> int:
        """How many opening lines are a title or a subtitle. Each is short and open, above lines that are closed."""
        if not self.finds_titles or not self.has_sentences:
            return 0
        texts = [self.markdown.text(_joined(group)) if self.markdown else _joined(group) for group in groups]
        n = sum(1 for _ in itertools.takewhile(blocks.is_title, texts))
        is_above_sentences = all(splitting.ends_sentence(text) or text.endswith(":") for text in texts[n:])
        return n if is_above_sentences and (n == 1 or n == 2 < len(texts)) else 0

    def _cuts(self, text: str) -> list[int]:
        starts = (self.markdown.cuts if self.markdown else splitting.cuts)(text, self.options.language)
        after_markers = {found.end() for found in (MARKER.match(text), *_NUMBER_IN_LINE.finditer(text)) if found}
        return [start for start in starts if start not in after_markers]

    def _sentences(self, lines: list[Line]) -> list[Unit]:
        text = _joined(lines)
        return self._units(lines, splitting.spans(text, self._cuts(text)))

    def _items(self, lines: list[Line], starts: Sequence[int] = (0,)) -> list[Unit]:
        """The items that start at these places. A bullet or number stays behind, and the text keeps only a number."""
        text, items = _joined(lines), []
        for start, end in splitting.spans(text, starts):
            for unit in self._units(lines, [(start, end)]) if start >= starts[0] else ():
                found, shown = MARKER.match(text, start, end), MARKER.match(unit.text)
                if found and shown:
                    marker, rest = found[0], unit.text[shown.end() :]
                    kept = unit.text if re.search(r"\w", marker) else rest
                    unit = Unit(kept, splitting.plain(rest), unit.start + len(marker), unit.end, unit.line, marker)
                items.append(unit)
        return items

    def _units(self, lines: list[Line], spans: list[tuple[int, int]]) -> list[Unit]:
        """The units at these spans of the joined lines."""
        text = _joined(lines)
        starts = list(itertools.accumulate((len(line.text) + 1 for line in lines), initial=0))
        units = []
        for start, end in spans:
            first, last = bisect.bisect(starts, start) - 1, bisect.bisect(starts, end - 1) - 1
            in_source = lines[first].start + start - starts[first], lines[last].start + end - starts[last]
            if shown := (self.markdown.text if self.markdown else splitting.one_line)(text[start:end]):
                units.append(Unit(shown, splitting.plain(shown), *in_source, lines[first].number))
        return units

    def _note(self, notice: str, lines: list[Line]) -> None:
        if notice not in self.notices:
            self.notices.add(notice)
            log.warning(f"{self.name}, line {lines[0].number}: {notice}.")


def sentences_of(text: str, options: Options, where: str) -> list[str]:
    """The sentences of one document's text, such as a table's cell."""
    blocks.check_size(len(text), where)
    if options.layout == "documents":
        options = dataclasses.replace(options, layout="prose")
    passages = Reader(where, options, whole=True).read(decoding.split_lines(text), join_spaced=False)
    return [unit.text for passage in passages for unit in passage.units]


def split_sentences(text: str, language: str = "en") -> list[str]:
    """The sentences of ordinary prose. A blank line ends a sentence; a single line break does not."""
    return sentences_of(text, Options(layout="prose", language=language), "the text")
