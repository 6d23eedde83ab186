"""`reorderlib compare`: show what differs between two runs."""

import argparse
from pathlib import Path

from reorderlib import terminal
from reorderlib.cli import common
from reorderlib.lab import workspace


def run(args: argparse.Namespace) -> int:
    from reorderlib.cli import comparison

    print(terminal.printable(comparison.report(workspace.root(args.workspace), args.a, args.b)))
    return 0


def add_parser(commands: common.Commands) -> None:
    parser = common.add_command(commands, "compare", run, "show what differs between two runs, in settings and results")
    parser.add_argument("a", metavar="A", help="a profile, or a run's --name")
    parser.add_argument("b", metavar="B")
    parser.add_argument("--workspace", type=Path, metavar="DIR", help="the folder with notebooks/ (default: this one)")
