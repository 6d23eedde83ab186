"""From a text's lines to its passages, and from a passage to its units: sentences, or the items of a list."""

import bisect
import dataclasses
import itertools
import logging
import re
from collections.abc import Iterable, Iterator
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


def _units(lines: list[Line], spans: list[tuple[int, int]], markdown: Markdown | None = None) -> list[Unit]:
    """The units at these spans of the joined lines."""
    text = _joined(lines)
    starts = list(itertools.accumulate((len(line.text) + 1 for line in lines), initial=0))
    units = []
    for start, end in spans:
        first, last = bisect.bisect(starts, start) - 1, bisect.bisect(starts, end - 1) - 1
        in_source = lines[first].start + start - starts[first], lines[last].start + end - starts[last]
        if shown := (markdown.text if markdown else splitting.one_line)(text[start:end]):
            units.append(Unit(shown, splitting.plain(shown), *in_source, lines[first].number))
    return units


def _joined(lines: list[Line]) -> str:
    return "\n".join(line.text for line in lines)


def _as_item(unit: Unit, source: str) -> Unit:
    """A unit whose bullet or number, if its source opens with one, stays behind. Its text keeps only a number."""
    found, shown = MARKER.match(source), MARKER.match(unit.text)
    if not found or not shown:
        return unit
    rest = unit.text[shown.end() :]
    text = unit.text if re.search(r"\w", found[0]) else rest
    return Unit(text, splitting.plain(rest), unit.start + found.end(), unit.end, unit.line, found[0])


def _same_list(above: Passage, below: Passage) -> bool:
    """Whether only blank lines part two runs of one list's items."""
    if not (above.is_list and below.is_list and above.section == below.section):
        return False
    last, first = above.units[-1].marker.strip(), below.units[0].marker.strip()
    starts_again = first == above.units[0].marker.strip() != last
    return re.sub(r"\w+", "1", last) == re.sub(r"\w+", "1", first) and not starts_again


