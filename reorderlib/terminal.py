"""Printing users' text, which must not be able to steer the terminal."""

import logging
import re
import sys

# Control characters, marks that reverse the direction of writing, and halves of surrogate pairs.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with each control character spelled out, as in `\\x1b`. Tabs and line feeds stay."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def tell(text: str) -> None:
    """Say something beside a command's answer, where a pipe does not take it."""
    print(printable(text), file=sys.stderr)


class Formatter(logging.Formatter):
    """For notices, which name users' files and ids."""

    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))
