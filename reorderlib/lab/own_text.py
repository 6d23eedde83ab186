"""The commands for one's own text: `order`, `score`, `export` and `evaluate`."""

import argparse
import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from reorderlib import packaged
from reorderlib.documents import Document
from reorderlib.lab import choosing, export, ordering, scoring

if TYPE_CHECKING:
    import pandas as pd

_READING = {
    "format": "text, markdown, eos, csv or json (default: from the name or the content)",
    "encoding": "such as cp1251 (default: UTF-8, UTF-16 or cp1252, as found)",
    "layout": "lines (a sentence a line), prose, or documents (a document a line)",
    "column": "the column or key with the text; '*' if there is no header and every cell is a sentence",
    "id-column": "the column or key with the ids; '' to number the documents",
    "delimiter": "between the cells of a table",
    "quoting": "csv (quotation marks enclose cells) or none (they are text)",
    "language": "a code such as de, for splitting prose into sentences (default: en)",
}


def _open(file: str) -> contextlib.AbstractContextManager[BinaryIO]:
    return contextlib.nullcontext(sys.stdin.buffer) if file == "-" else Path(file).open("rb")


def _name(file: str) -> str:
    return "standard input" if file == "-" else file


def _reading(args: argparse.Namespace) -> dict[str, Any]:
    """The options for reading a file that were given."""
    names = [option.replace("-", "_") for option in _READING]
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}


def _documents(args: argparse.Namespace) -> list[Document]:
    from reorderlib.data import layouts, readers

    options = layouts.Options(**_reading(args))
    if args.file == "-":
        documents = readers.read_stream(sys.stdin.buffer, _name(args.file), options)
    else:
        documents = readers.read(Path(args.file), options)
    if not documents:
        raise ValueError(f"{_name(args.file)} holds no documents")
    return documents


def _predictions(file: str, encoding: str | None) -> "pd.DataFrame":
    from reorderlib.data import decoding
    from reorderlib.lab import predictions

    with _open(file) as stream:
        text = decoding.read_text(stream, _name(file), encoding)
    return predictions.read(text, _name(file))


def _against(args: argparse.Namespace, records: "pd.DataFrame", is_model: bool) -> str:
    from reorderlib.lab import against

    names = _name(args.file), _name(args.against)
    if is_model:
        choosing.announce(args.against)
        beam_size = 1 if args.beam_size is None else args.beam_size
        others = against.model_records(records, *names, beam_size)
    elif args.against == "-" or Path(args.against).exists():
        others = against.matched(records, _predictions(args.against, args.encoding), *names)
    else:
        raise ValueError(f"--against {args.against} is no file, no model's folder, and none of {packaged.names()}")
    return against.report(records, others, *names, args.json)


def _evaluate(args: argparse.Namespace) -> int:
    from reorderlib.lab import predictions

    is_model = bool(args.against) and (args.against.startswith(packaged.PREFIX) or Path(args.against).is_dir())
    if args.beam_size is not None and not is_model:
        raise ValueError("--beam-size applies only when --against names a model")
    records = _predictions(args.file, args.encoding)
    print(predictions.report(records, args.json) if args.against is None else _against(args, records, is_model))
    return 0


def add_commands(commands: Any) -> None:
    """Add the subcommands to the command line's parser."""

    def add(name: str, function: Any, summary: str, reading: list[str]) -> Any:
        command = commands.add_parser(name, help=summary, description=summary)
        command.add_argument("file", nargs="?", default="-", metavar="FILE", help="default: standard input")
        command.add_argument("--json", action="store_true", help="write JSON lines")
        for option in reading:
            command.add_argument(f"--{option}", help=_READING[option])
        command.set_defaults(command=function)
        return command

    summary = "put each document's sentences in order, with the model's confidence"
    ordering.add_options(add("order", lambda args: ordering.run(args, _documents(args)), summary, list(_READING)))
    summary = "give each document a coherence score; scores only compare"
    scoring.add_options(add("score", lambda args: scoring.run(args, _documents(args)), summary, list(_READING)))

    summary = "write a shuffled test set as JSON lines, for a system outside Python"
    exporting = commands.add_parser("export", help=summary, description=summary)
    export.add_options(exporting)
    for option, meaning in _READING.items():
        exporting.add_argument(f"--{option}", help=meaning)
    exporting.set_defaults(command=lambda args: export.run(args, _reading(args)))

    evaluate = add("evaluate", _evaluate, "score predicted orders against gold ones (JSON lines)", ["encoding"])
    evaluate.add_argument(
        "--against", metavar="MODEL_OR_FILE", help="compare with a packaged or saved Re-BART, or with other predictions"
    )
    evaluate.add_argument("--beam-size", type=int, metavar="K", help="of that model (default: 1, as in the paper)")
