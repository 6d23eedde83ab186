"""Results of expensive steps, kept in `runs/cache/` under a fingerprint of their inputs and code."""

import contextlib
import functools
import inspect
import json
import logging
import sys
from collections.abc import Callable
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from reorderlib import storage
from reorderlib.lab import workspace
from reorderlib.lab.cache import ranks
from reorderlib.lab.cache.fingerprint import fingerprint

log = logging.getLogger("reorderlib")
#: A file of this name in a work folder is for resuming, and is deleted when the step is done.
CHECKPOINT = "checkpoint.safetensors"
_INDEX = "entry.json"
_working_in: list[Path] = []  # the folders of the steps that are running, the innermost last


def _checksums(folder: Path) -> dict[str, str]:
    files = (file for file in folder.rglob("*") if file.is_file() and file != folder / _INDEX)
    return {file.relative_to(folder).as_posix(): storage.file_digest(file) for file in files}


def _hardware() -> str | None:
    """Where models run, if this notebook runs any."""
    devices = sys.modules.get("reorderlib.devices")
    return f"{devices.kind()} ({devices.resolve_precision('auto')})" if devices else None


def _reuse(entry: Path) -> bool:
    """Whether the entry is there and whole. If so, its notices are given again."""
    if not entry.exists():
        return False
    with contextlib.suppress(OSError, ValueError, KeyError):
        index = json.loads((entry / _INDEX).read_text(encoding="utf-8"))
        if index["files"] == _checksums(entry):
            for notice in index["notices"]:
                log.warning(notice)
            if (then := index.get("hardware")) and (now := _hardware()) and then != now:
                log.warning(f"Cached results from {then} are used on {now}. Delete runs/cache to compute them here.")
            return True
    log.warning(f"The cached result {entry.name} is damaged, and is computed again.")
    storage.remove(entry)
    return False


def entry(name: str, key: str, compute: Callable[[Path], None]) -> Path:
    """The folder of a result. If it is not there yet, `compute` fills an empty one."""
    entry = workspace.root() / "runs/cache" / f"{name}-{key}"
    work, first = entry.with_suffix(".partial"), ranks.rank() == 0
    entry.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(entry.with_suffix(".lock")) if first else contextlib.nullcontext():
        if ranks.from_first(first and _reuse(entry)):
            return entry
        mine = work if first else entry.with_suffix(f".process{ranks.rank()}")
        mine.mkdir(exist_ok=True)
        for leftover in mine.iterdir():
            if not (first and leftover.name == CHECKPOINT):
                storage.remove(leftover)
        if not first:
            (mine / CHECKPOINT).symlink_to(work / CHECKPOINT)
        _working_in.append(mine)
        log.addHandler(heard := BufferingHandler(capacity=sys.maxsize))
        try:
            compute(mine)
        finally:
            _working_in.pop()
            log.removeHandler(heard)
        if first:
            storage.remove(work / CHECKPOINT)
            notices = [record.getMessage() for record in heard.buffer if record.levelno >= logging.WARNING]
            index = {"files": _checksums(work), "notices": notices, "hardware": _hardware()}
            storage.write_text(work / _INDEX, json.dumps(index))
            work.rename(entry)
        storage.remove(mine)
        return ranks.from_first(entry)


def _key(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
    return fingerprint(function, dict(inspect.signature(function).bind(*args, **kwargs).arguments))


def checkpoint() -> Path:
    """Inside a cached function, the file that lets its one training resume after an interruption."""
    if not _working_in:
        raise ValueError(
            "cache.checkpoint() works only inside a function under @nb.step, @cache.folder or @cache.table"
        )
    return _working_in[-1] / CHECKPOINT


def folder(function: Callable[..., None]) -> Callable[..., Path]:
    """Cache a function that writes files into its first argument. Callers omit that, and get the folder back."""

    @functools.wraps(function)
    def cached(*args: Any, **kwargs: Any) -> Path:
        key = _key(function, (None, *args), kwargs)
        return entry(function.__name__, key, lambda work: function(work, *args, **kwargs))

    return cached


def table(function: Callable[..., pd.DataFrame]) -> Callable[..., pd.DataFrame]:
    """Cache a function that returns a DataFrame."""

    @functools.wraps(function)
    def cached(*args: Any, **kwargs: Any) -> pd.DataFrame:
        def compute(work: Path) -> None:
            function(*args, **kwargs).to_parquet(work / "table.parquet")

        return pd.read_parquet(entry(function.__name__, _key(function, args, kwargs), compute) / "table.parquet")

    return cached
