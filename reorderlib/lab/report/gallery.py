"""The figures and tables that a profile's runs left, by notebook; and `figures/README.md`, their page for `full`."""

import json
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reorderlib import storage
from reorderlib.lab import settings, workspace
from reorderlib.lab.tables import markup


@dataclass(frozen=True)
class Exhibit:
    """A figure or a table on disk."""

    path: Path
    caption: str
    slide: str  # its place in the talk, if it has one
    commands: dict[str, str]  # by what each does


@dataclass(frozen=True)
class Section:
    """What one notebook drew."""

    notebook: str
    title: str
    code: str = ""
    command: str = ""  # that runs it
    answers_slides: bool = False  # it has figures for a talk's slides, whether or not they have been drawn
    is_private: bool = False
    figures: dict[str, Exhibit] = field(default_factory=dict)  # by file name
    tables: list[Exhibit] = field(default_factory=list)


def _command(saved: dict[str, Any], profile: str, number: str) -> str:
    return str(saved.get("command", f"reorderlib run --profile {shlex.quote(profile)} {number}"))


def _switches(saved: dict[str, Any]) -> str:
    """What makes a run compute the results that it took from stored ones."""
    return "".join(f" --set {name}=false" for name in ("reuse", "stored") if saved.get("parameters", {}).get(name))


def _commands(root: Path, saved: dict[str, Any], profile: str, number: str) -> dict[str, str]:
    """A run that takes stored results only draws. Those that `stored` stands for were made by the `full` run."""
    commands = {"Redraw it from the stored results": _command(saved, profile, number)} if _switches(saved) else {}
    if saved.get("parameters", {}).get("stored") and (of_full := settings.read(root / "figures/full", number)):
        saved, profile = of_full, "full"
    return commands | {"Compute it anew": _command(saved, profile, number) + _switches(saved)}


def _sources(notebook: dict[str, Any], kind: str) -> list[str]:
    return ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == kind]


def _section(root: Path, path: Path, profile: str, private: bool) -> Section:
    number, notebook = path.name[:2], json.loads(path.read_bytes())
    folder = workspace.figures(root, profile, number) if private else root / "figures" / profile
    saved = settings.read(folder, number)
    slides = notebook["metadata"].get("reorderlib", {}).get("slides", {})
    exhibits = [
        Exhibit(folder / file, caption, slides.get(Path(file).stem[3:], ""), _commands(root, saved, profile, number))
        for file, caption in saved.get("captions", {}).items()
        if (folder / file).exists()
    ]
    opening = next(iter(_sources(notebook, "markdown")), "")
    return Section(
        notebook=path.stem,
        title=opening.partition("\n")[0].removeprefix("# ") if opening.startswith("# ") else path.stem,
        code="\n".join(_sources(notebook, "code")),
        command=_command(saved, profile, number),
        answers_slides=bool(slides),
        is_private=settings.is_private(saved),
        figures={exhibit.path.name: exhibit for exhibit in exhibits if exhibit.path.suffix == ".png"},
        tables=[exhibit for exhibit in exhibits if exhibit.path.suffix == ".md"],
    )


def sections(root: Path, profile: str, *, private: bool = False) -> dict[str, Section]:
    """A section for each notebook, by number. With `private`, runs on a user's own files count too."""
    files = sorted(root.glob("notebooks/[0-9][0-9]_*.ipynb"))
    return {path.name[:2]: _section(root, path, profile, private) for path in files}


def readme(root: Path) -> str:
    """The text of `figures/README.md`."""
    parts = [
        "# Figures",
        "The figures and tables of the `full` profile, whose runs write this page. Each figure is also there as PDF, "
        "and each table as CSV and LaTeX. [`scores.csv`](full/scores.csv) has the headline numbers.",
        "*The talk* is the slides with which a paper's authors presented it. "
        "[The report](../docs/report.md) shows these figures beside the claims.",
    ]
    for number, section in sections(root, "full").items():
        if section.figures or section.tables or section.answers_slides:
            parts.append(f"## [{section.title}](../notebooks/{section.notebook}.ipynb)")
        if section.answers_slides and not section.figures:
            parts.append(f"Its figures are not drawn yet: `reorderlib run --profile full {number}`.")
        for name, figure in section.figures.items():
            place = f"In the talk: *{figure.slide}*." if figure.slide else "Not in the talks."
            parts += [f"![{figure.path.stem}](full/{name})", f"{markup.inert(figure.caption)} {place}"]
        if tables := [f"- [{t.path.name}](full/{t.path.name}): {markup.inert(t.caption)}" for t in section.tables]:
            parts.append("\n".join(tables))
    return "\n\n".join(parts) + "\n"


def write_readme(root: Path) -> None:
    storage.write_text(root / "figures/README.md", readme(root))
