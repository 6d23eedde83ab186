"""Tables as text: CSV, TSV and their kin."""

import csv
import io
import itertools
import re
from collections.abc import Iterator

from reorderlib.data import fields, layouts
from reorderlib.data.layouts import Options, key
from reorderlib.data.text import ends_sentence

_HEADER_ROWS = 30  # how far down the header may be
_BADLY_QUOTED = re.compile(r' *"(?!([^"]|"")*" *$)')


def _is_unquoted(text: str) -> bool:
    """Whether the tabs alone make a full table, in which some cell opens a quotation that CSV would not write."""
    rows = [line.split("\t") for line in text.split("\n") if line.strip()]
    return len(set(map(len, rows))) == 1 < len(rows[0]) and any(map(_BADLY_QUOTED.match, itertools.chain(*rows)))


def _rows(text: str, delimiter: str, name: str, options: Options) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, each with the number of its first line."""
    csv.field_size_limit(max(csv.field_size_limit(), layouts.MAX_CHARACTERS))
    unsure = delimiter == "\t" and not options.quoting
    quote = None if options.quoting == "none" or (unsure and _is_unquoted(text)) else '"'
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, quotechar=quote, strict=True, skipinitialspace=True)
    line, widths = 1, set[int]()
    try:
        for row in reader:
            if any(cell.strip() for cell in row):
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


def _header(text: str, name: str, delimiters: str, options: Options) -> tuple[str, int]:
    """The delimiter and the header's line: the first row that names the text, split the widest way."""
    lines = list(itertools.islice(io.StringIO(text), _HEADER_ROWS))
    for k, line in enumerate(lines):
        if named := [d for d in delimiters if fields.text_names(_cells(line, d), options)]:
            delimiter = max(named, key=lambda d: len(_cells(line, d)))
            above, here = (list(filter(None, _cells(row, delimiter))) for row in (lines[k - 1] if k else "", line))
            # Under a row as full as itself, a cell that says "story" is data. A title has fewer cells.
            is_data = len(above) > 1 and (len(above) >= len(here) or any(map(ends_sentence, here)))
            if options.column or not is_data:
                return delimiter, k + 1
            break
    wanted = repr(options.column) if options.column else "'text' or 'sentence1'"
    raise ValueError(
        f"{name}, line 1: found no header with a column {wanted}. Set `column` to the text's column, "
        "or to '*' if there is no header and every cell is a sentence"
    )


def read(text: str, name: str, options: Options) -> Iterator[tuple[int, str | None, list[str]]]:
    """Each row's line, id and sentences."""
    text = text.rstrip("\n").removesuffix("\n```")  # it was pasted with its code fence
    is_tsv = name.lower().removesuffix(".gz").endswith((".tsv", ".tab"))
    if options.column == "*":
        first = text.lstrip().partition("\n")[0]
        found = "\t" if is_tsv else next((d for d in "\t;" if len(_cells(first, d)) > 1), ",")
        for line, row in _rows(text, options.delimiter or found, name, options):
            yield line, None, fields.sentences(row, options, f"{name}, line {line}")
        return
    delimiter, start = _header(text, name, options.delimiter or ("\t,;|" if is_tsv else ",\t;|"), options)
    rows = _rows("\n" * (start - 1) + text.split("\n", start - 1)[-1], delimiter, name, options)
    header = [cell.strip() for cell in next(rows, (0, []))[1]]
    if len(names := fields.text_names(header, options)) > len(set(map(key, names))):
        raise ValueError(f"{name}, line {start}: two columns have the same name among {names}; rename one")
    fields.check_numbering([] if options.column else header, f"{name}, line {start}")
    for line, row in rows:
        if any(cell.strip() for cell in row[len(header) :]):
            raise ValueError(
                f"{name}, line {line}: {len(row)} cells under a header of {len(header)}. "
                f"Put text that contains {delimiter!r} in quotes, or set `delimiter`"
            )
        if sorted(cells := [cell.strip() for cell in row]) == sorted(header):  # files that were joined repeat it
            header = cells
            continue
        named = dict(itertools.zip_longest(header, row[: len(header)], fillvalue=""))
        yield line, *fields.document(named, options, f"{name}, line {line}")
