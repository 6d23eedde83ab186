"""The figures and tables that a profile's runs left, by notebook; and `figures/README.md`, their page for `full`."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reorderlib import storage
from reorderlib.lab import workspace
from reorderlib.lab.tables import markup


@dataclass(frozen=True)
class Exhibit:
    """A figure or a table."""

    file: str
    caption: str
    slide: str  # its place in the talk, if it has one


@dataclass(frozen=True)
class Section:
    """What one notebook drew."""

    notebook: str
    title: str
    figures: list[Exhibit]
    tables: list[Exhibit]
    folder: str = ""  # under figures/
    answers_slides: bool = False  # it has figures for a talk's slides, whether or not they have been drawn
    settings: dict[str, Any] = field(default_factory=dict)  # of its run
    code: str = ""


def _sources(notebook: dict[str, Any], kind: str) -> list[str]:
    return ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == kind]


def sections(root: Path, profile: str, *, private: bool = False) -> list[Section]:
    """A section per notebook, in order; it is empty if the notebook has not run under this profile.

    With `private`, runs on a user's own files count too.
    """
    found = []
    for path in sorted(root.glob("notebooks/[0-9][0-9]_*.ipynb")):
        folder = workspace.figures(root, profile, path.name[:2]) if private else root / "figures" / profile
        notebook, saved = json.loads(path.read_bytes()), folder / f"{path.name[:2]}_settings.json"
        settings = json.loads(saved.read_bytes()) if saved.exists() else {}
        captions = settings.get("captions", {})
        slides = notebook["metadata"].get("reorderlib", {}).get("slides", {})
        exhibits = [Exhibit(file, caption, slides.get(Path(file).stem[3:], "")) for file, caption in captions.items()]
        opening = next(iter(_sources(notebook, "markdown")), "")
        title = opening.partition("\n")[0].removeprefix("# ") if opening.startswith("# ") else path.stem
        figures, tables = ([e for e in exhibits if e.file.endswith(suffix)] for suffix in (".png", ".md"))
        code = "\n".join(_sources(notebook, "code"))
        found.append(Section(path.stem, title, figures, tables, folder.name, bool(slides), settings, code))
    return found


def readme(root: Path) -> str:
    """The text of `figures/README.md`."""
    parts = [
        "# Figures",
        "The figures and tables of the `full` profile, whose runs write this page. Each figure is also there as PDF, "
        "and each table as CSV and LaTeX. [`scores.csv`](full/scores.csv) has the headline numbers.",
        "*The talk* is the slides with which a paper's authors presented it. "
        "[The report](../docs/report.md) shows these figures beside the claims.",
    ]
    for section in sections(root, "full"):
        if section.figures or section.tables or section.answers_slides:
            parts.append(f"## [{section.title}](../notebooks/{section.notebook}.ipynb)")
        if section.answers_slides and not section.figures:
            parts.append(f"Its figures are not drawn yet: `reorderlib run --profile full {section.notebook[:2]}`.")
        for figure in section.figures:
            place = f"In the talk: *{figure.slide}*." if figure.slide else "Not in the talks."
            parts += [f"![{Path(figure.file).stem}](full/{figure.file})", f"{markup.inert(figure.caption)} {place}"]
        if section.tables:
            parts.append("\n".join(f"- [{t.file}](full/{t.file}): {markup.inert(t.caption)}" for t in section.tables))
    return "\n\n".join(parts) + "\n"


def write_readme(root: Path) -> None:
    storage.write_text(root / "figures/README.md", readme(root))
