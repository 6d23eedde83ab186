"""From a text that a model wrote to the order that it stands for, and to its faults."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from reorderlib import checks
from reorderlib.data.text import corpus_sentences
from reorderlib.documents import render

SAME_SENTENCE = 0.5  # the least overlap at which a written sentence counts as a copy of an input sentence


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text.casefold()))


def _overlaps(sentences: Sequence[str], text: str) -> np.ndarray:
    """[written sentences, input sentences]: the Dice coefficient of their words."""
    checks.is_list(sentences, "the sentences")
    given, written = list(map(_words, sentences)), list(map(_words, corpus_sentences(text)))
    rows = [[2 * (w & g).total() / max(w.total() + g.total(), 1) for g in given] for w in written]
    return np.array(rows).reshape(len(written), len(given))


def align(sentences: Sequence[str], text: str) -> list[int]:
    """The order that a written text stands for, by optimal assignment. Missing sentences go last, as they came."""
    overlaps = _overlaps(sentences, text)
    pairs = zip(*linear_sum_assignment(overlaps, maximize=True), strict=True)
    order = [int(slot) for written, slot in pairs if overlaps[written, slot]]
    return order + [slot for slot in range(len(sentences)) if slot not in order]


def faults(sentences: Sequence[str], text: str) -> dict[str, int]:
    """How many words and sentences a written text invents, drops and repeats."""
    given, written, overlaps = _words(render(sentences)), _words(text), _overlaps(sentences, text)
    invented = sum(count for word, count in written.items() if word not in given)
    copies = overlaps >= SAME_SENTENCE
    n_copies, matched = int(copies.any(1).sum()), int(copies[linear_sum_assignment(copies, maximize=True)].sum())
    return {
        "invented words": invented,
        "dropped words": (given - written).total(),
        "repeated words": (written - given).total() - invented,
        "invented sentences": len(overlaps) - n_copies,
        "dropped sentences": len(sentences) - matched,
        "repeated sentences": n_copies - matched,
    }
