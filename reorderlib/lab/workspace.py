"""The folder that holds `notebooks/`, `figures/` and `runs/`."""

import contextlib
from pathlib import Path

from reorderlib import storage
from reorderlib.errors import Unavailable

#: Where a notebook of the `full` profile writes when it works on a user's own text, since figures/full/ is committed.
PRIVATE = "full-private"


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


def _private_mark(root: Path, number: str) -> Path:
    return root / "runs/full" / f"{number}.private"


def mark_private(root: Path, number: str, private: bool) -> None:
    """Note where a notebook's latest `full` run wrote."""
    if private:
        storage.write_text(root / "figures" / PRIVATE / ".gitignore", "*\n")
        storage.write_text(_private_mark(root, number), "")
    else:
        storage.remove(_private_mark(root, number))


def figures(root: Path, profile: str, number: str) -> Path:
    """The folder with the figures, settings and records of a notebook's latest run."""
    return root / "figures" / (PRIVATE if profile == "full" and _private_mark(root, number).exists() else profile)


def trained(name: str, profile: str) -> Path | None:
    """The model that a notebook kept under a profile, if there is one."""
    with contextlib.suppress(Unavailable):
        storage.recover(models := root() / "runs" / profile / "models")
        if (models / name).exists():
            return models / name
    return None
