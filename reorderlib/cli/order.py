"""`reorderlib order`: put the sentences of a user's documents in order."""

import argparse
import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reorderlib import permutations, terminal
from reorderlib.cli import common
from reorderlib.documents import Document
from reorderlib.lab import workspace

if TYPE_CHECKING:
    from reorderlib.sentences.decoding import Prediction

DEFAULT_MODEL = "packaged:rebart"


def own_model() -> Path | None:
    """The model that the user trained in this workspace under `paper`, or on a corpus of their choice."""
    return workspace.own_model("rebart", "10", lessons={"full": "rocstories", "quick": "abc"})


def _describe(found: "Prediction", document: Document) -> dict[str, Any]:
    sentences = permutations.apply(found.order, document.sentences)
    return {"order": found.order, "confidence": math.exp(found.log_probability), "sentences": sentences}


def _probability(p: float) -> str:
    return f"{p:.2f}" if p >= 0.1 else f"{p:.2g}"  # a long text has many orders, and each is improbable


def _print(document: Document, beam: "list[Prediction]", as_json: bool) -> None:
    answers, chance = [_describe(found, document) for found in beam], 1 / math.factorial(len(document))
    if as_json:
        print(json.dumps({"id": document.id, **answers[0], "chance": chance, "alternatives": answers[1:]}))
        return
    for place, answer in enumerate(answers, 1):
        name = document.id if place == 1 else f"{document.id}, choice {place}"
        odds = f"confidence {_probability(answer['confidence'])} (a guess: {_probability(chance)})"
        lines = [f"# {name}: order {answer['order']}, {odds}", *answer["sentences"], ""]
        print(*map(terminal.printable, lines), sep="\n")


def run(args: argparse.Namespace) -> int:
    """Answer every document that the model can take. The status is 2 if it refused any."""
    if min(args.best, args.beam_size) < 1:
        raise ValueError(f"--best and --beam-size must be at least 1, not {args.best} and {args.beam_size}")
    documents = common.documents(args)
    name = common.model(args, DEFAULT_MODEL, own_model, kept_as="rebart", notebook="10")
    beam_size = max(args.beam_size, args.best)
    from reorderlib.sentences import ReBart

    model, refusals = ReBart.load(name).merge(), {}
    for k, document in enumerate(documents):
        try:
            model.check(document, beam_size)
        except ValueError as error:
            refusals[k] = str(error)
            terminal.tell(f"reorderlib: refused {error}")
            continue
        if model.longest_trained and len(document) > model.longest_trained:
            terminal.tell(
                f"Note: document {document.id} has {len(document)} sentences, "
                f"and the model was trained on at most {model.longest_trained}."
            )
    beams = iter(model.best_orders([d for k, d in enumerate(documents) if k not in refusals], beam_size))
    for k, document in enumerate(documents):
        if k not in refusals:
            _print(document, next(beams)[: args.best], args.json)
        elif args.json:  # so that line k is still about document k
            print(json.dumps({"id": document.id, "error": refusals[k]}))
    return 2 if refusals else 0


def add_parser(commands: common.Commands) -> None:
    parser = common.add_command(
        commands, "order", run, "put each document's sentences in order, with the model's confidence"
    )
    common.add_input(parser)
    parser.add_argument("--model", help=f"a saved or packaged Re-BART (default: {DEFAULT_MODEL}, or your own)")
    parser.add_argument("--profile", help="use the model that notebook 10 trained under this profile")
    parser.add_argument("--beam-size", type=int, default=4, metavar="K", help="default: 4")
    parser.add_argument("--best", type=int, default=1, metavar="K", help="give the K best orders (default: 1)")
