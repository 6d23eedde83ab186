"""`reorderlib words`: put a bag of words in order."""

import argparse
import json
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

from reorderlib import terminal
from reorderlib.cli import common
from reorderlib.own_text import loading
from reorderlib.words.defaults import BEAM_SIZES, check_beam_size

SLOW_BAG = 50  # words, from which a causal model takes minutes
CHUNK = 200  # lines that are answered together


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


def _check(bag: list[str], model: Any, kind: str, beam_size: int) -> None:
    """Refuse a bag that the model cannot take."""
    from reorderlib.words import search

    try:
        " ".join(bag).encode()
    except UnicodeEncodeError as error:  # how Python hands over an argument's stray bytes
        raise ValueError("it is not valid UTF-8") from error
    search.check_beam(search.multiset(bag), beam_size)
    if kind == "bag":
        model.check(bag, beam_size)
    elif kind == "causal":
        model.check(bag)


def _order(bags: list[list[str]], model: Any, kind: str, beam_size: int) -> list[Answer]:
    if kind == "bag":
        return [Answer(*found) for found in model.predict(bags, beam_size)]
    from reorderlib import lm, words
    from reorderlib.lm.kneser_ney import UNKNOWN

    for bag in bags:
        if kind == "causal" and len(bag) >= SLOW_BAG:
            terminal.tell(f"Note: a bag of {len(bag)} words is slow. A smaller --beam-size is faster.")
        if kind == "ARPA" and (unknown := sorted(word for word in set(bag) if model.vocabulary.id(word) == UNKNOWN)):
            terminal.tell(f"Note: the model does not know these words, and cannot tell them apart: {' '.join(unknown)}")
    found = words.order_words(bags, model, beam_size=beam_size, score_end=True)
    return list(map(Answer, found, lm.sentence_scores(model, found, score_end=True)))


def _print(number: int, answer: Answer | None, as_json: bool) -> None:
    from reorderlib.data import detokenize

    words, score = answer or ([], None)
    if as_json:
        print(json.dumps({"line": number, "words": words, "text": detokenize(words), "score": score}), flush=True)
    else:
        print(terminal.printable(" ".join(words)), flush=True)


def run(args: argparse.Namespace) -> int:
    """Answer each line with a line. The status is 2 if any bag was refused."""
    name = args.model or loading.WORD_ORDERER
    kind = loading.word_model_kind(name)
    beam_size = BEAM_SIZES[kind] if args.beam_size is None else args.beam_size
    check_beam_size(beam_size)
    lines = list(enumerate(_lines(args.bag, args.encoding), 1))
    model, refused = loading.word_model(name, args.precision), {}
    size = 1 if kind == "causal" else CHUNK  # a causal model takes seconds for one bag, and gains nothing from more
    for chunk in (lines[start : start + size] for start in range(0, len(lines), size)):
        bags = {number: line.split() for number, line in chunk if line.split()}
        for number, bag in bags.items():
            try:
                _check(bag, model, kind, beam_size)
            except ValueError as error:
                refused[number] = str(error)
        bags = {number: bag for number, bag in bags.items() if number not in refused}
        answers = dict(zip(bags, _order(list(bags.values()), model, kind, beam_size), strict=True)) if bags else {}
        for number, _ in chunk:
            if number in refused:
                terminal.tell(f"reorderlib: refused line {number}: {refused[number]}")
                print(json.dumps({"line": number, "error": refused[number]}) if args.json else "", flush=True)
            else:
                _print(number, answers.get(number), args.json)
    return 2 if refused else 0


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
    common.add_precision(parser)
    parser.add_argument("--encoding", help="of the file, such as cp1251 (default: UTF-8, UTF-16 or cp1252, as found)")
