"""Finding base noun phrases in plain text, so that unannotated text can serve the WORDS+BNPs task."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from reorderlib import seeds
from reorderlib.data.syntax import chunks
from reorderlib.data.trees import Tagged
from reorderlib.progress import track

OUTSIDE, BEGINS, CONTINUES = range(3)  # what a word can be to a phrase
CONLL_LABELS = ("O", "B-NP", "I-NP")  # their usual names
Feature = tuple[object, ...]


def _labels(sentence: Tagged) -> list[int]:
    labels = [OUTSIDE] * len(sentence.words)
    for start, stop in sentence.noun_phrases:
        labels[start:stop] = [BEGINS] + [CONTINUES] * (stop - start - 1)
    return labels


def _shape(word: str) -> str:
    """A hint at the part of speech, which works for unknown words too."""
    return "0" if any(map(str.isdigit, word)) else "A" if word[:1].isupper() else word[-2:]


def _features(words: Sequence[str], k: int, previous: int) -> list[Feature]:
    window = [words[at] if 0 <= at < len(words) else "" for at in range(k - 2, k + 3)]
    far_left, left, word, right, far_right = map(str.lower, window)
    _, left_shape, shape, right_shape, _ = map(_shape, window)
    alone = [far_left, left, word, right, far_right, (left, word), (word, right), word[-3:], right[-3:]]
    after_label = [word, left, shape, (left_shape, shape), (shape, right_shape), (shape, right), (left, shape)]
    return [*enumerate(alone), *((template, previous, value) for template, value in enumerate(after_label))]


class Chunker:
    """An averaged perceptron that labels the words from left to right. It needs no tags."""

    def __init__(self) -> None:
        self.weights: dict[Feature, np.ndarray] = {}

    def _best(self, features: list[Feature], previous: int) -> int:
        scores = sum((self.weights[feature] for feature in features if feature in self.weights), np.zeros(3))
        return int(scores[: CONTINUES if previous == OUTSIDE else None].argmax())  # no phrase is there to continue

    def fit(self, sentences: Sequence[Tagged], epochs: int = 3, seed: int = 0) -> Self:
        """Learn from sentences whose noun phrases are marked."""
        if not any(sentence.noun_phrases for sentence in sentences):
            raise ValueError("a chunker learns from sentences with base noun phrases marked, such as conll2000's")
        draws = [s for epoch in range(epochs) for s in seeds.generator(seed, epoch).sample(sentences, len(sentences))]
        self.weights = defaultdict(lambda: np.zeros(3))
        averaged: dict[Feature, np.ndarray] = defaultdict(lambda: np.zeros(3))
        for step, sentence in enumerate(track(draws, "training")):
            previous = OUTSIDE
            for k, gold in enumerate(_labels(sentence)):
                features = _features(sentence.words, k, previous)
                if (found := self._best(features, previous)) != gold:
                    change = np.eye(3)[gold] - np.eye(3)[found]
                    for feature in features:
                        self.weights[feature] += change
                        averaged[feature] += change * (1 - step / len(draws))  # it counts for the steps that are left
                previous = gold
        self.weights = dict(averaged)
        return self

    def _mark(self, sentence: Tagged) -> Tagged:
        labels = [OUTSIDE]
        for k in range(len(sentence.words)):
            labels.append(self._best(_features(sentence.words, k, labels[-1]), labels[-1]))
        return replace(sentence, noun_phrases=chunks(tuple(CONLL_LABELS[label] for label in labels[1:])))

    def __call__(self, sentences: Iterable[Tagged]) -> list[Tagged]:
        """The same sentences, with the phrases that it finds in place of any that they had."""
        if not self.weights:
            raise ValueError("this chunker has learned nothing; call fit first")
        return [self._mark(sentence) for sentence in track(list(sentences), "chunking")]
