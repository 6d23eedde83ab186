"""`reorderlib export`: a shuffled test set as JSON lines, for an orderer that is not written in Python."""

import argparse
import json
from typing import Any

from reorderlib import permutations, terminal
from reorderlib.cli import common
from reorderlib.documents import Document

LENGTHS = (2, 40)


def reading(corpus: str, args: argparse.Namespace) -> dict[str, Any]:
    """The options for reading a file that were given. A named corpus takes none."""
    from reorderlib import data

    if (options := common.reading(args)) and corpus in data.CORPORA:
        flags = ", ".join("--" + name.replace("_", "-") for name in options)
        raise ValueError(f"{flags} applies to files, but {corpus!r} is a named corpus; for a file, write ./{corpus}")
    return options


def load(corpus: str, args: argparse.Namespace) -> list[Document]:
    """A named corpus's test split, or the whole of a file, unless `--split` says otherwise."""
    from reorderlib import data

    default = "test" if corpus in data.CORPORA else None
    return data.load(corpus, args.split or default, **reading(corpus, args))


def questions(whole: list[Document], name: str, args: argparse.Namespace) -> list[dict[str, Any]]:
    """The documents that the options choose, shuffled as by `sentences.evaluate`, with the orders that restore them."""
    from reorderlib import data

    if args.limit is not None and args.limit < 1:
        raise ValueError(f"--limit must be at least 1, not {args.limit}")
    shortest, longest = args.lengths or LENGTHS
    documents = data.cut(whole, shortest, longest)[: args.limit]
    if not documents:
        raise ValueError(f"{name} has no document of {shortest} or more sentences")
    short = sum(len(document) < shortest for document in whole)
    long = sum(len(document) > longest for document in whole)
    if short or long:
        terminal.tell(f"Note: --lengths leaves out {short} of the {len(whole)} documents, and cuts {long}.")
    lines = []
    for document in documents:
        shuffle = data.splits.shuffle_of(document, args.seed or 0)
        shuffled = permutations.apply(shuffle, document.sentences)
        lines.append({"id": document.id, "sentences": shuffled, "gold": permutations.invert(shuffle)})
    return lines


def run(args: argparse.Namespace) -> int:
    """Print a line for each document."""
    lines = questions(load(args.corpus, args), args.corpus, args)
    for line in lines:
        print(json.dumps(line))
    terminal.tell(f"Exported {len(lines)} documents. Add your system's order to each line as `predicted`.")
    return 0


def add_choosing(parser: argparse.ArgumentParser) -> None:
    """The options that make a test set of a corpus."""
    parser.add_argument(
        "--split", choices=["train", "dev", "test"], help="default: test for a named corpus, and all of a file"
    )
    parser.add_argument("--limit", type=int, metavar="N", help="only the first N documents")
    parser.add_argument(
        "--lengths",
        type=int,
        nargs=2,
        metavar=("FEWEST", "MOST"),
        help="leave out documents with fewer sentences, and cut those with more (default: 2 40)",
    )
    parser.add_argument("--seed", type=int, help="of the shuffles (default: 0)")


def add_parser(commands: common.Commands) -> None:
    parser = common.add_command(
        commands, "export", run, "write a shuffled test set as JSON lines, for a system outside Python"
    )
    common.add_reading(parser)
    parser.add_argument("corpus", metavar="CORPUS", help="a corpus name, or a file of documents in their true order")
    add_choosing(parser)
