"""`reorderlib export`: a shuffled test set as JSON lines, for an orderer that is not written in Python."""

import argparse
import json
import sys
from collections import Counter
from typing import Any

from reorderlib import permutations, seeds
from reorderlib.cli import common
from reorderlib.documents import Document


def question(document: Document, seed: int) -> dict[str, Any]:
    """A document under the shuffle that `sentences.evaluate` gives it, with the order that restores it."""
    shuffle = permutations.random_order(len(document), seeds.derive(seed, document.id))
    shuffled = permutations.apply(shuffle, document.sentences)
    return {"id": document.id, "sentences": shuffled, "gold": permutations.invert(shuffle)}


def _load(args: argparse.Namespace, reading: dict[str, Any]) -> list[Document]:
    from reorderlib import data

    if args.corpus not in data.CORPORA:
        return data.load(args.corpus, args.split, **reading)
    if reading:
        flags = ", ".join("--" + name.replace("_", "-") for name in reading)
        raise ValueError(f"{flags} applies to files, but {args.corpus!r} is a named corpus")
    return data.load(args.corpus, args.split or "test")


def run(args: argparse.Namespace) -> int:
    """Print a line for each document. What was left out or cut is said on standard error."""
    from reorderlib import data

    if args.limit is not None and args.limit < 1:
        raise ValueError(f"--limit must be at least 1, not {args.limit}")
    shortest, longest = args.lengths
    whole = _load(args, common.reading(args))
    documents = data.cut(whole, shortest, longest)[: args.limit]
    if not documents:
        raise ValueError(f"{args.corpus} has no document of {shortest} or more sentences")
    [(commonest, times)] = Counter(document.id for document in documents).most_common(1)
    if times > 1:  # answers are paired by id
        raise ValueError(f"{times} documents have the id {commonest!r}; --id-column '' numbers them")

    for document in documents:
        print(json.dumps(question(document, args.seed)))
    short = sum(len(document) < shortest for document in whole)
    long = sum(len(document) > longest for document in whole)
    if short or long:
        print(f"Note: --lengths leaves out {short} of the {len(whole)} documents, and cuts {long}.", file=sys.stderr)
    print(f"Exported {len(documents)} documents. Add your system's order to each line as `predicted`.", file=sys.stderr)
    return 0


def add_parser(commands: common.Commands) -> None:
    parser = common.add_command(
        commands, "export", run, "write a shuffled test set as JSON lines, for a system outside Python"
    )
    common.add_reading(parser)
    parser.add_argument("corpus", metavar="CORPUS", help="a corpus name, or a file of documents in their true order")
    parser.add_argument(
        "--split", choices=["train", "dev", "test"], help="default: test for a named corpus, and all of a file"
    )
    parser.add_argument("--limit", type=int, metavar="N", help="only the first N documents")
    parser.add_argument(
        "--lengths",
        type=int,
        nargs=2,
        default=[2, 40],
        metavar=("FEWEST", "MOST"),
        help="leave out documents with fewer sentences, and cut those with more (default: 2 40)",
    )
    parser.add_argument("--seed", type=int, default=0, help="of the shuffles (default: 0)")
