"""`reorderlib words`: put a bag of words in order."""

import argparse
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from reorderlib import terminal
from reorderlib.cli import common
from reorderlib.own_text import loading
from reorderlib.words.defaults import BEAM_SIZES

SLOW_BAG = 50  # words, from which a causal model takes minutes


class Answer(NamedTuple):
    """An order, and its log-probability with the end of the sentence."""

    words: list[str]
    score: float


def _lines(argument: str, encoding: str | None) -> list[str]:
    """The bags that the argument stands for: the lines of a file if there is one of that name, or else itself."""
    from reorderlib.data.readers import decoding

    has_several_words = len(argument.split()) > 1
    name = "standard input" if argument == "-" else argument
    if argument == "-":
        text = decoding.read_text(sys.stdin.buffer, name, encoding)
    elif os.path.exists(argument):  # unlike Path's, it takes a bag that is too long for a name
        if has_several_words:
            terminal.tell(f"Reading the file {name}. To order the words of its name, give them on standard input.")
        with Path(argument).open("rb") as file:
            text = decoding.read_text(file, name, encoding)
    elif has_several_words:
        return [argument]
    else:
        raise ValueError(f'there is no file {argument!r}, and a bag needs several words, as in "sat The cat ."')
    if not text.strip():
        raise ValueError(f"{name} holds no words")
    return text.removesuffix("\n").split("\n")


def _load(name: str, kind: str, beam_size: int) -> Callable[[list[str]], Answer]:
    """The function that orders one bag."""
    from reorderlib import lm, words
    from reorderlib.lm.kneser_ney import UNKNOWN

    model = loading.word_model(name)
    if kind == "bag":
        return lambda bag: Answer(*model.predict([bag], beam_size)[0])

    def order(bag: list[str]) -> Answer:
        if kind == "causal":
            model.check(bag)
        elif unknown := sorted(word for word in set(bag) if model.vocabulary.id(word) == UNKNOWN):
            terminal.tell(f"Note: the model does not know these words, and cannot tell them apart: {' '.join(unknown)}")
        [found] = words.order_words([bag], model, beam_size=beam_size, score_end=True)
        return Answer(found, lm.sentence_scores(model, [found], score_end=True)[0])

    return order


def _bag(line: str, beam_size: int) -> list[str]:
    from reorderlib.words import search

    try:
        line.encode()
    except UnicodeEncodeError as error:  # how Python hands over an argument's stray bytes
        raise ValueError("it is not valid UTF-8") from error
    search.check_beam(search.multiset(line.split()), beam_size)
    return line.split()


def _print(number: int, answer: Answer | None, as_json: bool) -> None:
    from reorderlib.data import detokenize

    words, score = answer or ([], None)
    if as_json:
        print(json.dumps({"line": number, "words": words, "text": detokenize(words), "score": score}), flush=True)
    else:
        print(terminal.printable(" ".join(words)), flush=True)


def run(args: argparse.Namespace) -> int:
    """Answer each line with a line. The status is 2 if any bag was refused."""
    from reorderlib.words.ordering import check_beam_size

    name = args.model or loading.WORD_ORDERER
    kind = loading.word_model_kind(name)
    beam_size = BEAM_SIZES[kind] if args.beam_size is None else args.beam_size
    check_beam_size(beam_size)
    lines = _lines(args.bag, args.encoding)
    order, status = _load(name, kind, beam_size), 0
    for number, line in enumerate(lines, 1):
        try:
            bag = _bag(line, beam_size)
            if kind == "causal" and len(bag) >= SLOW_BAG:
                terminal.tell(
                    f"Note: line {number} has {len(bag)} words, which is slow. A smaller --beam-size is faster."
                )
            answer = order(bag) if bag else None
        except ValueError as error:
            terminal.tell(f"reorderlib: refused line {number}: {error}")
            print(json.dumps({"line": number, "error": str(error)}) if args.json else "", flush=True)
            status = 2
        else:
            _print(number, answer, args.json)
    return status


def add_parser(commands: common.Commands) -> None:
    parser = common.add_command(commands, "words", run, "put a bag of words in order")
    parser.add_argument(
        "bag",
        nargs="?",
        default="-",
        metavar="BAG_OR_FILE",
        help="words in quotes, with spaces around punctuation; or a file with a bag a line (default: standard input)",
    )
    parser.add_argument("--json", action="store_true", help="write JSON lines")
    parser.add_argument(
        "--model", help=f"a GPT-2 or Llama model, an ARPA file, or a saved BagBart (default: {loading.WORD_ORDERER})"
    )
    defaults = "default: {causal}, or {ARPA} for an ARPA file and {bag} for a BagBart".format(**BEAM_SIZES)
    parser.add_argument("--beam-size", type=int, metavar="K", help=defaults)
    parser.add_argument("--encoding", help="of the file, such as cp1251 (default: UTF-8, UTF-16 or cp1252, as found)")
