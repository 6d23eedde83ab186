"""How sentences are laid out in a user's text: one a line, as running prose, or a document a line."""

import logging
import re
from dataclasses import dataclass

from reorderlib.data.decoding import tidy
from reorderlib.data.text import ends_sentence, split_sentences

log = logging.getLogger(__name__)
FORMATS = ("text", "markdown", "eos", "csv", "json")
LAYOUTS = ("lines", "prose", "documents")
MAX_CHARACTERS = 5_000_000  # per document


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
                raise ValueError(f"{name} must be one of {choices}, not {getattr(self, name)!r}")
        if self.delimiter is not None and len(self.delimiter) != 1:
            raise ValueError(f"the delimiter is a single character, not {self.delimiter!r}")
        # The splitter would take any other name for English.
        if not re.fullmatch(r"[a-z]{2,3}([-_]\w+)*|english", str(self.language).lower()):
            raise ValueError(f"language is a code such as 'de' or 'fr', not {self.language!r}")


def check_size(characters: int, where: str) -> None:
    """Refuse a document over the limit, before any work is spent on it."""
    if characters > MAX_CHARACTERS:
        raise ValueError(f"{where}: a document of {characters:,} characters is over the limit of {MAX_CHARACTERS:,}")


def _split(text: str, language: str) -> list[str]:
    """The splitter's sentences, with the number that opens a line kept on its sentence."""
    numbers, sentences = set(re.findall(r"^ *(\d+\.)[ \t]", text, re.MULTILINE)), list[str]()
    for piece in split_sentences(text, re.split("[-_]", language.lower())[0]):
        sentences.append(f"{sentences.pop()} {piece}" if sentences and sentences[-1] in numbers else piece)
    return sentences


def sentences_of(text: str, options: Options, where: str) -> list[str]:
    """The sentences of one document's text."""
    check_size(len(text), where)
    # Split before tidying: the splitter pairs quotation marks by their shapes.
    pieces = text.split("\n") if options.layout == "lines" else _split(text, options.language)
    return [sentence for sentence in map(tidy, pieces) if sentence]


def blocks(text: str) -> list[tuple[int, list[str]]]:
    """The runs of lines between blank ones, each with the number of its first line."""
    found: list[tuple[int, list[str]]] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line and found and found[-1][0] + len(found[-1][1]) == number:
            found[-1][1].append(line)
        elif line:
            found.append((number, [line]))
    return found


def _crowded(lines: list[str], language: str) -> float:
    """The share of the first lines that hold several sentences."""
    return sum(len(_split(line, language)) > 1 for line in lines[:500]) / max(len(lines[:500]), 1)


def detect(documents: list[tuple[int, list[str]]], name: str, language: str) -> str:
    """A file's layout. Raises where it could be either."""
    breaks = [(first + k, lines[k], lines[k + 1]) for first, lines in documents for k in range(len(lines) - 1)]
    if not breaks:
        return "prose"
    crowded = _crowded([line for _, line, _ in breaks], language)
    open_ended = [(number, line, after) for number, line, after in breaks if not ends_sentence(line)]
    if len(documents) == 1 and crowded > 0.5 and not any(after[0].islower() for _, _, after in open_ended):
        log.warning(
            f"{name} has no blank line, so it is one document. If each line is one, set `layout` to 'documents'."
        )
    if not open_ended and crowded > 0.5:
        return "prose"
    if not open_ended:
        if _crowded([lines[0] for _, lines in documents if len(lines) == 1], language) > 0.5:
            raise ValueError(
                f"{name}, line {breaks[0][0]}: here each sentence has a line, but other documents are paragraphs. "
                "Set `layout` to 'prose' to split them, or to 'lines' if each line is a sentence"
            )
        if _crowded([line for _, lines in documents for line in lines], language):
            log.warning(f"{name}: each line is read as one sentence, though some may hold more. See `layout`.")
        return "lines"
    # Wrapping breaks a line only when the next word would not fit, and mostly in mid-sentence.
    width = sorted(len(line) for _, line, _ in breaks)[len(breaks) // 2]
    short = [entry for entry in open_ended if len(entry[1]) + len(entry[2].split()[0]) < 0.7 * width]
    continued = crowded or any(after[0].islower() and not line.islower() for _, line, after in open_ended)
    if continued and 3 * len(open_ended) >= len(breaks) and 10 * len(short) < len(open_ended):
        return "prose"
    number, line, _ = (short or open_ended)[0]
    raise ValueError(
        f"{name}, line {number}: '...{line[-30:]}' does not end like a sentence, yet the file does not look wrapped. "
        "Set `layout` to 'lines' if each line is a sentence, to 'documents' if each is a document, "
        "or to 'prose' if sentences run across lines"
    )


def key(name: object) -> str:
    """A header or key without the case, spacing and punctuation that people vary."""
    return re.sub(r"[\W_]+", "", str(name).casefold())
