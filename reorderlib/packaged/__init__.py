"""Adapters that come with the package, by names such as "packaged:rebart". Notebooks 33, 60 and 61 make them."""

import json
from pathlib import Path
from typing import Any

from reorderlib.errors import Unavailable

PREFIX = "packaged:"
FOLDER = Path(__file__).parent
STAGES_FILE = "stages.json"
#: An adapter's backbone is downloaded on first use.
DOWNLOADS = {"facebook/bart-large-mnli": "1.6 GB", "facebook/bart-base": "0.6 GB", "albert/albert-base-v2": "50 MB"}


def template() -> Path:
    """The folder with our `notebooks/` and `figures/`: a part of the installed package, or else the checkout."""
    package = FOLDER.parent
    return package / "template" if (package / "template").is_dir() else package.parent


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


def stages(name: str | Path) -> list[dict[str, Any]]:
    """How a notebook trained a packaged model: each stage's plan and learning curve. Empty for any other."""
    file = folder(name) / STAGES_FILE
    return list(json.loads(file.read_text(encoding="utf-8"))) if file.exists() else []


def furthest(plan: list[dict[str, Any]], trained_here: Path) -> Path | None:
    """Of the packaged models and those in a folder, the one that has had most of these stages, and no others."""
    saved = [*map(folder, names()), *sorted(trained_here.glob("[!.]*"))]
    done = {model: [stage["plan"] for stage in stages(model)] for model in saved}
    fitting = [model for model in saved if done[model] and done[model] == plan[: len(done[model])]]
    return max(fitting, key=lambda model: len(done[model]), default=None)


def curve(name: str | Path, only: str | None = None) -> list[dict[str, float]]:
    """The stages' learning curves end to end: all of them, or those of the stages that read `only` one corpus."""
    rows: list[dict[str, float]] = []
    for k, stage in enumerate(stages(name)):
        if only is None or list(stage["plan"]["mix"]["counts"]) == [only]:
            before = rows[-1] if rows else {"step": 0, "examples": 0}
            for row in stage["curve"]:
                rows.append(row | {count: before[count] + row[count] for count in ("step", "examples")} | {"stage": k})
    return rows
