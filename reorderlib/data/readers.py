"""Users' own files: plain text, Markdown, tables, JSON and JSON lines, or a folder of them."""

import dataclasses
import json
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from reorderlib.data import decoding, delimited, fields, layouts, markdown
from reorderlib.data.layouts import Options, key
from reorderlib.data.text import ends_sentence
from reorderlib.documents import Document

log = logging.getLogger(__name__)
_SUFFIXES = {".txt": "text", ".text": "text", ".md": "markdown", ".markdown": "markdown"}
_SUFFIXES |= {".csv": "csv", ".tsv": "csv", ".tab": "csv", ".json": "json", ".jsonl": "json", ".ndjson": "json"}
_MARKUP = re.compile(r"\s*(\{\\rtf|<(!doctype|\?xml|html|head|body|div|p|h1)[ >])", re.IGNORECASE)
_EOS = re.compile(r"""[.!?"']\s<eos>[^\S\n]+\S""")  # between two sentences of a line
#: A document as it was found: its line, its own id if it has one, and its sentences.
Found = tuple[int, str | None, list[str]]


def _plain(text: str, name: str, options: Options) -> Iterator[Found]:
    blocks = layouts.blocks(text)
    if options.layout == "documents":
        blocks = [(first + k, [line]) for first, lines in blocks for k, line in enumerate(lines)]
    for line, lines in blocks:
        layouts.check_size(sum(map(len, lines)), f"{name}, line {line}")
    options = dataclasses.replace(options, layout=options.layout or layouts.detect(blocks, name, options.language))
    for line, lines in blocks:
        yield line, None, layouts.sentences_of("\n".join(lines), options, f"{name}, line {line}")


def _markdown(text: str, name: str, options: Options) -> Iterator[Found]:
    return _plain(markdown.paragraphs(text, name), name, options)


def _eos(text: str, name: str, options: Options) -> Iterator[Found]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield number, None, fields.sentences(line.split("<eos>"), options, f"{name}, line {number}")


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


def _is_prose(value: Any, options: Options, where: str) -> list[bool]:
    """For a list of strings, whether each holds several sentences."""
    strings = isinstance(value, list) and all(isinstance(item, str) for item in value)
    return [len(fields.sentences(item, options, where)) > 1 for item in value] if strings else []


def _unwrapped(whole: dict[str, Any], options: Options, where: str) -> Any:
    """The documents in a file's only object: those under `documents` or `data`, or else the object itself."""
    by_key = {key(name): value for name, value in whole.items()}
    texts = [key(name) for name in fields.text_names(whole, options)]
    inner = by_key.get("documents", by_key.get("data"))
    several = [all(_is_prose(by_key[k], options, where) or [False]) for k in texts if k != "sentences"]
    columns = isinstance(by_key.get("id"), list) or any(several)
    if (columns and options.layout != "lines") or ("columns" in by_key and "data" in by_key):
        raise ValueError(
            f"{where}: this looks like a table stored by columns. {fields.AS_RECORDS}; "
            "or, if its strings are the sentences of one document, set `layout` to 'lines'"
        )
    first = inner[0] if isinstance(inner, list) and inner else None
    if texts and isinstance(first, dict) and fields.text_names(first, options):
        log.warning(f"{where}: the documents in the list are read, and the {texts[0]!r} beside it is not.")
        return inner
    return whole if texts or inner is None else inner


def _json(text: str, name: str, options: Options) -> Iterator[Found]:
    values = [(line, f"{name}, line {line}", value) for line, value in json_values(text, name)]
    if len(values) == 1:
        line, where, whole = values[0]
        whole = _unwrapped(whole, options, where) if isinstance(whole, dict) else whole
        several = _is_prose(whole, dataclasses.replace(options, layout=None), where)
        if any(several) and not all(several) and not options.layout:
            raise ValueError(
                f"{where}: a list of strings can be one document's sentences (set `layout` to 'lines') "
                "or several documents (set it to 'prose')"
            )
        is_one = several and (options.layout == "lines" if options.layout else not any(several))
        if isinstance(whole, list) and not is_one:
            values = [(line, f"{name}, item {k}", item) for k, item in enumerate(whole, 1)]
        else:
            values = [(line, where, whole)]
    for line, where, value in values:
        if isinstance(value, dict):
            fields.check_numbering([] if options.column else value, where)
            yield line, *fields.document(value, options, where)
        else:
            yield line, None, fields.sentences(value, options, where)


def _format(name: str) -> str | None:
    return _SUFFIXES.get(Path(name.lower().removesuffix(".gz")).suffix)


def _has_header(text: str, options: Options) -> bool:
    """Whether the first line names a table's columns, and is no title or sentence that has such a word."""
    first, _, rest = text.lstrip().partition("\n")
    cells, marks = [cell.strip() for cell in re.split(r"[,;\t|]", first)], re.findall(r"[,;\t|]", first)
    like_prose = ends_sentence(first) or (re.search("[,;|] ", first) and any(" " in cell for cell in cells))
    return any(mark in rest for mark in marks) and not like_prose and bool(fields.text_names(cells, options))


def _sniff(text: str, name: str, options: Options) -> str:
    """The format that a file's name gives, unless its first line shows another. Standard input has only that line."""
    named, first = _format(name), text.lstrip().partition("\n")[0]
    if named in ("json", "markdown"):
        return named
    if _MARKUP.match(text):
        raise ValueError(f"{name} is HTML, XML or RTF; save it as plain text, or set `format` to read the markup too")
    if named != "csv" and re.match(r'[\[{]\s*($|["\[{\]])', first) and (not named or text.rstrip()[-1] in "]}"):
        return "json"
    one_column = named != "text" and first.strip().lower() in ("text", "sentences", "sentence1")
    if _has_header(text, options) or one_column:
        return "csv"
    if _EOS.search(first if named == "csv" else text[:2000]) and "\t" not in first and not options.layout:
        return "eos"
    return named or ("csv" if options.column else "text")


def read_stream(stream: BinaryIO, name: str, options: Options = Options()) -> list[Document]:
    """The documents in an open file. Those with no id of their own are numbered from 1."""
    if not (text := decoding.read_text(stream, name, options.encoding)).strip():
        return []
    readers = {"text": _plain, "markdown": _markdown, "eos": _eos, "csv": delimited.read, "json": _json}
    found = list(readers[options.format or _sniff(text, name, options)](text, name, options))
    documents, taken = dict[str, Document](), {own_id for _, own_id, _ in found}
    for k, (line, own_id, sentences) in enumerate(found, 1):
        if (label := own_id or (f"row {k}" if str(k) in taken else str(k))) in documents:
            raise ValueError(
                f"{name}, line {line}: the id {label!r} occurs twice. Set `id_column` to another, or to ''"
            )
        documents[label] = Document(label, sentences)
    if empty := [line for line, _, sentences in found if not sentences]:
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
