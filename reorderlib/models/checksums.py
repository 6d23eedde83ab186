"""Checksums of pretrained models' files, remembered between runs so that gigabytes are read only once."""

import contextlib
import hashlib
import json
from pathlib import Path
from typing import Any

from reorderlib import storage

LARGE = 10**7  # bytes; a smaller file is read every time


def _note_on(path: Path) -> Path:
    from reorderlib.data.downloads import cache_folder  # slow to import

    return cache_folder() / "checksums" / f"{hashlib.sha256(bytes(path.resolve())).hexdigest()}.json"


def recall(path: Path) -> dict[str, Any]:
    """What was last remembered about a file or a folder."""
    try:
        return dict(json.loads(_note_on(path).read_bytes()))
    except (OSError, ValueError):
        return {}


def remember(path: Path, facts: dict[str, Any]) -> None:
    with contextlib.suppress(OSError):  # a read-only cache costs only time
        storage.write_text(_note_on(path), json.dumps(facts))


def sha256(file: Path) -> str:
    """A file's checksum. A large file is read again only when its stamp has changed."""
    if file.stat().st_size < LARGE:
        return storage.sha256(file)
    stamp, known = list(storage.stamp(file)), recall(file)
    if known.get("stamp") != stamp:
        known = {"stamp": stamp, "sha256": storage.sha256(file)}
        remember(file, known)
    return str(known["sha256"])


def git_blob_id(file: Path) -> str:
    """The checksum that the hub gives a small file."""
    content = file.read_bytes()
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
