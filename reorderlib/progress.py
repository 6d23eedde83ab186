"""Progress of long loops: a bar on a terminal or in Jupyter, a status file under the runner."""

import contextlib
import json
import os
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
STATUS_VARIABLE = "REORDERLIB_STATUS_FILE"
_open_loops = 0


def track(items: Sequence[T], description: str) -> Iterator[T]:
    """Yield the items and show how far the loop is. Only the outermost loop shows."""
    global _open_loops
    _open_loops += 1
    try:
        if _open_loops > 1 or os.environ.get("RANK", "0") != "0":
            yield from items
        elif status_file := os.environ.get(STATUS_VARIABLE):
            yield from _report(items, description, Path(status_file))
        else:
            from tqdm.auto import tqdm

            watched = "ipykernel" in sys.modules or sys.stderr.isatty()
            yield from tqdm(items, description, leave=False, delay=2, disable=not watched)
    finally:
        _open_loops -= 1


def _report(items: Sequence[T], description: str, file: Path) -> Iterator[T]:
    start = written = time.monotonic()
    for done, item in enumerate(items):
        if done and (now := time.monotonic()) - written > 1:
            left = (now - start) / done * (len(items) - done)
            file.write_text(json.dumps({"step": f"{description} {done}/{len(items)}", "seconds_left": left}))
            written = now
        yield item
    file.write_text("")


@contextlib.contextmanager
def without_transformers_reports() -> Iterator[None]:
    """Hide transformers' progress bars and load reports."""
    from transformers.utils import logging as reports

    verbosity, bars = reports.get_verbosity(), reports.is_progress_bar_enabled()
    reports.set_verbosity_error()
    reports.disable_progress_bar()
    try:
        yield
    finally:
        reports.set_verbosity(verbosity)
        if bars:
            reports.enable_progress_bar()
