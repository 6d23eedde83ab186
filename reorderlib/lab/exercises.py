"""Checking a reader's answers, and putting the folded solutions in their place for tests."""

import dis
import hashlib
import inspect
import math
import re
from numbers import Real
from typing import Any

CORRECT = "Correct."


def _plain(value: Any) -> Any:
    """Arrays, tensors, tuples and ranges as lists, and their numbers as Python's: the kind of container is no error."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    return [_plain(item) for item in value] if isinstance(value, list | tuple | range) else value


def _equal(answer: Any, expected: Any) -> bool:
    if isinstance(expected, str):
        if not isinstance(answer, str):
            raise TypeError("it should be text, between quotes")
        return answer.strip().casefold() == expected.strip().casefold()
    if isinstance(expected, Real):
        if not isinstance(answer, Real):
            raise TypeError("it should be one number, without quotes")
        # Three decimals will do, unless the number is so small that they say little about it.
        tolerance = min(1e-3, abs(float(expected)) / 10) or 1e-3
        return math.isclose(answer, expected, abs_tol=tolerance)
    if isinstance(expected, list):
        if not isinstance(answer, list):
            raise TypeError("it should be a list")
        return len(answer) == len(expected) and all(map(_equal, answer, expected))
    return bool(answer == expected)


def digest_of(number: Any) -> str:
    """What stands in a check for a number, to three decimals, so that the check does not show it."""
    if not isinstance(number := _plain(number), Real):
        raise TypeError("it should be one number, without quotes")
    return hashlib.sha256(str(round(float(number), 3) + 0.0).encode()).hexdigest()[:8]  # adding 0 turns -0 into 0


def _is_blank(answer: Any) -> bool:
    """Whether it is `...`, or a function whose body is still `...`."""
    if inspect.isfunction(answer):
        steps = [step for step in dis.get_instructions(answer) if step.opname not in ("RESUME", "NOP", "RETURN_VALUE")]
        return [step.argval for step in steps] in ([None], [...])
    return answer is None or answer is ...


def check(answer: Any, expected: Any = None, *, digest: str | None = None) -> None:
    """Say whether an answer equals `expected`, or satisfies it if that is a function, or has the `digest`."""
    if _is_blank(answer):
        print("Not answered yet.")
        return
    try:
        if digest:
            right = digest_of(answer) == digest
        elif callable(expected):
            right = bool(expected(answer.tolist() if hasattr(answer, "tolist") else answer))
        else:
            right = _equal(_plain(answer), _plain(expected))
    except Exception as error:  # an answer can be anything, and can fail in any way
        print(f"Not right yet: your answer does not fit the question ({type(error).__name__}: {error}).")
        return
    print(CORRECT if right else "Not right yet.")


def fill_in(notebook: Any) -> None:
    """In each cell tagged "exercise", replace what stands above the check with the next cell's solution."""
    for cell, following in zip(notebook.cells, notebook.cells[1:], strict=False):
        if "exercise" in cell.metadata.get("tags", []):
            solution = re.search(r"```python\n(.*?)```", following.source, re.DOTALL)
            if not solution or "lab.check(" not in cell.source:
                raise ValueError(f"this exercise lacks a lab.check or a solution below it:\n{cell.source}")
            cell.source = solution[1] + cell.source[cell.source.index("lab.check(") :]
