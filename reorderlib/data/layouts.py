"""How sentences are laid out in a user's text: one a line, or as running prose."""

import re
from dataclasses import dataclass

from reorderlib.data.decoding import tidy
from reorderlib.data.text import ends_sentence, split_sentences

FORMATS = ("text", "csv", "json")
LAYOUTS = ("lines", "prose")
MAX_CHARACTERS = 5_000_000  # per document


@dataclass(frozen=True)
class Options:
    """What to set where a file is ambiguous. None means: tell from the file."""

    format: str | None = None  # "text", "csv" (any delimiter) or "json" (JSON lines too)
    encoding: str | None = None
    layout: str | None = None  # "lines": a sentence a line; "prose": to be split into sentences
    column: str | None = None  # the column or key with the text; "*": no header, and every cell is a sentence
    id_column: str | None = None  # "" numbers the documents instead
    delimiter: str | None = None
    language: str = "en"  # for splitting prose

    def __post_init__(self) -> None:
        for name, choices in (("format", FORMATS), ("layout", LAYOUTS)):
            if getattr(self, name) not in (None, *choices):
                raise ValueError(f"{name} must be one of {choices}, not {getattr(self, name)!r}")
        if self.delimiter is not None and len(self.delimiter) != 1:
            raise ValueError(f"the delimiter is a single character, not {self.delimiter!r}")


def check_size(characters: int, where: str) -> None:
    """Refuse a document over the limit, before any work is spent on it."""
    if characters > MAX_CHARACTERS:
        raise ValueError(f"{where}: a document of {characters:,} characters is over the limit of {MAX_CHARACTERS:,}")


def sentences_of(text: str, options: Options, where: str) -> list[str]:
    """The sentences of one document's text."""
    check_size(len(text), where)
    # Split before tidying: the splitter pairs quotation marks by their shapes.
    pieces = text.split("\n") if options.layout == "lines" else split_sentences(text, options.language)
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


def detect(documents: list[tuple[int, list[str]]], name: str, language: str) -> str:
    """A file's layout. Raises where it could be either."""
    breaks = [(first + k, lines[k], lines[k + 1]) for first, lines in documents for k in range(len(lines) - 1)]
    if not breaks:
        return "prose"
    sample = [line for _, line, _ in breaks[:500]]
    crowded = sum(len(split_sentences(line, language)) > 1 for line in sample) / len(sample)
    open_ended = [(number, line, after) for number, line, after in breaks if not ends_sentence(line)]
    if not open_ended:
        return "prose" if crowded > 0.5 else "lines"
    # Wrapping breaks a line only when the next word would not fit, and mostly in mid-sentence.
    width = sorted(len(line) for _, line, _ in breaks)[len(breaks) // 2]
    short = [entry for entry in open_ended if len(entry[1]) + len(entry[2].split()[0]) < 0.7 * width]
    continued = crowded or any(after[0].islower() and not line.islower() for _, line, after in open_ended)
    if continued and 3 * len(open_ended) >= len(breaks) and 10 * len(short) < len(open_ended):
        return "prose"
    number, line, _ = (short or open_ended)[0]
    raise ValueError(
        f"{name}, line {number}: '...{line[-30:]}' does not end like a sentence, yet the file does not look wrapped. "
        "Set `layout` to 'lines' if each line is a sentence, or to 'prose' if sentences run across lines"
    )


def key(name: object) -> str:
    """A header or key without the case, spacing and punctuation that people vary."""
    return re.sub(r"[\W_]+", "", str(name).casefold())
