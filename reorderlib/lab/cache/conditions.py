"""A long run as a set of conditions, each stored with its settings as soon as it ends.

The cache also notices a change of code, but stays on one computer. These files are committed, so that a run
can go on elsewhere and its figures can be redrawn without it. Delete one to compute it again.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from reorderlib.data.trees import Tagged
from reorderlib.documents import Document
from reorderlib.lab import tables
from reorderlib.lab.cache import keys

FOLDER = "records/conditions"
_SETTINGS = "settings"  # a column that holds the same JSON in every row


class Stored(NamedTuple):
    """A condition's records, their settings, and the hardware and versions that made them, if those were noted."""

    records: pd.DataFrame
    settings: str
    made_with: dict[str, str] | None


def describe(settings: Mapping[str, Any], path_digest: Callable[[Path], str] = keys.path_digest) -> str:
    """The settings of `nb.condition`. Documents, sentences and files stand as checksums."""

    def plain(value: Any) -> Any:
        if isinstance(value, Path):
            return path_digest(value)
        if isinstance(value, list) and value and isinstance(value[0], Document):
            return {"n": len(value), "digest": keys.digest([(d.id, d.sentences) for d in value])}
        if isinstance(value, list) and value and isinstance(value[0], Tagged):
            return {"n": len(value), "digest": keys.digest([(s.words, s.tags, s.noun_phrases, s.heads) for s in value])}
        return value

    return json.dumps({name: plain(value) for name, value in settings.items()}, sort_keys=True)


def stem(number: str, label: Sequence[str]) -> str:
    """A file's name without its suffix. It has no full stop, and no folder of a path in the label."""
    return "_".join([number, *(re.sub(r"\W+", "-", Path(part).name).strip("-") for part in label)])


def read(file: Path) -> Stored:
    records = tables.read_records(file)
    about, records.attrs = records.attrs, {}
    settings = records.pop(_SETTINGS)
    return Stored(records, next(iter(settings), ""), about.get("made_with"))


def write(file: Path, stored: Stored) -> None:
    tables.write_records(stored.records.assign(**{_SETTINGS: stored.settings}), file, made_with=stored.made_with or {})
