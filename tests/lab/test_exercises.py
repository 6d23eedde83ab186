import numpy as np
import pandas as pd
import pytest

from reorderlib import lab, permutations
from reorderlib.lab import exercises

RIGHT, WRONG, HINT = "Correct.", "Not right yet.", "does not fit the question"


def sorts(order):
    return permutations.apply(order, ["c", "a", "b"]) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("answer", "expected", "said"),
    [
        (..., 3, "Not answered"),
        (np.array([2, 0, 1]), [2, 0, 1], RIGHT),
        (pd.Series([2, 0, 1]), [2, 0, 1], RIGHT),
        ((2, 0, 1), [2, 0, 1], RIGHT),
        (range(3), [0, 1, 2], RIGHT),
        ([2, 0], [2, 0, 1], WRONG),
        ("2 0 1", [2, 0, 1], "a list"),
        (np.array([1, 2, 0]), sorts, RIGHT),
        ([0, 2, 1], sorts, WRONG),
        ([2, 3, 1], sorts, HINT),
        (["a", "b", "c"], sorts, HINT),
        ("100.8", lambda hours: round(hours) == 101, HINT),
        ("0.5", 0.5, "without quotes"),
        (0.008, 1 / 120, RIGHT),
        (0.001, 1 / 720, RIGHT),
        (0.002, 1 / 720, WRONG),
        (0, 1 / 5040, WRONG),
        (0.478, 0.4783, RIGHT),
        (0.48, 0.4783, WRONG),
        (np.float32(0), 0.0, RIGHT),
        (900.0000001, 900, RIGHT),
        (float("nan"), 900, WRONG),
        (" Inconclusive", "inconclusive", RIGHT),
        ("contradicted", "inconclusive", WRONG),
    ],
)
def test_an_answer_is_right_or_gets_a_hint(answer, expected, said, capsys):
    lab.check(answer, expected)
    assert said in capsys.readouterr().out


@pytest.mark.parametrize(
    ("answer", "said"), [(0.9**7, "Correct"), (0.478, "Correct"), (0.48, "Not right yet."), ("0.478", "without quotes")]
)
def test_a_check_can_hide_its_number(answer, said, capsys):
    lab.check(answer, digest=exercises.digest_of(0.4783))
    assert said in capsys.readouterr().out


def test_a_function_that_is_still_empty_is_not_an_answer(capsys):
    def empty(x):
        """To be written."""
        ...

    for function in (empty, lambda x: ..., lambda x: x, lambda x: 2):
        lab.check(function, lambda f: f(2) == 2)
    assert capsys.readouterr().out.splitlines() == ["Not answered yet."] * 2 + ["Correct."] * 2


def doubles(function):
    return all(function(x) == 2 * x for x in (2, 3, 4))


def test_wrong_homework_shows_the_failing_case(capsys):
    def double(x):
        return x**2

    def with_a_message(function):
        if function(3) != 6:
            raise AssertionError("3 should give 6")

    lab.check(double, doubles)
    lab.check(double, with_a_message)
    assert capsys.readouterr().out.splitlines() == [
        "Not right yet. The check stopped after double(3), which gave 9.",
        "Not right yet: 3 should give 6",
    ]


def test_a_students_own_error_shows_its_line(capsys):
    def double(x):
        return [0, 2, 4][x]

    lab.check(double, doubles)
    assert capsys.readouterr().out.splitlines() == [
        f"Not right yet: double(3) raised an error in line {double.__code__.co_firstlineno + 1}:",
        "    return [0, 2, 4][x]",
        "IndexError: list index out of range",
    ]
    lab.check(lambda x, y: x, doubles)
    assert HINT in capsys.readouterr().out
