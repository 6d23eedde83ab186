"""Finding the id and the sentences among the named fields of a table's row or a JSON object."""

import dataclasses
import difflib
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from reorderlib.data.readers import blocks, layouts, splitting
from reorderlib.data.readers.layouts import Options
from reorderlib.documents import Document

_TEXT_KEYS = {"text", "sentences", "document", "story", "abstract", "body", "content", "plot"}
_OTHER_TEXT_KEYS = {"summary", "sentence"}  # beside one of the above, they are not the text
_ID_KEYS = ("id", "storyid", "docid", "documentid")
_GROUP_KEYS = ("docid", "documentid", "storyid", "textid", "document", "doc", "story", "id")
_LIKE_AN_ID = re.compile(r"[\w./:#-]*\w", re.ASCII)
SAMPLE = 200  # rows from which the text's column is told
AS_RECORDS = 'Have pandas write it with to_json(orient="records")'


@dataclasses.dataclass(frozen=True)
class Entry:
    """A document, with its place in the file and the row or JSON object that it came from."""

    document: Document
    line: int
    columns: Sequence[str] = ()  # a table's header, or an object's keys
    rows: Sequence[Sequence[Any]] = ()  # the values under them: one row, or several if each holds a sentence
    delimiter: str | None = None  # of a table
    has_sentence_rows: bool = False  # whether the table has a sentence a row

    @property
    def row(self) -> dict[str, Any]:
        """The first row by column. It is empty if the file has no columns."""
        return dict(zip(self.columns, self.rows[0], strict=True)) if self.columns else {}


def key(name: object) -> str:
    """A header or key without the case, spacing and punctuation that people vary."""
    return re.sub(r"[\W_]+", "", str(name).casefold())


def text_names(names: Iterable[str], options: Options) -> list[str]:
    """The names that say that they hold the text: `sentence1..N` in order, or else the candidates for one field."""
    names = list(names)
    if options.column:
        return [name for name in names if key(name) == key(options.column)]
    numbered = [(int(found[1]), name) for name in names if (found := re.fullmatch(r"sentence(\d+)", key(name)))]
    known = [name for name in names if key(name) in _TEXT_KEYS | _OTHER_TEXT_KEYS]
    return [name for _, name in sorted(numbered)] or known


def _is_numbered(name: str) -> bool:
    return re.fullmatch(r"sentence\d+", key(name)) is not None


def _holds_ids(values: list[Any]) -> bool:
    return bool(values) and all(isinstance(v, int) or (isinstance(v, str) and _LIKE_AN_ID.fullmatch(v)) for v in values)


def _holds_prose(values: list[Any]) -> bool:
    texts = [value for value in values if isinstance(value, str) and len(value.split()) > 2]
    return 2 * sum(splitting.ends_sentence(text) or ". " in text for text in texts) > len(values)


def choose(rows: list[dict[str, Any]], options: Options, where: str) -> list[str]:
    """The columns that hold the text, by their names and by what some rows have in them."""
    columns = list(dict.fromkeys(name for row in rows for name in row))
    if not options.column:
        _check_numbering(columns, where)
    named = text_names(columns, options)
    if named and (options.column or _is_numbered(named[0]) or len(columns) == 1):
        return named
    values = {name: [row[name] for row in rows if row.get(name) not in (None, "")] for name in columns}
    prose = [] if options.column else [name for name in columns if _holds_prose(values[name])]
    named = [name for name in named if not _holds_ids(values[name])]
    named = [name for name in named if key(name) in _TEXT_KEYS] or named
    # A column called "story" may hold titles, beside another with the stories.
    is_doubtful = prose and not any(name in prose or key(name) in ("text", "sentences") for name in named)
    if len(candidates := named + prose if is_doubtful else named) != 1:
        raise ValueError(f"{where}: which of the columns {columns} holds the text? Set `column`")
    return candidates


def _check_numbering(names: Iterable[str], where: str) -> None:
    """Refuse a gap or a misspelling among `sentence1..N`, which would lose or move a sentence."""
    parts = {name: found for name in names if (found := re.fullmatch(r"(\D+)(\d+)", key(name)))}
    numbers = sorted(int(found[2]) for found in parts.values() if found[1] == "sentence")
    others = [found[1] for found in parts.values() if found[1] != "sentence" and len(found[1]) < 10]
    misspelt = difflib.get_close_matches("sentence", others, cutoff=0.8)
    first = 0 if 0 in numbers else 1
    if numbers and (misspelt or numbers != list(range(first, first + len(numbers)))):
        raise ValueError(f"{where}: name the sentences sentence1, sentence2, ... with no gap, not {list(parts)}")


def sentences(value: Any, options: Options, where: str) -> list[str]:
    """The sentences of a text, of a list of sentences, or of null."""
    pieces = [value] if isinstance(value, str) else [] if value is None else value
    if not (isinstance(pieces, list) and all(isinstance(item, str) for item in pieces)):
        raise ValueError(f"{where}: expected a text or a list of sentences, but found {json.dumps(value)[:60]}")
    blocks.check_size(sum(map(len, pieces)), where)
    if half := re.search("[\ud800-\udfff]", "".join(pieces)):
        raise ValueError(f"{where}: {half[0]!r} is half of a character, as when an emoji is cut in two; remove it")
    if not isinstance(value, str):
        return [sentence for sentence in map(splitting.one_line, pieces) if sentence]
    if re.fullmatch(r"""\s*\[\s*['"].*['"]\s*\]\s*""", value, re.DOTALL):
        raise ValueError(f"{where}: the text is a printed list, {value[:30]!r}. {AS_RECORDS}")
    return layouts.sentences_of(value, options, where)


def has_sentence_rows(names: list[str]) -> bool:
    """Whether the text's column is `sentence`, so that a document takes several rows."""
    return list(map(key, names)) == ["sentence"]


def own_id(row: dict[str, Any], names: list[str], options: Options, where: str) -> str:
    """The id of the document whose text is under `names`. It is empty if the row gives none."""
    by_key = {key(name): value for name, value in row.items()}
    wanted: Sequence[str] = _GROUP_KEYS if has_sentence_rows(names) else _ID_KEYS
    if options.id_column is not None:
        wanted = [key(options.id_column)] if options.id_column else []
    if options.id_column and wanted[0] not in by_key:
        raise ValueError(f"{where}: there is no `id_column` {options.id_column!r} among {list(row)}")
    return next((str(by_key[k]).strip() for k in wanted if by_key.get(k) is not None), "")


def document(row: dict[str, Any], names: list[str], options: Options, where: str) -> Document:
    """The document whose text is under `names`."""
    is_spread = _is_numbered(names[0]) and not options.column
    text = [row[name] or "" for name in names] if is_spread else row[names[0]]
    return Document(own_id(row, names, options, where), sentences(text, options, where))


def gathered(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Rows that follow each other with one id and a `sentence` each become one document."""
    for _, group in itertools.groupby(entries, key=lambda row: (row.has_sentence_rows and row.document.id) or object()):
        parts = list(group)
        whole = Document(parts[0].document.id, [sentence for part in parts for sentence in part.document.sentences])
        yield dataclasses.replace(parts[0], document=whole, rows=[cells for part in parts for cells in part.rows])
