"""`NN_settings.json`, which says how a notebook's figures and records were made."""

import importlib.metadata
import json
import platform
import sys
from pathlib import Path
from typing import Any

from reorderlib import __version__, storage
from reorderlib.lab import parameters, workspace


def read(folder: Path, number: str) -> dict[str, Any]:
    """The settings of a notebook's results in a folder of figures. Empty if it has none there."""
    file = folder / f"{number}_settings.json"
    return dict(json.loads(file.read_bytes())) if file.exists() else {}


def of_last_run(root: Path, profile: str, number: str) -> dict[str, Any]:
    """The settings of a notebook's latest run under a profile, wherever that run wrote."""
    return read(workspace.figures(root, profile, number), number)


def is_private(settings: dict[str, Any]) -> bool:
    """Whether a run used a user's text or files. Release 0.1 did not note that, so its parameters must tell."""
    return bool(settings.get("private", parameters.is_private(settings.get("parameters", {}))))


def write(folder: Path, number: str, settings: dict[str, Any]) -> None:
    storage.write_text(folder / f"{number}_settings.json", json.dumps(settings, indent=1, default=str) + "\n")


def setup() -> dict[str, str]:
    """What a result depends on besides its parameters: the versions, and the hardware if a model ran."""
    found = {name: importlib.metadata.version(name) for name in ("torch", "transformers")}
    found |= {"reorderlib": __version__, "python": platform.python_version(), "processor": platform.machine()}
    if devices := sys.modules.get("reorderlib.devices"):
        found |= {"device": devices.kind(), "precision_auto": devices.resolve_precision("auto")}
    return found
