"""Tables as text: CSV, TSV and their kin."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator

from reorderlib.data.readers import blocks, fields
from reorderlib.data.readers.fields import Entry, key
from reorderlib.data.readers.layouts import Options
from reorderlib.data.readers.splitting import ends_sentence
from reorderlib.documents import Document

_HEADER_ROWS = 30  # how far down the header may be
_QUOTING_ROWS = 5000  # from which it is told whether cells are quoted
_BADLY_QUOTED = re.compile(r' *"(?!([^"]|"")*" *$)')


def _is_unquoted(lines: list[str]) -> bool:
    """Whether the tabs alone make a full table, in which some cell opens a quotation that CSV would not write."""
    rows = [line.rstrip("\n").split("\t") for line in lines if line.strip("` \t\n")]
    return len(set(map(len, rows))) == 1 < len(rows[0]) and any(map(_BADLY_QUOTED.match, itertools.chain(*rows)))


def _rows(lines: Iterator[str], delimiter: str, name: str, options: Options) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, each with the number of its first line."""
    csv.field_size_limit(max(csv.field_size_limit(), blocks.MAX_CHARACTERS))
    unsure = delimiter == "\t" and not options.quoting
    head = list(itertools.islice(lines, _QUOTING_ROWS))
    quote = None if options.quoting == "none" or (unsure and _is_unquoted(head)) else '"'
    lines = itertools.chain(head, lines)
    reader = csv.reader(lines, delimiter=delimiter, quotechar=quote, strict=True, skipinitialspace=True)
    line, widths = 1, set[int]()
    try:
        for row in reader:
            if any(cell.strip() for cell in row) and row != ["```"]:  # a table may be pasted with its code fence
                if unsure and "\t" in "".join(row) and widths != {len(row)}:
                    raise csv.Error("quotation marks enclose a tab (if they should, set `quoting` to 'csv')")
                widths.add(len(row))
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"{name}, line {line}: {error}. A cell with a quotation mark must be in quotes, with the mark doubled; "
            "or set `quoting` to 'none'"
        ) from error


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True))]


def _header(lines: list[str], name: str, delimiters: str, options: Options) -> tuple[str, int]:
    """The delimiter and the header's line: the first row that names the text, split the widest way."""
    for k, line in enumerate(lines):
        if named := [d for d in delimiters if fields.text_names(_cells(line, d), options)]:
            delimiter = max(named, key=lambda d: len(_cells(line, d)))
            above, here = (list(filter(None, _cells(row, delimiter))) for row in (lines[k - 1] if k else "", line))
            # Under a row as full as itself, a cell that says "story" is data. A title has fewer cells.
            is_data = len(above) > 1 and (len(above) >= len(here) or any(map(ends_sentence, here)))
            if options.column or not is_data:
                return delimiter, k + 1
            break
    # No column has a known name, so the header is the first row of several cells, if they read like names.
    rows = [(k, max(delimiters, key=lambda d: len(_cells(line, d)))) for k, line in enumerate(lines) if line.strip()]
    wide = [(k, d) for k, d in rows if sum(map(bool, _cells(lines[k], d))) > 1]
    k, delimiter = (wide or rows or [(0, ",")])[0]
    if not rows or any(ends_sentence(c) or c.isdigit() or len(c.split()) > 5 for c in _cells(lines[k], delimiter)):
        raise ValueError(
            f"{name}, line {k + 1}: found no header. Add one, or set `column` to '*' if every cell is a sentence"
        )
    return delimiter, k + 1


def _under(
    header: list[str], rows: Iterable[tuple[int, list[str]]], delimiter: str, name: str
) -> Iterator[tuple[int, list[str]]]:
    """The rows with a cell for each column, in the header's order."""
    places = list(range(len(header)))
    for line, row in rows:
        if any(cell.strip() for cell in row[len(header) :]):
            raise ValueError(
                f"{name}, line {line}: {len(row)} cells under a header of {len(header)}. "
                f"Put text that contains {delimiter!r} in quotes, or set `delimiter`"
            )
        if sorted(cells := [cell.strip() for cell in row]) != sorted(header):
            yield line, [row[place] if place < len(row) else "" for place in places]
        elif len(set(header)) == len(header):  # files that were joined repeat the header, perhaps in another order
            places = [cells.index(column) for column in header]


def read(lines: Iterator[str], name: str, options: Options) -> Iterator[Entry]:
    """Each row's document, as the lines are read."""
    head = list(itertools.islice(lines, _HEADER_ROWS))
    is_tsv = name.lower().removesuffix(".gz").endswith((".tsv", ".tab"))
    if options.column == "*":
        first = "".join(head).lstrip().partition("\n")[0]
        delimiter = "\t" if is_tsv else next((d for d in "\t;" if len(_cells(first, d)) > 1), ",")
        delimiter = options.delimiter or delimiter
        for line, row in _rows(itertools.chain(head, lines), delimiter, name, options):
            document = Document("", fields.sentences(row, options, f"{name}, line {line}"))
            yield Entry(document, line, (), [row], delimiter)
        return
    delimiter, start = _header(head, name, options.delimiter or ("\t,;|" if is_tsv else ",\t;|"), options)
    rows = _rows(itertools.chain(["\n"] * (start - 1), head[start - 1 :], lines), delimiter, name, options)
    header, where = [cell.strip() for cell in next(rows, (0, []))[1]], f"{name}, line {start}"
    if len(names := fields.text_names(header, options)) > len(set(map(key, names))):
        raise ValueError(f"{where}: two columns have the same name among {names}; rename one")
    rows = _under(header, rows, delimiter, name)
    sample = list(itertools.islice(rows, fields.SAMPLE))
    named = [dict(zip(header, map(str.strip, row), strict=True)) for _, row in sample]
    names = fields.choose(named or [dict.fromkeys(header)], options, where)
    for line, row in itertools.chain(sample, rows):
        document = fields.document(dict(zip(header, row, strict=True)), names, options, f"{name}, line {line}")
        yield Entry(document, line, header, [row], delimiter, fields.has_sentence_rows(names))
