"""The `paper` profile with only its models, corpora and sizes swapped for tiny ones."""

import re

from reorderlib.runner.plan import plan

FAMILIES = {"bart": "bart", "t5": "t5", "xlnet": "xlnet", "roberta": "roberta", "gpt2": "gpt2", "smollm": "llama"}
MODEL = re.compile(r"(^|_)(backbone|model|encoder)s?$")
CORPUS = re.compile(r"(^|_)(corpus|corpora|pair_sets|live_sets)$|^(downstream|sentence|mix|elsewhere)$")
SIZE = re.compile(r"^(n_(?!ranked|negatives)\w+|fewest_documents|excerpt_words|seeds|size|model_beam|lengths)$")


def tiny_model(name):
    return name and "tiny:" + next((tiny for family, tiny in FAMILIES.items() if family in name.lower()), "bert")


def shrunk(name, paper, smoke):
    """One of `paper`'s values. Corpora and sizes become `smoke`'s, and a model the tiny one of its family."""
    if CORPUS.search(name) or SIZE.search(name) or str(paper).startswith("packaged:"):
        return paper if smoke is None else smoke
    if MODEL.search(name) and not isinstance(paper, dict):
        return tiny_model(paper) if isinstance(paper, str) else list(dict.fromkeys(map(tiny_model, paper)))
    if name in ("steps", "epochs", "patience"):
        return 2 if name == "steps" else 1
    if isinstance(paper, dict):
        return {key: shrunk(key, value, (smoke or {}).get(key)) for key, value in paper.items()}
    return paper


def tiny_paper(root):
    profile = {}
    for paper, smoke in zip(plan(root, "paper"), plan(root, "smoke"), strict=True):
        names = [name for name in paper.values if name != "profile" and name not in paper.idle]
        profile[paper.number] = {name: shrunk(name, paper.values[name], smoke.values[name]) for name in names}
    return profile
