"""What the subcommands share: their parsers' common options, reading a user's file, and choosing a model."""

import argparse
import contextlib
import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

from reorderlib import terminal
from reorderlib.errors import Unavailable
from reorderlib.lab import workspace

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
READING = {
    "format": "text, markdown, subtitles, eos, csv or json (default: from the name or the content)",
    "encoding": "such as cp1251 (default: UTF-8, UTF-16 or cp1252, as found)",
    "layout": "lines (a sentence a line), prose, or documents (a document a line)",
    "column": "the column or key with the text; '*' if there is no header and every cell is a sentence",
    "id-column": "the column or key with the ids; '' to number the documents",
    "delimiter": "between the cells of a table",
    "quoting": "csv (quotation marks enclose cells) or none (they are text)",
    "language": "a code such as de, for splitting prose into sentences (default: en)",
}


def add_command(
    commands: Commands, name: str, run: Callable[[argparse.Namespace], int], summary: str
) -> argparse.ArgumentParser:
    """A subcommand's parser. `run` gets the parsed arguments, and returns the exit status."""
    parser = commands.add_parser(name, help=summary, description=summary)
    parser.set_defaults(command=run)
    return parser


def add_reading(parser: argparse.ArgumentParser, options: Iterable[str] = READING) -> None:
    """The options that say how to read a file."""
    for option in options:
        parser.add_argument(f"--{option}", help=READING[option])


def add_input(parser: argparse.ArgumentParser, options: Iterable[str] = READING) -> None:
    """The arguments of a command that reads one file and can answer in JSON."""
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="default: standard input")
    parser.add_argument("--json", action="store_true", help="write JSON lines")
    add_reading(parser, options)


def open_file(file: str) -> contextlib.AbstractContextManager[BinaryIO]:
    return contextlib.nullcontext(sys.stdin.buffer) if file == "-" else Path(file).open("rb")


def name_of(file: str) -> str:
    return "standard input" if file == "-" else file


def label(name: str) -> str:
    """An id or a file's name, as it can stand within one line or cell."""
    return terminal.printable(name).replace("\n", r"\n").replace("\t", r"\t")


def json_line(row: dict[str, Any]) -> str:
    return json.dumps(row) + "\n"


def reading(args: argparse.Namespace) -> dict[str, Any]:
    """The options for reading a file that were given."""
    names = [option.replace("-", "_") for option in READING]
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}


def as_flags(message: str, args: argparse.Namespace) -> str:
    """The library names an option in backticks, as in `id_column`. In a terminal that is --id-column."""
    for option in (*READING, "unit", "votes", "best", "beam-size"):
        if hasattr(args, name := option.replace("-", "_")):
            message = message.replace(f"`{name}`", f"--{option}")
    return message


def add_precision(parser: argparse.ArgumentParser) -> None:
    """The option for the precision of a trained model's matrix products."""
    about = "of a trained model (default: auto, which is bfloat16 where the processor has it)"
    parser.add_argument("--precision", choices=["auto", "float32", "bfloat16"], default="auto", help=about)


def add_model(parser: argparse.ArgumentParser, what: str, default: str) -> None:
    """The options that choose a model."""
    parser.add_argument("--model", help=f"{what} (default: {default})")
    parser.add_argument("--profile", help="use the model that the notebooks trained under this profile")
    add_precision(parser)


def model(args: argparse.Namespace, *, kept_as: str) -> str | Path | None:
    """`--model`, or else what a notebook kept under `--profile`. None stands for the packaged model."""
    if args.model or not args.profile:
        return args.model or None
    if folder := workspace.trained(kept_as, args.profile):
        terminal.tell(f"Using {folder}")
        return folder
    command = f"reorderlib run --profile {args.profile}"
    raise Unavailable(f"there is no trained model here: `{command}` makes one, or give --model")
