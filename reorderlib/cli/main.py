"""The `reorderlib` command. Each subcommand imports what it needs, so that the others start at once."""

import argparse
import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence

from reorderlib import __version__, terminal
from reorderlib.cli import (
    check,
    common,
    compare,
    evaluate,
    export,
    fetch,
    init,
    order,
    report,
    run,
    score,
    train,
    words,
)
from reorderlib.errors import Unavailable

COMMANDS = (order, check, score, words, export, evaluate, train, run, compare, report, init, fetch)


def parser() -> argparse.ArgumentParser:
    """Every subcommand and its options."""
    top = argparse.ArgumentParser("reorderlib", description="Order and coherence in text: four papers, reproduced.")
    top.add_argument("--version", action="version", version=f"reorderlib {__version__}")
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    for command in COMMANDS:
        command.add_parser(commands)
    return top


class _Notices(terminal.Formatter):
    """The library's notices, with their options as flags."""

    def __init__(self, args: argparse.Namespace) -> None:
        super().__init__()
        self.args = args

    def format(self, record: logging.LogRecord) -> str:
        return common.as_flags(super().format(record), self.args)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand. What the user can mend is reported without a traceback."""
    args = parser().parse_args(argv)
    atexit.register(gc.freeze)  # Python would spend a second searching torch's objects for garbage, only to exit
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal's encoding may lack the user's script
    if logging.lastResort:  # what prints the library's notices
        logging.lastResort.setFormatter(_Notices(args))
    try:
        return int(args.command(args))
    except BrokenPipeError:  # as in `reorderlib order FILE | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (Unavailable, ValueError, OSError) as error:
        terminal.tell(f"reorderlib: {common.as_flags(str(error), args)}")
        return 2
    except KeyboardInterrupt as interruption:  # a command that streams says in it how far it came
        detail = "The same command goes on from the last checkpoint." if args.command is run.run else interruption
        terminal.tell(f"\nInterrupted. {detail}".rstrip())
        return 130
