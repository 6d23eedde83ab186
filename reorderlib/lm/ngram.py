"""An unpruned n-gram language model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np

from reorderlib import checks
from reorderlib.lm import arpa, automaton, kneser_ney
from reorderlib.lm.incremental import check_token_lists, perplexity
from reorderlib.lm.kneser_ney import BEGIN, END, Level
from reorderlib.lm.vocabulary import Vocabulary


class NgramLM:
    """Make one with `fit` or `from_arpa`. It is an incremental language model."""

    def __init__(self, vocabulary: Vocabulary, levels: list[Level]) -> None:
        self.vocabulary, self.levels, self.order = vocabulary, levels, len(levels)
        self.automaton = automaton.build(levels)
        frequencies = vocabulary.log_frequencies()  # another toolkit's ARPA file has only its lowest order
        self._unigrams = (levels[0].log_prob if frequencies is None else frequencies).tolist()

    def __repr__(self) -> str:
        return f"NgramLM(order {self.order}, {len(self.vocabulary):,} words)"

    @classmethod
    def fit(cls, token_lists: Sequence[Sequence[str]], order: int = 5) -> Self:
        """Estimate by interpolated modified Kneser-Ney."""
        if order < 1:
            raise ValueError(f"order must be at least 1, not {order}")
        checks.is_list(token_lists, "the sentences", ordered=False)
        vocabulary = Vocabulary.of(token_lists := list(token_lists))
        text = np.array([word for tokens in token_lists for word in vocabulary.sentence(tokens)])
        return cls(vocabulary, kneser_ney.estimate(text, len(vocabulary), order))

    @classmethod
    def from_arpa(cls, path: str | Path) -> Self:
        """Read any toolkit's model, gzipped or not."""
        words, levels, counts = arpa.read(Path(path))
        return cls(Vocabulary(words, counts), levels)

    def to_arpa(self, path: str | Path) -> None:
        """Write the model for KenLM or SRILM; gzipped if the name ends in .gz."""
        arpa.write(Path(path), self.vocabulary.words, self.levels, self.vocabulary.counts)

    def start(self) -> int:
        return int(self.automaton.state[BEGIN + 1])

    def extend(self, states: Sequence[int], words: Sequence[str]) -> tuple[list[float], list[int]]:
        ids = np.array(self.vocabulary.ids(words), np.int64)
        log_probs, after = automaton.steps(self.automaton, np.array(states, np.int64), ids)
        return log_probs.tolist(), after.tolist()

    def end(self, states: Sequence[int]) -> list[float]:
        log_probs, _ = automaton.steps(self.automaton, np.array(states, np.int64), np.full(len(states), END))
        return log_probs.tolist()

    def unigram(self, word: str) -> float:
        return float(self._unigrams[self.vocabulary.id(word)])

    def log_probabilities(self, token_lists: Sequence[Sequence[str]]) -> list[float]:
        """The log-probability of each sentence, its end included."""
        check_token_lists(token_lists)
        rows = (np.array(self.vocabulary.sentence(tokens)[1:]) for tokens in token_lists)
        return [automaton.walk(self.automaton, self.start(), row)[0] for row in rows]

    def perplexity(self, token_lists: Sequence[Sequence[str]]) -> float:
        """Per token, counting sentence ends and unknown words."""
        return perplexity(self.log_probabilities(token_lists), token_lists)
