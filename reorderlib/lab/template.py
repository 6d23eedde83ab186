"""A new workspace, copied from the files that come with the package."""

import shutil
from pathlib import Path

from reorderlib import packaged, storage

_TEMPLATE = ("notebooks", "figures/full")
_IGNORED = ("/runs/", "/figures/*/", "!/figures/full/", ".ipynb_checkpoints/", "__pycache__/")


def _drop_solutions(file: Path) -> None:
    """A solution is the Markdown cell after a cell tagged "exercise"."""
    import nbformat  # slow to load, and only this needs it

    notebook = nbformat.read(file, nbformat.NO_CONVERT)
    kept, after_exercise = [], False
    for cell in notebook.cells:
        if not (after_exercise and cell.cell_type == "markdown"):
            kept.append(cell)
        after_exercise = "exercise" in cell.metadata.get("tags", [])
    notebook.cells = kept
    nbformat.write(notebook, file)


def init(target: Path, *, student: bool = False) -> None:
    """Copy the notebooks and the stored records into a new workspace. Nothing is overwritten.

    A `student`'s copy has the exercises without their solutions.
    """
    source = packaged.template()
    for part in _TEMPLATE:
        if (target / part).exists():
            raise FileExistsError(f"{target / part} already exists; choose another folder")
    try:
        for part in _TEMPLATE:
            with storage.replacing(target / part) as temporary:
                shutil.copytree(source / part, temporary, ignore=shutil.ignore_patterns(".*", "__pycache__"))
                if student:
                    for notebook in temporary.glob("*.ipynb"):
                        _drop_solutions(notebook)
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
