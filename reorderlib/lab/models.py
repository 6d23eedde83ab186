"""The models that notebooks keep in `runs/<profile>/models/`. One that learned from a user's text is never lost."""

import itertools
import json
import logging
import os
import shutil
from pathlib import Path
from typing import Any

from reorderlib import storage

log = logging.getLogger("reorderlib")


def about(folder: Path) -> dict[str, Any]:
    """The `key` of the step that trained a kept model, and whether it is `private`. Empty if that was not noted."""
    file = folder.with_name(f".{folder.name}.json")
    return dict(json.loads(file.read_bytes())) if file.exists() else {}


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)  # no second copy of the weights, where the file system allows it
    except OSError:
        shutil.copy2(source, target)


def _note(folder: Path, noted: dict[str, Any]) -> None:
    storage.write_text(folder.with_name(f".{folder.name}.json"), json.dumps(noted))


def keep(source: Path, target: Path, key: Any, *, private: bool, was_private: bool) -> None:
    """Put a saved model at `target`. `was_private` goes for an earlier model there about which nothing was noted."""
    storage.recover(target.parent)
    earlier = {"private": was_private} | about(target)
    if target.exists() and earlier["private"] and earlier.get("key") != key:
        _note(target, earlier)
        if not private:
            log.warning(f"{target} was trained on your own files, so it stays. To have it replaced, delete it.")
            return
        names = (target.with_name(f"{target.name}-earlier-{k}") for k in itertools.count(1))
        aside = target.rename(next(name for name in names if not name.exists()))
        log.warning(f"The model that was trained on your earlier files or settings is now {aside}.")
    with storage.replacing(target) as temporary:
        shutil.copytree(source, temporary, copy_function=_link)
    _note(target, {"key": key, "private": private})
