"""The few numbers that turn the packaged models' outputs into verdicts. `benchmarks/drafts.py` fits them on dev."""

import functools
import json
from typing import Any

from reorderlib import packaged

FILE = packaged.FOLDER / "calibration.json"


@functools.cache
def fitted() -> dict[str, Any]:
    return dict(json.loads(FILE.read_bytes()))
