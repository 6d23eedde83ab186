"""Users' own files: plain text, CSV and TSV, JSON and JSON lines, or a folder of them."""

import csv
import dataclasses
import io
import itertools
import json
import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from reorderlib import permutations
from reorderlib.data import decoding, layouts
from reorderlib.data.layouts import Options, key
from reorderlib.documents import Document

log = logging.getLogger(__name__)
_SUFFIXES = {".txt": "text", ".text": "text", ".md": "text", ".csv": "csv", ".tsv": "csv", ".tab": "csv"}
_SUFFIXES |= {".json": "json", ".jsonl": "json", ".ndjson": "json"}
_TEXT_KEYS = {"text", "sentences", "document", "story", "abstract", "body", "content", "plot"}
_ID_KEYS = ("id", "storyid", "docid", "documentid")
_HEADER_ROWS = 30  # how far down the header may be
#: A document as it was found: its line, its own id if it has one, and its sentences.
Found = tuple[int, str | None, list[str]]


def _text_fields(names: Iterable[str], options: Options) -> list[str]:
    """The names that hold the text: `sentence1..N` in order, or else the candidates for one text field."""
    if options.column:
        return [name for name in names if key(name) == key(options.column)]
    numbered = [(int(found[1]), name) for name in names if (found := re.fullmatch(r"sentence(\d+)", key(name)))]
    return [name for _, name in sorted(numbered)] or [name for name in names if key(name) in _TEXT_KEYS]


def _sentences(value: Any, options: Options, where: str) -> list[str]:
    if isinstance(value, str):
        return layouts.sentences_of(value, options, where)
    if not (isinstance(value, list) and all(isinstance(item, str) for item in value)):
        raise ValueError(f"{where}: expected a text or a list of sentences, but found {json.dumps(value)[:60]}")
    layouts.check_size(sum(map(len, value)), where)
    return [sentence for sentence in map(decoding.tidy, value) if sentence]


def _from_fields(fields: dict[str, Any], options: Options, where: str) -> tuple[str | None, list[str]]:
    """The id and the sentences in a table's row or a JSON object."""
    by_key = {key(name): value for name, value in fields.items()}
    if options.id_column and key(options.id_column) not in by_key:
        raise ValueError(f"{where}: there is no id_column {options.id_column!r} among {list(fields)}")
    id_keys = _ID_KEYS if options.id_column is None else [key(options.id_column)] if options.id_column else []
    own_id = next((str(by_key[k]).strip() for k in id_keys if by_key.get(k) is not None), None)
    if "shufsents" in by_key and "origsents" in by_key and not options.column:  # Re-BART's format
        try:
            gold = permutations.apply([int(slot) for slot in by_key["origsents"]], by_key["shufsents"])
        except (TypeError, ValueError) as error:
            raise ValueError(f"{where}: orig_sents must give each slot of shuf_sents once ({error})") from error
        return own_id, _sentences(gold, options, where)
    names = _text_fields(fields, options)
    if names and not options.column and key(names[0]) not in _TEXT_KEYS:
        return own_id, _sentences([fields[name] or "" for name in names], options, where)
    if len(names) != 1:
        raise ValueError(f"{where}: which of {names or list(fields)} holds the text? Set `column`")
    return own_id, _sentences(fields[names[0]], options, where)


def _plain(text: str, name: str, options: Options) -> Iterator[Found]:
    blocks = layouts.blocks(text)
    for line, lines in blocks:
        layouts.check_size(sum(map(len, lines)), f"{name}, line {line}")
    options = dataclasses.replace(options, layout=options.layout or layouts.detect(blocks, name, options.language))
    for line, lines in blocks:
        yield line, None, layouts.sentences_of("\n".join(lines), options, f"{name}, line {line}")


