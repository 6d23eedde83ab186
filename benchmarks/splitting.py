"""The share of sentences that each splitter recovers exactly, when a corpus's documents are joined into prose.

python benchmarks/splitting.py     (`pip install syntok nupunkt` to include those)
"""

import contextlib
import importlib
import re
from collections import Counter
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
import sentencex
from livekit import blingfire

from reorderlib import data

Splitter = Callable[[str], Iterable[str]]
CORPORA = {"Stories": ("rocstories", 1000), "WSJ": ("wsj", 100), "Fiction": ("brown-fiction", 60)}
CORPORA |= {"Wikipedia": ("wikipedia", 200), "News": ("abc", 150)}


def splitters() -> dict[str, Splitter]:
    found: dict[str, Splitter] = {
        "data.split_sentences": data.split_sentences,
        "Bling Fire alone": lambda text: blingfire.text_to_sentences(text).split("\n"),
        "sentencex": lambda text: sentencex.segment("en", text),
        "A cut after every . ! ?": lambda text: re.split(r"(?<=[.!?]) ", text),
    }
    with contextlib.suppress(ImportError):
        analyze = importlib.import_module("syntok.segmenter").analyze
        found["syntok"] = lambda text: ["".join(map(str, tokens)) for part in analyze(text) for tokens in part]
    with contextlib.suppress(ImportError):
        found["nupunkt"] = importlib.import_module("nupunkt").sent_tokenize
    return found


def recovered(split: Splitter, documents: list[list[str]]) -> str:
    """The share, and half the width of its 95% bootstrap interval over documents."""
    found = [Counter(piece.strip() for piece in split(" ".join(sentences))) for sentences in documents]
    hits = np.array([(pieces & Counter(gold)).total() for pieces, gold in zip(found, documents, strict=True)])
    sizes = np.array([len(sentences) for sentences in documents])
    draws = np.random.default_rng(0).integers(len(documents), size=(1000, len(documents)))
    low, high = np.quantile(hits[draws].sum(axis=1) / sizes[draws].sum(axis=1), [0.025, 0.975])
    return f"{hits.sum() / sizes.sum():.3f} ± {(high - low) / 2:.3f}"


def main() -> None:
    corpora = {title: [d.sentences for d in data.load(name, limit=n)] for title, (name, n) in CORPORA.items()}
    corpora["Lower case"] = [[sentence.lower() for sentence in story] for story in corpora["Stories"][:300]]
    rows = {name: {title: recovered(split, c) for title, c in corpora.items()} for name, split in splitters().items()}
    print(pd.DataFrame(rows).T.to_markdown())
    print({title: f"{len(c)} documents, {sum(map(len, c))} sentences" for title, c in corpora.items()})


if __name__ == "__main__":
    main()
