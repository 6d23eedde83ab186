"""Finding the id and the sentences among the named fields of a table's row or a JSON object."""

import difflib
import json
import re
from collections.abc import Iterable
from typing import Any

from reorderlib import permutations
from reorderlib.data import decoding, layouts
from reorderlib.data.layouts import Options, key

_TEXT_KEYS = {"text", "sentences", "document", "story", "abstract", "body", "content", "plot"}
_ID_KEYS = ("id", "storyid", "docid", "documentid")
AS_RECORDS = 'Have pandas write it with to_json(orient="records")'


def text_names(names: Iterable[str], options: Options) -> list[str]:
    """The names that hold the text: `sentence1..N` in order, or else the candidates for one text field."""
    if options.column:
        return [name for name in names if key(name) == key(options.column)]
    numbered = [(int(found[1]), name) for name in names if (found := re.fullmatch(r"sentence(\d+)", key(name)))]
    return [name for _, name in sorted(numbered)] or [name for name in names if key(name) in _TEXT_KEYS]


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
    layouts.check_size(sum(map(len, pieces)), where)
    if half := re.search("[\ud800-\udfff]", "".join(pieces)):
        raise ValueError(f"{where}: {half[0]!r} is half of a character, as when an emoji is cut in two; remove it")
    if not isinstance(value, str):
        return [sentence for sentence in map(decoding.tidy, pieces) if sentence]
    if re.fullmatch(r"""\s*\[\s*['"].*['"]\s*\]\s*""", value, re.DOTALL):
        raise ValueError(f"{where}: the text is a printed list, {value[:30]!r}. {AS_RECORDS}")
    return layouts.sentences_of(value, options, where)


def document(fields: dict[str, Any], options: Options, where: str) -> tuple[str | None, list[str]]:
    """The id, if there is one, and the sentences."""
    by_key = {key(name): value for name, value in fields.items()}
    if options.id_column and key(options.id_column) not in by_key:
        raise ValueError(f"{where}: there is no id_column {options.id_column!r} among {list(fields)}")
    id_keys = _ID_KEYS if options.id_column is None else [key(options.id_column)] if options.id_column else []
    own_id = next((str(by_key[k]).strip() for k in id_keys if by_key.get(k) is not None), None)
    names = text_names(fields, options)
    if "shufsents" in by_key and ("origsents" in by_key or not names) and not options.column:  # Re-BART's format
        shuffled, slots = by_key["shufsents"], by_key.get("origsents")
        if not slots:
            return own_id, sentences(shuffled, options, where)
        try:
            gold = permutations.apply([int(slot) for slot in slots], shuffled)
        except (TypeError, ValueError, OverflowError) as error:
            raise ValueError(f"{where}: orig_sents must give each slot of shuf_sents once ({error})") from error
        return own_id, sentences(gold, options, where)
    if names and not options.column and key(names[0]) not in _TEXT_KEYS:
        return own_id, sentences([fields[name] or "" for name in names], options, where)
    if len(names) != 1:
        raise ValueError(f"{where}: which of {names or list(fields)} holds the text? Set `column`")
    return own_id, sentences(fields[names[0]], options, where)
