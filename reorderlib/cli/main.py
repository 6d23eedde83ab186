"""The `reorderlib` command. Each subcommand imports what it needs, so that the others start at once."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence

from reorderlib import __version__, terminal
from reorderlib.cli import compare, evaluate, export, fetch, init, order, report, run, score, train, words
from reorderlib.errors import Unavailable

COMMANDS = (order, score, words, export, evaluate, train, run, compare, report, init, fetch)


def parser() -> argparse.ArgumentParser:
    """Every subcommand and its options."""
    top = argparse.ArgumentParser("reorderlib", description="Order and coherence in text: four papers, reproduced.")
    top.add_argument("--version", action="version", version=f"reorderlib {__version__}")
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    for command in COMMANDS:
        command.add_parser(commands)
    return top


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand. What the user can mend is reported without a traceback."""
    args = parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal's encoding may lack the user's script
    if logging.lastResort:  # what prints the library's notices
        logging.lastResort.setFormatter(terminal.Formatter())
    try:
        return int(args.command(args))
    except BrokenPipeError:  # as in `reorderlib order FILE | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (Unavailable, ValueError, OSError) as error:
        print(terminal.printable(f"reorderlib: {error}"), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nInterrupted. The same command goes on from the last checkpoint.", file=sys.stderr)
        return 130
