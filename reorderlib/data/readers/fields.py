"""Finding the id and the sentences among the named fields of a table's row or a JSON object."""

import difflib
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from reorderlib import permutations
from reorderlib.data.readers import blocks, layouts, splitting
from reorderlib.data.readers.layouts import Options

_TEXT_KEYS = {"text", "sentences", "document", "story", "abstract", "body", "content", "plot"}
_OTHER_TEXT_KEYS = {"summary", "sentence"}  # beside one of the above, they are not the text
_ID_KEYS = ("id", "storyid", "docid", "documentid")
_GROUP_KEYS = ("docid", "documentid", "storyid", "textid", "document", "doc", "story", "id")
_LIKE_AN_ID = re.compile(r"[\w./:#-]*\w", re.ASCII)
SAMPLE = 200  # rows from which the text's column is told
AS_RECORDS = 'Have pandas write it with to_json(orient="records")'


class Found(NamedTuple):
    """A document as it was found, with the rows that it came from if the file has any."""

    line: int
    id: str | None
    sentences: list[str]
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[Any]] = ()
    delimiter: str | None = None
    is_part: bool = False  # a row of a table with a sentence a row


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


def group_name(columns: Iterable[str], names: list[str], options: Options) -> str | None:
    """In a table with a sentence a row, the column that says which document the sentence is from."""
    by_key = {key(name): name for name in columns}
    wanted = _GROUP_KEYS if options.id_column is None else [key(options.id_column)] if options.id_column else []
    return next((by_key[k] for k in wanted if k in by_key), None) if list(map(key, names)) == ["sentence"] else None


def check_numbering(names: Iterable[str], where: str) -> None:
    """Refuse a gap or a misspelling among `sentence1..N`, which would lose or move a sentence."""
    parts = {name: found for name in names if (found := re.fullmatch(r"(\D+)(\d+)", key(name)))}
    numbers = sorted(int(found[2]) for found in parts.values() if found[1] == "sentence")
    others = [found[1] for found in parts.values() if found[1] != "sentence" and len(found[1]) < 10]
    misspelt = difflib.get_close_matches("sentence", others, cutoff=0.8)
    if numbers and (misspelt or numbers != list(range(numbers[0], numbers[0] + len(numbers)))):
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


def document(fields: dict[str, Any], names: list[str], options: Options, where: str) -> tuple[str | None, list[str]]:
    """The id, if there is one, and the sentences under `names`. With no names, the fields are in Re-BART's format."""
    by_key = {key(name): value for name, value in fields.items()}
    if options.id_column and key(options.id_column) not in by_key:
        raise ValueError(f"{where}: there is no `id_column` {options.id_column!r} among {list(fields)}")
    id_keys = _ID_KEYS if options.id_column is None else [key(options.id_column)] if options.id_column else []
    if group := group_name(fields, names, options):
        id_keys = [key(group)]
    own_id = next((str(by_key[k]).strip() for k in id_keys if by_key.get(k) is not None), None)
    if not names:
        return own_id, sentences(_gold(by_key["shufsents"], by_key.get("origsents"), where), options, where)
    if _is_numbered(names[0]) and not options.column:
        return own_id, sentences([fields[name] or "" for name in names], options, where)
    return own_id, sentences(fields[names[0]], options, where)


def is_rebarts(fields: dict[str, Any], options: Options) -> bool:
    """Whether an object has the shuffled sentences of Re-BART's authors' format."""
    keys = set(map(key, fields))
    return "shufsents" in keys and ("origsents" in keys or not text_names(fields, options)) and not options.column


def _gold(shuffled: Any, slots: Any, where: str) -> Any:
    try:
        return permutations.apply([int(slot) for slot in slots], shuffled) if slots else shuffled
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{where}: orig_sents must give each slot of shuf_sents once ({error})") from error


def gathered(found: Iterable[Found]) -> Iterator[Found]:
    """Documents, where rows that follow each other with one id and a `sentence` each have become one."""
    for _, group in itertools.groupby(found, key=lambda row: (row.is_part and row.id) or object()):
        rows = list(group)
        text = [sentence for row in rows for sentence in row.sentences]
        yield rows[0]._replace(sentences=text, rows=[cells for row in rows for cells in row.rows])
