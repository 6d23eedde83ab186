"""What the subcommands share: their parsers' common options, reading a user's file, and choosing a model."""

import argparse
import contextlib
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

from reorderlib import packaged, pretrained, terminal
from reorderlib.documents import Document
from reorderlib.lab import workspace

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
READING = {
    "format": "text, markdown, eos, csv or json (default: from the name or the content)",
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


def reading(args: argparse.Namespace) -> dict[str, Any]:
    """The options for reading a file that were given."""
    names = [option.replace("-", "_") for option in READING]
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}


def documents(args: argparse.Namespace) -> list[Document]:
    from reorderlib.data import layouts, readers

    options = layouts.Options(**reading(args))
    if args.file == "-":
        found = readers.read_stream(sys.stdin.buffer, name_of(args.file), options)
    else:
        found = readers.read(Path(args.file), options)
    if not found:
        raise ValueError(f"{name_of(args.file)} holds no documents")
    return found


def announce(name: str | Path) -> None:
    """Say what a packaged model may have to download. Other models need no warning."""
    if str(name).startswith(packaged.PREFIX):
        backbone = pretrained.adapter_record(packaged.folder(name))["backbone"]
        terminal.tell(f"Using {name}, an adapter on {backbone} (one download of {packaged.DOWNLOADS[backbone]})")


def model(
    args: argparse.Namespace, default: str, own_model: Callable[[], Path | None], *, kept_as: str, notebook: str
) -> str | Path:
    """The first there is of: `--model`, what the notebook kept under `--profile`, the user's own, and the default."""
    if args.profile and not args.model:
        return workspace.trained(kept_as, notebook, args.profile)
    if not args.model and (own := own_model()):
        terminal.tell(f"Using {own}")
        return own
    name: str = args.model or default
    announce(name)
    return name
