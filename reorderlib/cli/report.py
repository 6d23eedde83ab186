"""`reorderlib report`: write the report alone, as one folder. It runs no notebook and loads no model."""

import argparse
from pathlib import Path

from reorderlib.cli import common
from reorderlib.lab import workspace


def run(args: argparse.Namespace) -> int:
    from reorderlib.lab.report import site

    print(f"Report: {site.export(workspace.root(), args.folder, args.profile)}")
    return 0


def add_parser(commands: common.Commands) -> None:
    parser = common.add_command(commands, "report", run, "write the report as one folder")
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    parser.add_argument("--profile", help="a profile or a named run (default: the committed figures and notebooks)")
