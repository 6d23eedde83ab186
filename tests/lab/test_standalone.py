"""A notebook that is opened alone: its set-up cell, and the tool that writes it."""

import importlib.machinery
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest
from IPython.core.inputtransformer2 import TransformerManager

from reorderlib.lab import parameters, setup_cells, standalone
from reorderlib.runner import outputs

ROOT = Path(__file__).parents[2]
NAME = "01_data_and_metrics.ipynb"
GITHUB = "https://github.com/OWNER/NAME.git"


@pytest.fixture
def written(workspace):
    """Gives a copy of notebook 01 the cells for an address, and returns it."""
    shutil.copy(ROOT / "notebooks" / NAME, workspace / "notebooks")

    def write(address):
        (workspace / "pyproject.toml").write_text(f"[project.urls]\nRepository = '{address}'" if address else "")
        setup_cells.main()
        return nbformat.read(workspace / "notebooks" / NAME, 4)

    return write


def run_setup(notebook):
    """Execute the set-up cell, and return the magics that it calls instead of running them."""
    source, magics = next(cell.source for cell in notebook.cells if cell.cell_type == "code"), []
    shell = SimpleNamespace(run_line_magic=lambda *call: magics.append(call))
    exec(TransformerManager().transform_cell(source), {"get_ipython": lambda: shell})
    return magics


def test_the_committed_notebooks_are_in_step_with_the_setting():
    assert not [file.name for file in setup_cells.outdated(ROOT)], "run python -m reorderlib.lab.setup_cells"


def test_the_tool_changes_nothing_but_its_own_cells(written, workspace):
    before = nbformat.read(ROOT / "notebooks" / NAME, 4)
    for address, n_cells in [(None, 1), (GITHUB, 2), ("https://example.org/project", 1), (None, 1)]:
        after = written(address)
        nbformat.validate(after)
        title, *rest = (cell for cell in before.cells if not outputs.is_setup(cell))
        assert [after.cells[0], *after.cells[1 + n_cells :]] == [title, *rest]
        assert all(map(outputs.is_setup, after.cells[1 : 1 + n_cells]))
        assert outputs.code_digest(after) == outputs.code_digest(before)
        assert not setup_cells.outdated(workspace)
    jobs = [parameters.read_job(root / "notebooks" / NAME) for root in (ROOT, workspace)]
    assert jobs[0].defaults == jobs[1].defaults


def test_a_published_cell_is_in_step_and_an_edited_one_is_not(written, workspace):
    notebook, file = written(None), workspace / "notebooks" / NAME
    notebook.cells[1].execution_count = 1
    nbformat.write(notebook, file)
    assert not setup_cells.outdated(workspace)
    notebook.cells[1].source += "\nprint()"
    nbformat.write(notebook, file)
    assert list(setup_cells.outdated(workspace)) == [file]


def test_the_badge_leads_to_its_own_notebook(written):
    assert written(GITHUB).cells[1].source.endswith(f"/github/OWNER/NAME/blob/main/notebooks/{NAME})")


@pytest.mark.parametrize("address", ["github.com/OWNER/NAME", "https://example.org/my project"])
def test_an_address_that_pip_could_not_use_is_refused(written, address):
    with pytest.raises(ValueError, match="must be a URL"):
        written(address)


@pytest.mark.parametrize("address", [None, GITHUB])
def test_the_cell_does_nothing_in_a_workspace(written, workspace, capsys, address):
    notebook = written(address)
    capsys.readouterr()
    files, environment = set(workspace.rglob("*")), dict(os.environ)
    assert run_setup(notebook) == []
    assert (set(workspace.rglob("*")), dict(os.environ), Path.cwd()) == (files, environment, workspace)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("found", [None, importlib.machinery.ModuleSpec("reorderlib", None)], ids=["nothing", "folder"])
def test_the_cell_installs_a_missing_library_or_says_why_it_cannot(written, monkeypatch, found):
    unset, known = written(None), written(GITHUB)
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: found)
    with pytest.raises(ImportError, match="no public address yet"):
        run_setup(unset)
    assert run_setup(known) == [("pip", f"install --quiet git+{GITHUB}")]


def test_alone_it_makes_a_workspace_and_finds_it_again(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    standalone.set_up()
    assert Path.cwd() == tmp_path / standalone.FOLDER / "notebooks"
    assert "`!reorderlib run 10`" in capsys.readouterr().out
    assert shutil.which("reorderlib")
    assert list(Path("../figures/full/records").glob("*.parquet"))

    Path(NAME).write_text("edited")
    monkeypatch.chdir(tmp_path)  # as after a restart of the kernel
    standalone.set_up()
    assert Path(NAME).read_text() == "edited"


def test_the_cell_loads_nothing_slow():
    code = "import sys, reorderlib.lab.standalone; sys.exit(bool({'torch', 'pandas', 'nbformat'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)
