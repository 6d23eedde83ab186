"""Checking a reader's answers, and putting the folded solutions in their place for tests."""

import math
import re
from typing import Any

CORRECT = "Correct."


def check(answer: Any, expected: Any) -> None:
    """Say whether an answer equals `expected` or, if that is a function, satisfies it."""
    if answer is None or answer is ...:
        print("Not answered yet.")
        return
    if callable(expected):
        right = expected(answer)
    else:
        right = math.isclose(answer, expected, abs_tol=1e-3) if isinstance(expected, float) else answer == expected
    print(CORRECT if right else "Not right yet. The solution is folded below.")


def fill_in(notebook: Any) -> None:
    """In each cell tagged "exercise", replace what stands above the check with the next cell's solution."""
    for cell, following in zip(notebook.cells, notebook.cells[1:], strict=False):
        if "exercise" in cell.metadata.get("tags", []):
            solution = re.search(r"```python\n(.*?)```", following.source, re.DOTALL)
            if not solution or "lab.check(" not in cell.source:
                raise ValueError(f"this exercise lacks a lab.check or a solution below it:\n{cell.source}")
            cell.source = solution[1] + cell.source[cell.source.index("lab.check(") :]
