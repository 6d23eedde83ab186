"""Small notebooks for tests of the runner."""

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

PARAMETERS = 'profile = "quick"\nsteps = 1\nrate = 0.1\nflag = True\ncorpus = "sample"\nmodel = ""'


def write(workspace, name, *cells, needs=(), parameters=PARAMETERS):
    cells = [new_code_cell(parameters, metadata={"tags": ["parameters"]}), *map(new_code_cell, cells)]
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}
    notebook = new_notebook(cells=cells, metadata={**metadata, "reorderlib": {"needs": list(needs)}})
    nbformat.write(notebook, workspace / "notebooks" / f"{name}.ipynb")
