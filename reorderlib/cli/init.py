"""`reorderlib init`: copy the notebooks into a new folder."""

import argparse
import shlex
from pathlib import Path

from reorderlib.cli import common
from reorderlib.lab import template


def run(args: argparse.Namespace) -> int:
    template.init(args.folder, student=args.student)
    print(
        f"The notebooks are in {args.folder / 'notebooks'}. Next: cd {shlex.quote(str(args.folder))} && reorderlib run"
    )
    return 0


def add_parser(commands: common.Commands) -> None:
    parser = common.add_command(commands, "init", run, "copy the notebooks into a new folder")
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--student", action="store_true", help="leave out the exercises' solutions")
