"""Documents in JSON and JSON lines."""

import dataclasses
import itertools
import json
import logging
import re
from collections.abc import Iterator
from typing import Any

from reorderlib import permutations
from reorderlib.data.readers import fields
from reorderlib.data.readers.fields import Entry, key
from reorderlib.data.readers.layouts import Options
from reorderlib.documents import Document

log = logging.getLogger(__name__)


def json_values(text: str, name: str, first_line: int = 1) -> Iterator[tuple[int, Any]]:
    """Each JSON value in a text, with its line: one for a JSON file, many for JSON lines."""
    decoder, visible, position, line = json.JSONDecoder(), re.compile(r"\S"), 0, first_line
    while found := visible.search(text, position):
        line += text.count("\n", position, found.start())
        try:
            value, position = decoder.raw_decode(text, found.start())
        except json.JSONDecodeError as error:
            raise ValueError(f"{name}, line {first_line - 1 + error.lineno}: not valid JSON ({error.msg})") from error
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


def _has_a_value_a_line(head: list[str]) -> bool:
    lines = [line for line in head if line.strip()]
    try:
        return len(lines) > 1 and bool([json.loads(line) for line in lines])
    except (json.JSONDecodeError, RecursionError):
        return False


def _values(lines: Iterator[str], name: str, options: Options) -> Iterator[tuple[int, str, Any]]:
    """The value of each document, with its line and its place for a message. Only JSON lines are read lazily."""
    head = list(itertools.islice(lines, fields.SAMPLE))
    lines = itertools.chain(head, lines)
    if _has_a_value_a_line(head):
        for number, text in enumerate(lines, 1):
            yield from ((line, f"{name}, line {line}", value) for line, value in json_values(text, name, number))
        return
    values = [(line, f"{name}, line {line}", value) for line, value in json_values("".join(lines), name)]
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
    yield from values


def _is_rebarts(row: dict[str, Any], options: Options) -> bool:
    """Whether an object has the shuffled sentences of Re-BART's authors' format."""
    keys = set(map(key, row))
    return "shufsents" in keys and ("origsents" in keys or not fields.text_names(row, options)) and not options.column


def _unshuffled(row: dict[str, Any], options: Options, where: str) -> Document:
    by_key = {key(name): value for name, value in row.items()}
    text, slots = by_key["shufsents"], by_key.get("origsents")
    try:
        text = permutations.apply([int(slot) for slot in slots], text) if slots else text
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{where}: orig_sents must give each slot of shuf_sents once ({error})") from error
    return Document(fields.own_id(row, [], options, where), fields.sentences(text, options, where))


def read(lines: Iterator[str], name: str, options: Options) -> Iterator[Entry]:
    """Each value's document."""
    values = _values(lines, name, options)
    sample = list(itertools.islice(values, fields.SAMPLE))
    chosen: dict[tuple[str, ...], list[str]] = {}  # the text's keys, for each set of keys that objects have
    for line, where, value in itertools.chain(sample, values):
        if not isinstance(value, dict):
            yield Entry(Document("", fields.sentences(value, options, where)), line)
        elif _is_rebarts(value, options):
            yield Entry(_unshuffled(value, options, where), line, tuple(value), [list(value.values())])
        else:
            if (keys := tuple(value)) not in chosen:
                alike = [other for _, _, other in sample if isinstance(other, dict) and tuple(other) == keys]
                chosen[keys] = fields.choose([value, *alike], options, where)
            document = fields.document(value, chosen[keys], options, where)
            yield Entry(document, line, keys, [list(value.values())], None, fields.has_sentence_rows(chosen[keys]))
