"""A new workspace, copied from the files that come with the package."""

import re
import shutil
from pathlib import Path
from typing import Any

from reorderlib import packaged, storage
from reorderlib.lab import links

_TEMPLATE = ("notebooks", "figures/full")
_IGNORED = ("/runs/", "/figures/*/", "!/figures/full/", ".ipynb_checkpoints/", "__pycache__/")
#: A checkout's commands, and what does the same where the package is installed.
_COMMANDS = {
    r"\./run_all\.sh --setup": 'pip install ".[lab]"',
    r"\./run_all\.sh --lab": "jupyter lab",
    r"\./run_all\.sh --test": "pytest",
    r"\./run_all\.sh": "reorderlib run",
    r"\.venv/bin/reorderlib": "reorderlib",
}


def _without_solutions(cells: list[Any]) -> list[Any]:
    """A solution is the Markdown cell after a cell tagged "exercise"."""
    kept, after_exercise = [], False
    for cell in cells:
        if not (after_exercise and cell.cell_type == "markdown"):
            kept.append(cell)
        after_exercise = "exercise" in cell.metadata.get("tags", [])
    return kept


def without_checkout(markdown: str) -> str:
    """A page's commands as they are in a workspace that has no run_all.sh."""
    for command, installed in _COMMANDS.items():
        markdown = re.sub(command, installed, markdown)
    return markdown


def _new_place(place: str) -> str:
    """All that we add lies in `notebooks/`, so that it can meet no README.md or docs/ of the user's."""
    return place if place.startswith(tuple(f"{part}/" for part in _TEMPLATE)) else links.MANUAL + place


def _adapted(markdown: str, page: str, target: Path) -> str:
    """A page as it reads in the workspace `target`. What it links to is copied there, or else the link is dropped."""

    def relink(link: links.Link) -> str:
        copy = target / _new_place(link.place)
        if not copy.exists() and (file := links.ours(link.place)):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)  # first, since pages link to each other
            if file.suffix == ".md":
                copy.write_text(_adapted(file.read_text(encoding="utf-8"), link.place, target), encoding="utf-8")
        return link.markdown(_new_place(page), _new_place(link.place)) if copy.exists() else link.text

    return links.rewrite(without_checkout(markdown), page, relink)


def _adapt_notebook(file: Path, target: Path, student: bool) -> None:
    import nbformat  # slow to load, and only this needs it

    def adapted(markdown: str) -> str:
        return _adapted(markdown, f"notebooks/{file.name}", target)

    notebook = nbformat.read(file, nbformat.NO_CONVERT)
    if student:
        notebook.cells = _without_solutions(notebook.cells)
    for cell in notebook.cells:
        links.rewrite_cell(cell, adapted, adapted)
    nbformat.write(notebook, file)


def init(target: Path, *, student: bool = False) -> None:
    """Copy the notebooks, the stored results and the manual into a new workspace. Nothing is overwritten.

    A `student`'s copy has the exercises without their solutions.
    """
    source = packaged.template()
    for part in _TEMPLATE:
        if (target / part).exists():
            raise FileExistsError(f"{target / part} already exists; choose another folder")
    try:
        # The parts are made aside, so that an interruption leaves no student's copy that still has solutions.
        with storage.replacing(target / "notebooks") as notebooks:
            for part in _TEMPLATE:
                ignored = shutil.ignore_patterns(".*", "__pycache__")
                shutil.copytree(source / part, notebooks.parent / part, ignore=ignored)
            for file in sorted(notebooks.glob("*.ipynb")):
                _adapt_notebook(file, notebooks.parent, student)
            with storage.replacing(target / "figures/full") as figures:
                shutil.move(notebooks.parent / "figures/full", figures)
        _ignore_outputs(target / ".gitignore")
    except OSError as error:
        for part in _TEMPLATE:  # so that the command can be tried again
            storage.remove(target / part)
        cause = error.args[0][0][2] if isinstance(error, shutil.Error) else error  # it lists every file
        raise OSError(f"could not write to {target}: {cause}") from error


def _ignore_outputs(file: Path) -> None:
    """Keep out of git what can hold a user's text: executed notebooks, models, and all figures but those of `full`."""
    lines = file.read_text(encoding="utf-8").splitlines() if file.exists() else []
    storage.write_text(file, "\n".join([*lines, *(line for line in _IGNORED if line not in lines), ""]))
