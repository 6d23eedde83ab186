"""A long run as a set of conditions, each stored with its settings as soon as it ends.

The cache also notices a change of code, but stays on one computer. These files are committed, so that a run
can go on elsewhere and its figures can be redrawn without it. Delete one to compute it again.
"""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from reorderlib.data.trees import Tagged
from reorderlib.documents import Document
from reorderlib.lab import tables
from reorderlib.lab.cache.fingerprint import file_digest

_SETTINGS = "settings"  # a column that holds the same JSON in every row


def _digest(parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def _plain(value: Any) -> Any:
    """Documents, sentences and saved models stand as checksums, so that no text or path is stored."""
    if isinstance(value, Path):
        return _digest([file_digest(file) for file in sorted(value.glob("*.safetensors"))])
    if isinstance(value, list) and value and isinstance(value[0], Document):
        return {"n": len(value), "digest": _digest([(d.id, d.sentences) for d in value])}
    if isinstance(value, list) and value and isinstance(value[0], Tagged):
        return {"n": len(value), "digest": _digest([(s.words, s.tags, s.noun_phrases, s.heads) for s in value])}
    return value


def describe(settings: Mapping[str, Any]) -> str:
    """Equal for equal settings, on any computer."""
    return json.dumps({name: _plain(value) for name, value in settings.items()}, sort_keys=True)


def file_name(number: str, label: Sequence[str]) -> str:
    return "_".join([number, *(re.sub(r"\W+", "-", Path(part).name).strip("-") for part in label)]) + ".parquet"


def read(file: Path, described: str) -> pd.DataFrame | None:
    """A condition's records, if they were stored with these settings."""
    if not file.exists():
        return None
    records = tables.read_records(file)
    return records.drop(columns=_SETTINGS) if set(records[_SETTINGS]) == {described} else None


def write(file: Path, described: str, records: pd.DataFrame) -> None:
    tables.write_records(records.assign(**{_SETTINGS: described}), file)
