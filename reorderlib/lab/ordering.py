"""`reorderlib order`: put the sentences of a user's documents in order."""

import argparse
import json
import math

from reorderlib import permutations
from reorderlib.documents import Document
from reorderlib.lab import workspace


def run(args: argparse.Namespace, documents: list[Document]) -> int:
    folder = args.model or workspace.trained("rebart", "10", args.profile)
    from reorderlib.sentences import ReBart

    for document, found in zip(documents, ReBart.load(folder).predict(documents, args.beam_size), strict=True):
        sentences, confidence = permutations.apply(found.order, document.sentences), math.exp(found.log_probability)
        if args.json:
            row = {"id": document.id, "order": found.order, "confidence": confidence, "sentences": sentences}
            print(json.dumps(row))
        else:
            print(f"# {document.id}: order {found.order}, confidence {confidence:.2f}", *sentences, "", sep="\n")
    return 0


def add_options(order: argparse.ArgumentParser) -> None:
    order.add_argument("--model", metavar="FOLDER", help="a saved Re-BART (default: the one that notebook 10 kept)")
    order.add_argument("--profile", help="whose default model to use")
    order.add_argument("--beam-size", type=int, default=4, metavar="K", help="default: 4")
