"""The folder that holds `notebooks/`, `figures/` and `runs/`."""

import contextlib
import shutil
import sys
from pathlib import Path

from reorderlib import storage
from reorderlib.errors import Unavailable

_PACKAGE = Path(__file__).parents[1]
_TEMPLATE = ("notebooks", "figures/full/records")


def root(start: Path | None = None) -> Path:
    """The workspace that a folder, by default the current one, lies in."""
    start = (start or Path.cwd()).resolve()
    for folder in (start, *start.parents):
        if (folder / "notebooks/profiles").is_dir():
            return folder
    raise Unavailable(
        "there are no notebooks here: change to the project's folder, or make one with `reorderlib init DIR`"
    )


def records(root: Path, profile: str, name: str) -> Path:
    """Where records such as "10_predictions" are kept."""
    return root / "figures" / profile / "records" / f"{name}.parquet"


def trained(name: str, notebook: str, profile: str | None) -> Path:
    """The default model: that of the named profile, or else of the best profile that has one."""
    with contextlib.suppress(Unavailable):
        for candidate in [profile] if profile else ["paper", "full", "quick"]:
            storage.recover(root() / "runs" / candidate / "models")
            if (folder := root() / "runs" / candidate / "models" / name).exists():
                print(f"Using {folder}", file=sys.stderr)
                return folder
    command = f"reorderlib run --profile {profile} {notebook}" if profile else f"reorderlib run {notebook}"
    raise Unavailable(f"there is no trained model here: `{command}` makes one, or give --model")


def init(target: Path) -> None:
    """Copy the notebooks and the stored records into a new workspace. Nothing is overwritten."""
    source = _PACKAGE / "template" if (_PACKAGE / "template").is_dir() else _PACKAGE.parent
    for part in _TEMPLATE:
        if (target / part).exists():
            raise FileExistsError(f"{target / part} already exists; choose another folder")
    for part in _TEMPLATE:
        shutil.copytree(source / part, target / part, ignore=shutil.ignore_patterns(".*", "__pycache__"))
