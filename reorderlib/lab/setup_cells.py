"""For maintainers: `python -m reorderlib.lab.setup_cells` writes every notebook's set-up cell and Colab badge.

Both follow from one setting, `Repository` under `[project.urls]` in pyproject.toml.
"""

import re
import sys
import tomllib
from pathlib import Path
from typing import Any
from urllib.parse import quote

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell

from reorderlib import storage
from reorderlib.errors import Unavailable
from reorderlib.lab import workspace
from reorderlib.lab.cells import SETUP_TAG, is_setup

_CODE = """\
# Set-up for a notebook that is opened alone, as on Colab. Inside the project this does nothing.
from importlib.util import find_spec

if not getattr(find_spec("reorderlib"), "origin", None):  # a mere folder of that name has no origin
    {install}
from reorderlib.lab import standalone

standalone.set_up()"""
_NO_ADDRESS = (
    'raise ImportError("reorderlib has no public address yet. Run `%pip install GIT_URL_OR_WHEEL`, then this cell.")'
)
_BADGE = (
    "[![Open in Colab](https://colab.research.google.com/assets/colab-badge.svg)]"
    "(https://colab.research.google.com/github/{project}/blob/main/notebooks/{name})"
)


def repository(root: Path) -> str | None:
    """The address that git can clone the project from, if it has one."""
    project = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8")).get("project", {})
    address: str | None = project.get("urls", {}).get("Repository")
    # It becomes part of a command line, where a space, a quote or a brace would mean something else.
    if address is not None and not re.fullmatch(r"(https?|ssh|file)://[\w./:@%~+-]+", address):
        raise ValueError(f"Repository in pyproject.toml must be a URL that git can clone, not {address!r}")
    return address


def _cells(name: str, address: str | None) -> list[Any]:
    """The cells for the notebook of this file name. Fixed ids keep a second run from changing anything."""
    install = f"%pip install --quiet git+{address}" if address else _NO_ADDRESS
    cells = [new_code_cell(_CODE.format(install=install), id="setup-code")]
    # Colab opens the notebooks of no other host by a link.
    if on_github := re.fullmatch(r"https://github\.com/([^/]+/[^/]+?)(\.git)?/?", address or ""):
        cells.insert(0, new_markdown_cell(_BADGE.format(project=on_github[1], name=quote(name)), id="setup-badge"))
    for cell in cells:
        cell.metadata.tags = [SETUP_TAG]
    return cells


def _in_step(notebook: Any, name: str, address: str | None) -> list[Any]:
    """A notebook's cells, with the set-up just above its first code. One that is up to date stays as it is."""
    earlier = {cell.source: cell for cell in notebook.cells if is_setup(cell)}
    others = [cell for cell in notebook.cells if not is_setup(cell)]
    at = next((k for k, cell in enumerate(others) if cell.cell_type == "code"), len(others))
    return [*others[:at], *(earlier.get(cell.source, cell) for cell in _cells(name, address)), *others[at:]]


def outdated(root: Path) -> dict[Path, Any]:
    """The notebooks that are out of step with the setting, each as it should be."""
    address, found = repository(root), {}
    for file in sorted(root.glob("notebooks/*.ipynb")):
        notebook = nbformat.read(file, as_version=4)
        if (cells := _in_step(notebook, file.name, address)) != notebook.cells:
            notebook.cells = cells
            found[file] = notebook
    return found


def main() -> None:
    """Bring the notebooks of the current checkout into step. Their other cells and outputs stay."""
    root = workspace.root()
    changed = outdated(root)
    for file, notebook in changed.items():
        storage.write_text(file, nbformat.writes(notebook) + "\n")
    print(f"Notebooks changed: {len(changed)}.")
    if not repository(root):
        print("pyproject.toml names no Repository, so the cells cannot install reorderlib, and there are no badges.")


if __name__ == "__main__":
    try:
        main()
    except (Unavailable, ValueError, OSError) as error:
        sys.exit(str(error))
