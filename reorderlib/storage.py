"""Writing so that a crash or a full disk leaves the earlier version whole."""

import contextlib
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reorderlib import packaged
from reorderlib.errors import Unavailable

MODEL_FILE = "reorderlib.json"
MODEL_FORMAT = 2


def remove(path: Path) -> None:
    """Delete a file or a folder, if it exists."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name beside `path`. The file or folder written there then takes its place."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex[:8]}-{path.name}")
    previous = temporary.with_name(f"{temporary.name}.old")
    try:
        yield temporary
        if path.is_dir():  # a folder cannot be renamed over another
            os.replace(path, previous)
        os.replace(temporary, path)
        remove(previous)
    finally:
        remove(temporary)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text, all of it or none."""
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")


def sha256(path: Path) -> str:
    """The checksum of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextlib.contextmanager
def saving_model(folder: str | Path, kind: str, settings: dict[str, Any]) -> Iterator[Path]:
    """Yield an empty folder for a model's files; it becomes `folder`, with the settings and the format version."""
    folder = Path(folder).resolve()
    if folder.exists() and not (folder / MODEL_FILE).exists() and (folder.is_file() or any(folder.iterdir())):
        raise FileExistsError(f"{folder} holds something other than a saved model; choose a new or empty folder")
    with replacing(folder) as temporary:
        temporary.mkdir()
        yield temporary
        write_text(temporary / MODEL_FILE, json.dumps({"format": MODEL_FORMAT, "kind": kind, **settings}, indent=1))


def model_settings(folder: str | Path, kind: str) -> dict[str, Any]:
    """The settings that `saving_model` stored."""
    file = packaged.folder(folder) / MODEL_FILE
    if not file.is_file():
        raise Unavailable(f"{folder} is not a saved {kind} model: it has no {MODEL_FILE}")
    settings: dict[str, Any] = json.loads(file.read_text(encoding="utf-8"))
    if (version := settings.pop("format")) > MODEL_FORMAT:
        raise ValueError(f"{folder} has format {version}, and this release reads up to {MODEL_FORMAT}: upgrade it")
    if (found := settings.pop("kind")) != kind:
        raise ValueError(f"{folder} holds a {found} model, not a {kind} model")
    return settings
