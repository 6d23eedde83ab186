"""`reorderlib fetch`: download corpora ahead of use."""

import argparse

from reorderlib.cli import common


def run(args: argparse.Namespace) -> int:
    from reorderlib import data
    from reorderlib.data import downloads

    for name in () if args.corpora else downloads.NLTK_CORPORA:
        downloads.nltk_corpus(name)
    for name in args.corpora:
        (data.load_pairs if name in data.pairs.PAIR_SETS else data.check)(name)
    print("The corpora are ready.")
    return 0


def add_parser(commands: common.Commands) -> None:
    parser = common.add_command(commands, "fetch", run, "download corpora ahead of use")
    parser.add_argument("corpora", nargs="*", metavar="NAME", help="default: the five that `quick` uses")
