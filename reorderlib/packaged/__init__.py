"""Adapters that come with the package, by names such as "packaged:rebart". Notebook 60 makes them and their cards."""

from pathlib import Path

from reorderlib.errors import Unavailable

PREFIX = "packaged:"
FOLDER = Path(__file__).parent


def names() -> list[str]:
    """Every packaged model."""
    return sorted(PREFIX + file.parent.name for file in FOLDER.glob("*/adapter.json"))


def folder(name: str | Path) -> Path:
    """The folder that a model's name stands for. Any name without the prefix is a path already."""
    if not str(name).startswith(PREFIX):
        return Path(name).expanduser()
    if name not in names():
        raise Unavailable(f"there is no {name}; there are {', '.join(names())}")
    return FOLDER / str(name).removeprefix(PREFIX)
