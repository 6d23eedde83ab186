"""Checking a reader's answers, and putting the folded solutions in their place for tests."""

import dis
import functools
import hashlib
import inspect
import math
import re
import reprlib
import textwrap
import traceback
from collections.abc import Callable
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
        rounded = round(float(expected), 3) or expected
        return math.isclose(answer, expected, abs_tol=tolerance) or math.isclose(answer, rounded)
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


def _watched(function: Callable[..., Any], last_call: dict[str, Any]) -> Callable[..., Any]:
    """The same function, which notes its latest arguments and, if it gets that far, its result."""

    @functools.wraps(function)
    def watched(*args: Any, **options: Any) -> Any:
        last_call.clear()
        last_call.update(function=function, args=args, options=options)
        last_call["result"] = function(*args, **options)
        return last_call["result"]

    return watched


def _brief(value: Any) -> str:
    limits = reprlib.Repr()
    limits.maxlist = limits.maxtuple = limits.maxdict = 12
    limits.maxstring = limits.maxother = 120
    return textwrap.shorten(limits.repr(value), 400, placeholder=" ...")


def _in_words(call: dict[str, Any]) -> str:
    arguments = [*map(_brief, call["args"]), *(f"{name}={_brief(value)}" for name, value in call["options"].items())]
    return f"{call['function'].__name__}({', '.join(arguments)})"


def _explain(error: Exception, last_call: dict[str, Any]) -> str:
    """Whose error it is decides what helps: the reader's own line, or the checker's failing case."""
    raised = f"{type(error).__name__}: {error}".removesuffix(": ")
    if last_call and "result" not in last_call:
        file = last_call["function"].__code__.co_filename  # in a notebook, the cell
        own = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
        frames = [frame for frame in own if frame.name == last_call["function"].__name__]
        if frames:  # or else the call did not fit the function's parameters
            where = f"in line {own[-1].lineno}:\n    {own[-1].line}"
            return f"Not right yet: {_in_words(last_call)} raised an error {where}\n{raised}"
    if isinstance(error, AssertionError):
        return f"Not right yet: {error}" if str(error) else _wrong(last_call)
    return f"Not right yet: your answer does not fit the question ({raised})."


def _wrong(last_call: dict[str, Any]) -> str:
    if "result" not in last_call:
        return "Not right yet."
    return f"Not right yet. The check stopped after {_in_words(last_call)}, which gave {_brief(last_call['result'])}."


def check(answer: Any, expected: Any = None, *, digest: str | None = None) -> None:
    """Say whether an answer equals `expected`, or satisfies it if that is a function, or has the `digest`.

    Such a function returns whether the answer is right. To show a failing case, it can `assert` with a message.
    """
    if _is_blank(answer):
        print("Not answered yet.")
        return
    last_call: dict[str, Any] = {}
    try:
        if digest:
            right = digest_of(answer) == digest
        elif callable(expected) and inspect.isfunction(answer):
            right = bool(expected(_watched(answer, last_call)))
        elif callable(expected):
            right = bool(expected(answer.tolist() if hasattr(answer, "tolist") else answer))
        else:
            right = _equal(_plain(answer), _plain(expected))
    except Exception as error:  # an answer can be anything, and can fail in any way
        print(_explain(error, last_call))
        return
    print(CORRECT if right else _wrong(last_call))


def fill_in(notebook: Any) -> None:
    """In each cell tagged "exercise", replace what stands above the check with the next cell's solution."""
    for cell, following in zip(notebook.cells, notebook.cells[1:], strict=False):
        if "exercise" in cell.metadata.get("tags", []):
            solution = re.search(r"```python\n(.*?)```", following.source, re.DOTALL)
            if not solution or "lab.check(" not in cell.source:
                raise ValueError(f"this exercise lacks a lab.check or a solution below it:\n{cell.source}")
            cell.source = solution[1] + cell.source[cell.source.index("lab.check(") :]
