"""`reorderlib score`: give each of a user's documents a coherence score."""

import argparse
import json
import math
from pathlib import Path

from reorderlib import pretrained, storage, terminal
from reorderlib.cli import common
from reorderlib.documents import Document, render
from reorderlib.lab import workspace

DEFAULT_MODEL = "packaged:scorer"
UNEVEN = 1.25  # a text with this many times the words of another is no longer of about its length


def own_model() -> Path | None:
    """The coherence model that the user trained in this workspace under `paper`, or on a corpus of their choice."""
    return workspace.own_model("coherence", "40", lessons={"full": "abc", "quick": "abc"})


def cautions(documents: list[Document]) -> list[str]:
    """What makes these documents' scores unsafe to compare."""
    found = []
    if short := [document.id for document in documents if len(document) < 2]:
        which = f"document {short[0]} has" if len(short) == 1 else f"{len(short)} documents, such as {short[0]}, have"
        found.append(f"{which} fewer than two sentences, so the score says nothing about how sentences hang together.")
    counts = [len(document) for document in documents if len(document) > 1]
    words = [len(render(document.sentences).split()) for document in documents if len(document) > 1]
    if counts and (min(counts) < max(counts) or UNEVEN * min(words) < max(words)):
        found.append(
            f"the documents differ in length, from {min(counts)} to {max(counts)} sentences and from {min(words)} to "
            f"{max(words)} words. Length alone moves a score, so compare only those of about one length."
        )
    return found


def run(args: argparse.Namespace) -> int:
    """Print a score for every document, and what a reader of the scores should know."""
    documents = common.documents(args)
    name = common.model(args, DEFAULT_MODEL, own_model, kept_as="coherence", notebook="40")
    notes = cautions(documents)
    from reorderlib import coherence, lm, scorers

    scorer: scorers.Scorer
    if (pretrained.locate(name) / storage.MODEL_FILE).exists():
        scorer = coherence.CoherenceModel.load(name).merge()
    else:
        masked = pretrained.is_masked(pretrained.load_config(name))
        scorer = (lm.MaskedScorer if masked else lm.CausalScorer)(name)
        notes.append(
            "a language model rewards repetition: a text that says one thing twice can score above a good one."
        )
    terminal.tell("Higher is more coherent. Scores only compare versions of one text under one model.")
    for note in notes:
        terminal.tell(f"Note: {note}")
    for document, score in zip(documents, scorer(documents), strict=True):
        row = {"id": document.id, "score": None if math.isnan(score) else score}
        label = terminal.printable(document.id).replace("\n", r"\n").replace("\t", r"\t")  # a row is a line
        print(json.dumps(row) if args.json else f"{score:.4f}\t{label}")
    return 0


def add_parser(commands: common.Commands) -> None:
    parser = common.add_command(commands, "score", run, "give each document a coherence score; scores only compare")
    common.add_input(parser)
    parser.add_argument(
        "--model", help=f"a saved CoherenceModel or a language model (default: {DEFAULT_MODEL}, or your own)"
    )
    parser.add_argument("--profile", help="use the model that notebook 40 trained under this profile")
