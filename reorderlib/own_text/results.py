"""What the top-level functions return. Each result draws itself in a notebook, and prints as text elsewhere.

Attributes count sentences from 0, as Python does. What is shown counts them from 1.
"""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import pandas as pd

from reorderlib import permutations, terminal
from reorderlib.data import detokenize
from reorderlib.own_text import drawings

if TYPE_CHECKING:
    from reorderlib.own_text.checking import Fault


def probability(p: float) -> str:
    """A probability for a reader. A long text has many orders, and each is improbable."""
    return f"{p:.2f}" if p >= 0.1 else f"{p:.2g}"


def _longest_rising(numbers: list[int]) -> list[int]:
    ending_at: list[list[int]] = []  # the longest rising subsequence that ends at each number
    for number in numbers:
        below = [rising for rising in ending_at if rising[-1] < number]
        ending_at.append([*max(below, key=len, default=[]), number])
    return max(ending_at, key=len)


def _printed(*lines: str) -> str:
    return terminal.printable("\n".join(lines))


@dataclass(frozen=True, repr=False)
class Ordering:
    """A text in its new order. `order[k]` is the index in `original` of the sentence that now stands at k."""

    original: list[str]
    order: list[int]
    confidence: float  # the probability that the whole order is right
    text: str
    starts: list[int]  # of the paragraphs

    @property
    def sentences(self) -> list[str]:
        return permutations.apply(self.order, self.original)

    @property
    def changed(self) -> bool:
        return self.order != sorted(self.order)

    @property
    def moved(self) -> set[int]:
        """The fewest sentences that had to move. The others only made room, and still rise in `order`."""
        paragraphs = itertools.pairwise([*self.starts, len(self.order)])
        return set(self.order) - {k for start, end in paragraphs for k in _longest_rising(self.order[start:end])}

    @property
    def verdict(self) -> str:
        if len(self.starts) == len(self.order):
            return "Nothing to order: no paragraph has two sentences."
        what = f"Moved {len(self.moved)} of {len(self.order)}" if self.changed else "Left as it is"
        return f"{what}, with a confidence of {probability(self.confidence)}."

    def __repr__(self) -> str:
        lines, moved = [self.verdict], self.moved
        for place, k in enumerate(self.order):
            gap = "\n" if place and place in self.starts else ""
            lines.append(f"{gap}{'*' if k in moved else ' '}{k + 1:3}  {self.original[k]}")
        return _printed(*lines)

    def _repr_html_(self) -> str:
        return drawings.before_and_after(self.original, self.order, self.moved, self.starts, self.verdict)

    def to_svg(self) -> str:
        """The drawing as a picture of its own, for a web page or a slide."""
        return drawings.picture(self.original, self.order, self.verdict)


class Finding(NamedTuple):
    """A sentence that should move, or an intruder: one that does not belong."""

    sentence: int
    kind: str  # "move" or "intruder"
    line: int
    text: str
    place: int | None  # for a move, the index that the sentence should have afterwards
    probability: float  # that something is wrong in this part of the paragraph
    advice: str

    @classmethod
    def of(cls, fault: "Fault", sentences: Sequence[str], lines: Sequence[int], start: int = 0) -> Self:
        """The finding for a fault in the passage that begins at `sentences[start]`."""
        k, place, advice = start + fault.sentence, None, "does not seem to belong here"
        if fault.place is not None:
            place = start + fault.place
            neighbour = sentences[place] if len(sentences[place]) <= 50 else sentences[place][:47] + "..."
            advice = f'should come {"before" if place < k else "after"} "{neighbour}"'
        return cls(k, fault.kind, lines[k], sentences[k], place, fault.probability, advice)

    def __str__(self) -> str:
        return _printed(f'{self.line}: {self.kind}: "{self.text}" {self.advice}')


class Findings(list[Finding]):
    """A list of findings. `fit` has, for each of the text's `sentences`, the probability that it is not at fault."""

    def __init__(self, findings: Iterable[Finding], sentences: list[str], fit: list[float], starts: list[int]) -> None:
        super().__init__(findings)
        self.sentences, self.fit, self.starts = sentences, fit, starts

    @property
    def verdict(self) -> str:
        if len(self.starts) == len(self.sentences):
            return "Nothing to check: no paragraph has two sentences."
        count = {0: "No findings", 1: "1 finding"}.get(len(self), f"{len(self)} findings")
        return f"{count} in {len(self.sentences)} sentences."

    def __repr__(self) -> str:
        return _printed(self.verdict, *(f"line {finding}" for finding in self))

    def _repr_html_(self) -> str:
        advice = {finding.sentence: finding.advice for finding in self}
        return drawings.shaded_by_fit(self.sentences, self.fit, advice, self.starts, self.verdict)


@dataclass(frozen=True, repr=False, eq=False)
class AttentionMap:
    """`weights[step, k]` is sentence k's share of the attention on the text, at the step that places `order[step]`."""

    sentences: list[str]
    order: list[int]
    weights: np.ndarray

    def __repr__(self) -> str:
        steps = [f"places {k + 1}" for k in self.order]
        shares = pd.DataFrame(self.weights.T, range(1, len(self.order) + 1), steps)
        table = shares.to_string(float_format="{:.0%}".format)
        numbered = (f"{k:3}  {sentence}" for k, sentence in enumerate(self.sentences, 1))
        return _printed("Each column shares out one step's attention among the sentences:", table, "", *numbered)

    def _repr_html_(self) -> str:
        return drawings.heat_map(self.sentences, self.order, self.weights.tolist())


@dataclass(frozen=True, repr=False, eq=False)
class AmongShuffles:
    """A text's shuffle test. `records` has a row for each shuffle, as from `shuffle.shuffle_test`."""

    records: pd.DataFrame

    @property
    def beaten(self) -> float:
        """The share of the shuffles that score lower than the text."""
        return float(self.records["correct"].mean())

    @property
    def verdict(self) -> str:
        return f"The text scores higher than {self.records['correct'].sum()} of {len(self.records)} shuffles."

    def _ranking(self) -> list[tuple[float, list[int]]]:
        own = (self.records["original"].iloc[0], sorted(self.records["order"].iloc[0]))
        shuffles = zip(self.records["shuffled"], self.records["order"], strict=True)
        return sorted([*shuffles, own], key=lambda scored: -scored[0])  # in a tie the text comes last

    def __repr__(self) -> str:
        lines = [self.verdict]
        for score, order in self._ranking():
            note = "  <- as written" if order == sorted(order) else ""
            lines.append(f"{score:7.2f}  {' '.join(str(k + 1) for k in order)}{note}")
        return _printed(*lines)

    def _repr_html_(self) -> str:
        return drawings.ranking(self._ranking(), self.verdict)


@dataclass(frozen=True, repr=False)
class WordOrder:
    """A bag's words in order. With a language model, `beams[k]` has the beginnings of k + 1 words that were kept."""

    bag: list[str]
    words: list[str]
    score: float  # the log-probability, with the end of the sentence
    beams: list[list[list[str]]]

    @property
    def text(self) -> str:
        return detokenize(self.words)

    def __repr__(self) -> str:
        return _printed(self.text)

    def _repr_html_(self) -> str:
        verdict = f"The model gives this sentence a probability of {probability(math.exp(self.score))}."
        return drawings.words(self.bag, self.words, self.beams, verdict)