def _rows(text: str, delimiter: str, name: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, each with the number of its first line."""
    csv.field_size_limit(max(csv.field_size_limit(), layouts.MAX_CHARACTERS))
    reader, line = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True, skipinitialspace=True), 1
    try:
        for row in reader:
            if any(cell.strip() for cell in row):
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"{name}, line {line}: {error}. A cell with a quotation mark must be in quotes, with the mark doubled"
        ) from error


def _header(text: str, name: str, options: Options) -> tuple[str, int, list[str]]:
    """The delimiter, and the header's line and cells: the first row that names the text, split the widest way."""
    lines = list(itertools.islice(io.StringIO(text), _HEADER_ROWS))
    for number, line in enumerate(lines, 1):
        splits = [
            (d, next(csv.reader([line], delimiter=d, skipinitialspace=True))) for d in options.delimiter or ",\t;|"
        ]
        if named := [(d, cells) for d, cells in splits if _text_fields(cells, options)]:
            delimiter, cells = max(named, key=lambda split: len(split[1]))
            if len(cells) == 1 and not options.delimiter and name.lower().removesuffix(".gz").endswith(".tsv"):
                delimiter = "\t"
            return delimiter, number, [cell.strip() for cell in cells]
    wanted = repr(options.column) if options.column else "'text' or 'sentence1'"
    raise ValueError(
        f"{name}, line 1: found no header with a column {wanted}. Set `column` to the text's column, "
        "or to '*' if there is no header and every cell is a sentence"
    )


def _table(text: str, name: str, options: Options) -> Iterator[Found]:
    if options.column == "*":
        delimiter = options.delimiter or next((d for d in "\t;" if d in text.partition("\n")[0]), ",")
        for line, row in _rows(text, delimiter, name):
            yield line, None, _sentences(row, options, f"{name}, line {line}")
        return
    delimiter, start, header = _header(text, name, options)
    if len(names := _text_fields(header, options)) > len(set(map(key, names))):
        raise ValueError(f"{name}, line {start}: two columns have the same name among {names}; rename one")
    for line, row in _rows("\n" * start + "".join(text.split("\n", start)[start:]), delimiter, name):
        if any(cell.strip() for cell in row[len(header) :]):
            raise ValueError(
                f"{name}, line {line}: {len(row)} cells under a header of {len(header)}. "
                f"Put text that contains {delimiter!r} in quotes, or set `delimiter`"
            )
        if [cell.strip() for cell in row] != header:  # files that were joined repeat it
            fields = dict(itertools.zip_longest(header, row[: len(header)], fillvalue=""))
            yield line, *_from_fields(fields, options, f"{name}, line {line}")


def json_values(text: str, name: str) -> Iterator[tuple[int, Any]]:
    """Each JSON value in a text, with its line: one for a JSON file, many for JSON lines."""
    decoder, visible, position, line = json.JSONDecoder(), re.compile(r"\S"), 0, 1
    while found := visible.search(text, position):
        line += text.count("\n", position, found.start())
        try:
            value, position = decoder.raw_decode(text, found.start())
        except json.JSONDecodeError as error:
            raise ValueError(f"{name}, line {error.lineno}: not valid JSON ({error.msg})") from error
        except RecursionError as error:
            raise ValueError(f"{name}, line {line}: the JSON is nested too deeply") from error
        yield line, value
        line += text.count("\n", found.start(), position)


def _json(text: str, name: str, options: Options) -> Iterator[Found]:
    values = [(line, f"{name}, line {line}", value) for line, value in json_values(text, name)]
    if len(values) == 1:
        line, where, whole = values[0]
        if isinstance(whole, dict) and not _text_fields(whole, options):
            whole = next((value for k, value in whole.items() if key(k) in ("documents", "data")), whole)
        strings = isinstance(whole, list) and whole and all(isinstance(item, str) for item in whole)
        if strings and not options.layout:
            several = [len(_sentences(item, options, where)) > 1 for item in whole]
            if any(several) and not all(several):
                raise ValueError(
                    f"{where}: a list of strings can be one document's sentences (set `layout` to 'lines') "
                    "or several documents (set it to 'prose')"
                )
            options = dataclasses.replace(options, layout="prose" if all(several) else "lines")
        if isinstance(whole, list) and not (strings and options.layout == "lines"):
            values = [(line, f"{name}, item {k}", item) for k, item in enumerate(whole, 1)]
    for line, where, value in values:
        if isinstance(value, dict):
            yield line, *_from_fields(value, options, where)
        else:
            yield line, None, _sentences(value, options, where)


def _format(name: str) -> str | None:
    return _SUFFIXES.get(Path(name.lower().removesuffix(".gz")).suffix)


def _sniff(text: str, options: Options) -> str:
    """The format of a text that has no telling file name, such as standard input."""
    first = text.lstrip().partition("\n")[0]
    if re.match(r'[\[{]\s*($|["\[{\]])', first):
        return "json"
    return "csv" if options.column or _text_fields(re.split(r"[,;\t|]", first), options) else "text"


def read_stream(stream: BinaryIO, name: str, options: Options = Options()) -> list[Document]:
    """The documents in an open file. Those with no id of their own are numbered from 1."""
    text = decoding.read_text(stream, name, options.encoding)
    reader = {"text": _plain, "csv": _table, "json": _json}[options.format or _format(name) or _sniff(text, options)]
    documents, empty = dict[str, Document](), []
    for line, own_id, sentences in reader(text, name, options) if text.strip() else ():
        if (label := own_id or str(len(documents) + 1)) in documents:
            raise ValueError(
                f"{name}, line {line}: the id {label!r} occurs twice. Set `id_column` to another, or to ''"
            )
        documents[label] = Document(label, sentences)
        if not sentences:
            empty.append(line)
    if empty:
        log.warning(f"{name}: {len(empty)} of {len(documents)} documents have no text, the first on line {empty[0]}.")
    return list(documents.values())


def read(path: Path, options: Options = Options()) -> list[Document]:
    """The documents in a file, or in every file of a known kind below a folder."""
    if not path.is_dir():
        if path.stat().st_size > decoding.MAX_BYTES:
            raise decoding.too_large(str(path))
        with path.open("rb") as stream:
            return read_stream(stream, str(path), options)
    inside = (file.relative_to(path) for file in sorted(path.rglob("*")) if file.is_file())
    files = [file for file in inside if not any(part.startswith(".") for part in file.parts)]
    if others := [file for file in files if not (options.format or _format(file.name))]:
        log.warning(
            f"Not read in {path}: {len(others)} files of unknown kind, such as {others[0]}. `format` reads all."
        )
    if len(others) == len(files):
        raise ValueError(f"{path} holds no {', '.join(_SUFFIXES)} file")
    known = sorted(set(files) - set(others))
    return [Document(f"{f.as_posix()}:{d.id}", d.sentences) for f in known for d in read(path / f, options)]
