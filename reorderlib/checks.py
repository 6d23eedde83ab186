"""Refusing what Python would iterate without complaint, but not as the caller meant."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

T = TypeVar("T")


def is_list(value: object, what: str, *, ordered: bool = True, letters: bool = False) -> None:
    """Raise unless `value` can stand for a list. A string would give its letters, and a table its column names.

    With `letters`, a string such as "BAC" does stand for its letters.
    """
    if type(value) in (list, tuple):  # the usual case, and some callers are hot loops
        return
    if letters and isinstance(value, str) and value.isalnum():
        return
    if isinstance(value, str | bytes):
        raise TypeError(f"{what} must be a list, not the string {value[:30]!r}; split it, or put it in a list")
    if isinstance(value, Mapping) or hasattr(value, "columns"):
        raise TypeError(f"{what} must be a list, not a {type(value).__name__}; pass its values or one of its columns")
    if ordered and isinstance(value, set | frozenset):
        raise TypeError(f"{what} must be a list, not a set, which has no order")


def as_lists(rows: Iterable[Iterable[T]], what: str) -> list[list[T]]:
    """A list of lists, checked at both levels."""
    is_list(rows, what, ordered=False)
    rows = list(rows)
    for row in rows:
        is_list(row, f"each of {what}")
    return [list(row) for row in rows]
