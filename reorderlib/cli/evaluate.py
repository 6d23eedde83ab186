"""`reorderlib evaluate`: score predicted orders against the gold ones, alone or against a second system."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from reorderlib import packaged
from reorderlib.cli import common

if TYPE_CHECKING:
    import pandas as pd


def _predictions(file: str, encoding: str | None) -> "pd.DataFrame":
    from reorderlib.cli import predictions
    from reorderlib.data import decoding

    with common.open_file(file) as stream:
        text = decoding.read_text(stream, common.name_of(file), encoding)
    return predictions.read(text, common.name_of(file))


def _against(args: argparse.Namespace, records: "pd.DataFrame", is_model: bool) -> str:
    from reorderlib.cli import against

    names = common.name_of(args.file), common.name_of(args.against)
    if is_model:
        common.announce(args.against)
        beam_size = 1 if args.beam_size is None else args.beam_size
        others = against.model_records(records, *names, beam_size)
    elif args.against == "-" or Path(args.against).exists():
        others = against.matched(records, _predictions(args.against, args.encoding), *names)
    else:
        raise ValueError(f"--against {args.against} is no file, no model's folder, and none of {packaged.names()}")
    return against.report(records, others, *names, args.json)


def run(args: argparse.Namespace) -> int:
    from reorderlib.cli import predictions

    is_model = bool(args.against) and (args.against.startswith(packaged.PREFIX) or Path(args.against).is_dir())
    if args.beam_size is not None and not is_model:
        raise ValueError("--beam-size applies only when --against names a model")
    records = _predictions(args.file, args.encoding)
    print(predictions.report(records, args.json) if args.against is None else _against(args, records, is_model))
    return 0


def add_parser(commands: common.Commands) -> None:
    parser = common.add_command(commands, "evaluate", run, "score predicted orders against gold ones (JSON lines)")
    common.add_input(parser, ["encoding"])
    parser.add_argument(
        "--against", metavar="MODEL_OR_FILE", help="compare with a packaged or saved Re-BART, or with other predictions"
    )
    parser.add_argument("--beam-size", type=int, metavar="K", help="of that model (default: 1, as in the paper)")
