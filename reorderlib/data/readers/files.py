"""Users' own files: plain text, Markdown, subtitles, tables, JSON and JSON lines, or a folder of them."""

import dataclasses
import itertools
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from reorderlib.data.readers import blocks, decoding, delimited, fields, json_files, layouts
from reorderlib.data.readers.fields import Entry
from reorderlib.data.readers.layouts import Options
from reorderlib.data.readers.splitting import ends_sentence
from reorderlib.documents import Document

log = logging.getLogger(__name__)
_SUFFIXES = {".txt": "text", ".text": "text", ".md": "markdown", ".markdown": "markdown"}
_SUFFIXES |= {".csv": "csv", ".tsv": "csv", ".tab": "csv", ".json": "json", ".jsonl": "json", ".ndjson": "json"}
_SUFFIXES |= {".srt": "subtitles", ".vtt": "subtitles"}
_MARKUP = re.compile(r"\s*(%PDF-|\{\\rtf|<(!doctype|\?xml|html|head|body|div|p|h1)[ >])", re.IGNORECASE)
_TIMING = re.compile(r"^[\d:]+[.,]\d+ *--> *[\d:]+[.,]\d+", re.MULTILINE)  # of a subtitle
_EOS = re.compile(r"""[.!?"']\s<eos>[^\S\n]+\S""")  # between two sentences of a line
AHEAD = 1000  # lines or documents that are read before the first is given


def _format(name: str) -> str | None:
    return _SUFFIXES.get(Path(name.lower().removesuffix(".gz")).suffix)


def _has_header(text: str, options: Options) -> bool:
    """Whether the first line names a table's columns, and is no title or sentence that has such a word."""
    first, _, rest = text.lstrip().partition("\n")
    cells, marks = [cell.strip() for cell in re.split(r"[,;\t|]", first)], re.findall(r"[,;\t|]", first)
    like_prose = ends_sentence(first) or (re.search("[,;|] ", first) and any(" " in cell for cell in cells))
    return any(mark in rest for mark in marks) and not like_prose and bool(fields.text_names(cells, options))


def sniff(text: str, name: str, options: Options) -> str:
    """The format that a file's name gives, unless its opening `text` shows another. Standard input has no name."""
    if options.format:
        return options.format
    named, first = _format(name), text.lstrip().partition("\n")[0]
    if named in ("json", "markdown", "subtitles"):
        return named
    if _MARKUP.match(text):
        raise ValueError(
            f"{name} is HTML, XML, RTF or PDF; save it as plain text, or set `format` to read the markup too"
        )
    if named != "csv" and re.match(r'[\[{]\s*($|["\[{\]])', first) and (not named or first.rstrip()[-1] in "[]{},"):
        return "json"
    if named != "csv" and _TIMING.search(text[:2000]):
        return "subtitles"
    one_column = named != "text" and first.strip().lower() in ("text", "sentences", "sentence1")
    if _has_header(text, options) or one_column:
        return "csv"
    if _EOS.search(first if named == "csv" else text[:2000]) and "\t" not in first and not options.layout:
        return "eos"
    return named or ("csv" if options.column else "text")


def _speech(lines: Iterator[str], name: str) -> Iterator[str]:
    """The lines under each subtitle's timing, without their styling and their speakers' dashes."""
    for cue in blocks.runs(blocks.numbered(lines), name):
        timing = next((k for k, line in enumerate(cue) if _TIMING.match(line.text)), len(cue))
        yield from (re.sub(r"^- ?|<[^<>]*>|\{\\[^{}]*\}", "", line.text).strip() for line in cue[timing + 1 :])


def _found(lines: Iterator[str], name: str, options: Options) -> Iterator[Entry]:
    """The documents of any format. Only those of tables and JSON can have an id."""
    head = list(itertools.islice(lines, AHEAD))
    lines = itertools.chain(head, lines)
    if len(head) < AHEAD and not "".join(head).strip():
        return
    kind = sniff("".join(head), name, options)
    if kind in ("csv", "json"):
        yield from fields.gathered((delimited.read if kind == "csv" else json_files.read)(lines, name, options))
    elif kind == "eos":
        for k, line in enumerate(lines, 1):
            if line.strip():
                yield Entry(Document("", fields.sentences(line.split("<eos>"), options, f"{name}, line {k}")), k)
    elif kind == "subtitles":
        if speech := "\n".join(filter(None, _speech(lines, name))):
            prose = dataclasses.replace(options, layout="prose")
            yield Entry(Document("", layouts.sentences_of(speech, prose, name)), 1)
    else:
        for passage in layouts.Reader(name, options).read(lines, kind):
            yield Entry(Document("", [unit.text for unit in passage.units]), passage.units[0].line)


def _with_id(entry: Entry, label: str) -> Entry:
    return dataclasses.replace(entry, document=Document(label, entry.document.sentences))


def stream_entries(stream: BinaryIO, name: str, options: Options = Options()) -> Iterator[Entry]:
    """The documents in an open file, as it is read. Those with no id of their own are numbered from 1."""
    found = _found(decoding.unix(decoding.Lines(stream, name, options.encoding)), name, options)
    head = list(itertools.islice(found, AHEAD))
    taken = {entry.document.id for entry in head if entry.document.id}
    labels, empty_lines = set[str](), []
    for k, entry in enumerate(itertools.chain(head, found), 1):
        may_be_taken = str(k) in taken or (taken and k > AHEAD)
        label = entry.document.id or (f"row {k}" if may_be_taken else str(k))
        if label in labels:
            raise ValueError(
                f"{name}, line {entry.line}: the id {label!r} occurs twice. Set `id_column` to another, or to ''"
            )
        labels.add(label)
        if not entry.document.sentences:
            empty_lines.append(entry.line)
        yield _with_id(entry, label)
    if empty_lines:
        count = f"{len(empty_lines)} of {len(labels)}"
        log.warning(f"{name}: {count} documents have no text, the first on line {empty_lines[0]}.")


def entries(path: Path, options: Options = Options()) -> Iterator[Entry]:
    """The documents in a file, or in every file of a known kind below a folder, as they are read."""
    if not path.is_dir():
        if path.stat().st_size > decoding.MAX_BYTES:
            raise decoding.too_large(str(path))
        with path.open("rb") as stream:
            yield from stream_entries(stream, str(path), options)
        return
    inside = (file.relative_to(path) for file in sorted(path.rglob("*")) if file.is_file())
    files = [file for file in inside if not any(part.startswith(".") for part in file.parts)]
    if others := [file for file in files if not (options.format or _format(file.name))]:
        log.warning(
            f"Not read in {path}: {len(others)} files of unknown kind, such as {others[0]}. `format` reads all."
        )
    if len(others) == len(files):
        raise ValueError(f"{path} holds no {', '.join(_SUFFIXES)} file")
    for file in sorted(set(files) - set(others)):
        for entry in entries(path / file, options):
            yield _with_id(entry, f"{file.as_posix()}:{entry.document.id}")


def read_stream(stream: BinaryIO, name: str, options: Options = Options()) -> list[Document]:
    """All the documents in an open file."""
    return [entry.document for entry in stream_entries(stream, name, options)]
