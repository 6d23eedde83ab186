"""Reading an executed notebook: did it really finish, and what of it is worth committing?"""

import copy
import hashlib
from typing import Any

from reorderlib.lab import exercises
from reorderlib.lab.cells import is_setup, still


def _code_cells(notebook: Any) -> list[Any]:
    cells = (cell for cell in notebook.cells if cell.cell_type == "code")
    return [cell for cell in cells if "injected-parameters" not in cell.metadata.get("tags", [])]


def _error(outputs: list[Any]) -> str | None:
    errors = (f"{output['ename']}: {output['evalue']}" for output in outputs if output["output_type"] == "error")
    return next(errors, None)


def _finished(cell: Any) -> bool:
    """papermill calls a cell complete even if the kernel died in it. Only the kernel's reply shows that it is."""
    unanswered = "execution" in cell.metadata and "shell.execute_reply" not in cell.metadata["execution"]
    return not (unanswered or cell.execution_count is None or cell.metadata.get("papermill", {}).get("exception"))


def failure(notebook: Any, solutions: bool = False) -> str | None:
    """Why a run does not count. papermill itself overlooks `sys.exit(0)` and errors inside widgets."""
    for k, cell in enumerate(_code_cells(notebook), 1):
        where = f"code cell {k} ({cell.source.strip().partition(chr(10))[0][:60]})"
        if error := _error(cell.outputs):
            return f"{where}: {error}"
        if cell.source.strip() and not _finished(cell):
            return f"{where} did not finish: the kernel died or never started (too little memory?)"
        said = "".join(output.get("text", "") for output in cell.outputs)
        if solutions and "exercise" in cell.metadata.get("tags", []) and exercises.CORRECT not in said:
            return f"{where}: the solution does not pass its check"
    for state in notebook.metadata.get("widgets", {}).values():
        for widget in state["state"].values():
            if error := _error(widget["state"].get("outputs", [])):
                return f"a widget's callback: {error}"
    return None


def code_digest(notebook: Any) -> str:
    """Changes whenever a code cell does, but for the set-up cell, on which no output depends."""
    sources = (cell.source for cell in _code_cells(notebook) if not is_setup(cell))
    return hashlib.sha256("\0".join(sources).encode()).hexdigest()[:16]


def with_outputs(source: Any, executed: Any) -> Any:
    """The source notebook with the executed one's outputs, and none of its timings or widget state."""
    if code_digest(source) != code_digest(executed):
        raise ValueError("the notebook's code changed during the run, so these outputs are not its own")
    published = copy.deepcopy(source)
    for count, (cell, ran) in enumerate(zip(_code_cells(published), _code_cells(executed), strict=True), 1):
        cell.execution_count, cell.outputs = count, still(ran.outputs)
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = count
    published.metadata.pop("widgets", None)
    published.metadata.setdefault("reorderlib", {})["outputs_of"] = code_digest(source)
    return published