class Reader:
    """The passages of one text. With `whole`, the text is one document, whose titles are among its sentences."""

    def __init__(self, name: str, options: Options, whole: bool = False) -> None:
        self.name, self.options, self.whole = name, options, whole
        self.markdown: Markdown | None = None
        self.section = 0
        self.left_out = 0
        self.has_sentences = True  # in a text with no full stop, no line is a title
        self.notices: set[str] = set()

    def text(self, source: Iterable[str], join_spaced: bool = True) -> Iterator[Passage]:
        """The passages of plain text, as its lines are read."""
        lines = blocks.numbered(source)
        head = list(itertools.islice(lines, _SAMPLE))
        step = self._spacing([line for line in head if line.text], join_spaced)
        found = blocks.runs(itertools.chain(head, lines), self.name, step)
        yield from self._passages(found)
        self._report()

    def marked_up(self, source: Iterable[str], join_spaced: bool = True) -> Iterator[Passage]:
        """The passages of Markdown."""
        self.markdown = Markdown(list(blocks.numbered(source)))
        found = list(self.markdown.blocks())
        step = self._spacing(
            [line for block in found if block.kind == "paragraph" for line in block.lines], join_spaced
        )
        for kind, group in itertools.groupby(found, key=lambda block: block.kind):
            if kind == "paragraph":
                lines = (line for block in group for line in block.lines)
                yield from self._passages(blocks.runs(lines, self.name, step))
                continue
            for block in group:
                self.section += kind == "heading"
                self.left_out += kind != "list"
                if len(block.items) == len(block.lines) == 1 and self._numbers(block.lines[0].text):
                    yield from self._paragraph(block.lines)
                elif units := [unit for lines, text in block.items if (unit := self._marked_up_item(lines, text))]:
                    yield Passage(units, True, self.section)
        self._report()

    def subtitles(self, source: Iterable[str]) -> Iterator[Passage]:
        """The speech of an SRT or WebVTT file, as one passage."""
        speech = []
        for cue in blocks.runs(blocks.numbered(source), self.name):
            timing = next((k for k, line in enumerate(cue) if blocks.TIMING.match(line.text)), len(cue))
            for line in cue[timing + 1 :]:
                speech.append(line._replace(text=re.sub(r"^- ?|<[^<>]*>|\{\\[^{}]*\}", "", line.text).strip()))
        speech = [line for line in speech if line.text]
        blocks.check_size(len(_joined(speech)), self.name)
        if speech:
            yield Passage(self._sentences(speech))

    @staticmethod
    def _marked_up_item(lines: list[Line], text: str) -> Unit | None:
        if not text:
            return None
        marker = re.match(r"\S*\s*", lines[0].text)
        before = marker[0] if marker else ""
        end = lines[-1].start + len(lines[-1].text)
        return Unit(text, splitting.plain(text), lines[0].start + len(before), end, lines[0].number, before)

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

    def _passages(self, found: Iterable[list[Line]]) -> Iterator[Passage]:
        held = None
        for passage in (passage for block in found for passage in self._block(blocks.unquoted(block))):
            if held and not self.options.layout and _same_list(held, passage):
                held.units.extend(passage.units)
                continue
            if held:
                yield held
            held = passage
        if held:
            yield held

    def _block(self, lines: list[Line]) -> Iterator[Passage]:
        if self.options.layout == "lines":
            units = [unit for line in lines for unit in self._item([line])]
            yield from [Passage(units, False, self.section)] if units else []
            return
        body = lines
        if not self.whole and not self.options.layout:
            above, body = blocks.without_frame(lines)
            self.section += len(above)
            self.left_out += len(lines) - len(body)
        for is_list, pieces in blocks.parts(body) if body else ():
            if is_list and (len(pieces) > 1 or self._is_lone_item(pieces[0])):
                yield from self._list([unit for piece in pieces for unit in self._item(piece)])
            else:
                yield from self._paragraph(pieces[0])

    def _is_lone_item(self, lines: list[Line]) -> bool:
        return not (self.options.layout or self.whole or self._numbers(_joined(lines)))

    def _list(self, units: list[Unit]) -> Iterator[Passage]:
        """The lists that these items form: a new one starts wherever the numbers start again."""
        starts = [k for k in range(1, len(units)) if units[k].marker == units[0].marker != units[k - 1].marker]
        for start, end in itertools.pairwise([0, *starts, len(units)] if units else []):
            yield Passage(units[start:end], True, self.section)

    def _item(self, lines: list[Line]) -> list[Unit]:
        text = _joined(lines)
        return [_as_item(unit, text) for unit in _units(lines, [(0, len(text))], self.markdown)]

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
            units = _units(lines, splitting.spans(opening, self._cuts(opening)), self.markdown)
            yield from [Passage(units, False, self.section)] if units else []
            items = [span for span in splitting.spans(text, starts) if span[0] >= starts[0]]
            found = ((span, unit) for span in items for unit in _units(lines, [span], self.markdown))
            yield from self._list([_as_item(unit, text[start:end]) for (start, end), unit in found])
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
                units = [unit for group in groups for unit in self._item(group)]
                self._note("each line is read as one sentence. To split them, set `layout` to 'prose'", lines)
            else:
                self._note("these lines are read as one document. If each is one, set `layout` to 'documents'", lines)
        if units:
            yield Passage(units, False, self.section)

    def _n_titles(self, groups: list[list[Line]]) -> int:
        """How many opening lines are a title or a subtitle. Each is short and open, above lines that are closed."""
        if self.whole or self.options.layout or not self.has_sentences:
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
        return _units(lines, splitting.spans(text, self._cuts(text)), self.markdown)

    def _note(self, notice: str, lines: list[Line]) -> None:
        if notice not in self.notices:
            self.notices.add(notice)
            log.warning(f"{self.name}, line {lines[0].number}: {notice}.")

    def _report(self) -> None:
        if self.left_out:
            log.warning(
                f"{self.name}: {self.left_out} headings, titles, greetings, tables or blocks of code are not read as "
                "sentences. With `layout` set to 'lines' or 'prose', titles and greetings are."
            )


def sentences_of(text: str, options: Options, where: str) -> list[str]:
    """The sentences of one document's text, such as a table's cell."""
    blocks.check_size(len(text), where)
    if options.layout == "documents":
        options = dataclasses.replace(options, layout="prose")
    passages = Reader(where, options, whole=True).text(decoding.split_lines(text), join_spaced=False)
    return [unit.text for passage in passages for unit in passage.units]


def split_sentences(text: str, language: str = "en") -> list[str]:
    """The sentences of ordinary prose. A blank line ends a sentence; a single line break does not."""
    return sentences_of(text, Options(layout="prose", language=language), "the text")
