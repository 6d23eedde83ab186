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
#: The commit that each of these names stands for, so that a change on the hub breaks nobody.
REVISIONS = {
    "facebook/bart-large-mnli": "d7645e127eaf1aefc7862fd59a17a5aa8558b8ce",
    "facebook/bart-base": "aadd2ab0ae0c8268c7c9693540e9904811f36177",
    "albert/albert-base-v2": "8e2f239c5f8a2c0f253781ca60135db913e5c80c",
}
LICENCES = {
    "facebook/bart-large-mnli": "MIT",
    "facebook/bart-base": "Apache-2.0",
    "albert/albert-base-v2": "Apache-2.0",
}
#: The credit and terms of the adapters' training text. NOTICE repeats them.
TERMS = {
    "abc": "Australian Broadcasting Corporation 2006, via NLTK; no licence is granted",
    "acl": "ACL Anthology; CC BY 4.0",
    **dict.fromkeys(["arxiv", "arxiv-with-acl"], "arXiv and the abstracts' authors"),
    **dict.fromkeys(["brown-fiction", "brown-nonfiction"], "Francis and Kučera; non-commercial use only"),
    **dict.fromkeys(
        ["conll2000", "conll2000-text"],
        "Tjong Kim Sang and Buchholz 2000; Wall Street Journal text; no licence is granted",
    ),
    "dialogsum": "Chen et al. 2021; CC BY-NC-SA 4.0",
    "movie-plots": "Wikipedia contributors; CC BY-SA",
    "myfixit": "Nabizadeh et al. 2020, and iFixit's contributors; CC BY-NC-SA 3.0",
    "neurips": "Logeswaran et al. 2018; no terms stated",
    "nsf": "NSF; Pazzani and Meyers, UCI repository",
    **dict.fromkeys(["onestop", "onestop-paragraphs"], "Vajjala and Lučić 2018; CC BY-SA 4.0"),
    "reddit-tifu": "the posters; collection under PDDL",
    "rocstories": "Mostafazadeh et al. 2016; the publisher asks users to register",
    "wikihow": "Tandon et al. 2020 (OpenPI); the text is wikiHow's",
    "wikipedia": "Wikipedia contributors; CC BY-SA",
    "wsj": "Marcus et al. 1993; NLTK's sample; non-commercial use only",
}


def template() -> Path:
    """The folder with our `notebooks/` and `figures/`: a part of the installed package, or else the checkout."""
    package = FOLDER.parent
    return package / "template" if (package / "template").is_dir() else package.parent


def names() -> list[str]:
    """Every packaged model."""
    return sorted(PREFIX + file.parent.name for file in FOLDER.glob("*/reorderlib.json"))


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
