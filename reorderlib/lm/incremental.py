"""Language models that extend a batch of states by a word, which is all that a search needs."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from reorderlib import checks


class IncrementalLM(Protocol):
    """A state stands for the words so far. It can be anything, and is never changed."""

    def start(self) -> Any:
        """The state before a sentence's first word."""

    def extend(self, states: Sequence[Any], words: Sequence[str]) -> tuple[Sequence[float], Sequence[Any]]:
        """The log-probability of `words[i]` after `states[i]`, and the state after it."""

    def unigram(self, word: str) -> float:
        """A word's log-probability with no context. Needed only for the future cost."""

    def end(self, states: Sequence[Any]) -> Sequence[float]:
        """The log-probability that the sentence ends after each state. Needed only for `score_end`."""


def check_end(lm: IncrementalLM, score_end: bool) -> None:
    """Refuse, before any work, to score the end with a model that cannot."""
    if score_end and not hasattr(lm, "end"):
        raise TypeError(f"score_end=True needs a model with a method end(states), which {type(lm).__name__} lacks")


def extend_by_runs(
    extend: Callable[[list[Any], list[Any]], tuple[Sequence[float], Sequence[Any]]],
    states: Sequence[Any],
    runs: Sequence[Sequence[Any]],
) -> tuple[list[float], list[Any]]:
    """Extend each state by its own run of tokens, with one call of `extend` for each position."""
    totals, states = [0.0] * len(runs), list(states)
    for position in range(max(map(len, runs), default=0)):
        going = [i for i, run in enumerate(runs) if len(run) > position]
        log_probs, after = extend([states[i] for i in going], [runs[i][position] for i in going])
        for i, log_prob, state in zip(going, log_probs, after, strict=True):
            totals[i], states[i] = totals[i] + log_prob, state
    return totals, states


def sentence_scores(lm: IncrementalLM, sentences: Sequence[Sequence[str]], *, score_end: bool = False) -> list[float]:
    """The log-probability of each sentence's words and, with `score_end`, of its end: what the search maximises."""
    check_token_lists(sentences)
    check_end(lm, score_end)
    scores: list[float] = []
    for k in range(0, len(sentences), 32):
        batch = sentences[k : k + 32]
        totals, states = extend_by_runs(lm.extend, [lm.start()] * len(batch), batch)
        scores += map(operator.add, totals, lm.end(states)) if score_end else totals
    return scores


def perplexity(log_probabilities: Sequence[float], token_lists: Sequence[Sequence[str]]) -> float:
    """From the log-probabilities of whole sentences, each of which has an end as well as its words."""
    if not len(token_lists):
        raise ValueError("perplexity needs at least one sentence")
    return math.exp(-math.fsum(log_probabilities) / sum(len(tokens) + 1 for tokens in token_lists))


def check_token_lists(token_lists: Sequence[Sequence[str]]) -> None:
    """Refuse a string where a list of words belongs: it would be read letter by letter."""
    if isinstance(token_lists, Iterator):
        raise TypeError("expected a list of token lists, but found an iterator, which can be read only once")
    if isinstance(token_lists, str) or any(isinstance(tokens, str) for tokens in token_lists):
        raise TypeError("expected a list of token lists, but found a string; split it into words first")
    for level in (token_lists, *token_lists):
        checks.is_list(level, "the sentences, and each of them,")


@dataclass(slots=True, eq=False)
class Pending:
    """A neural model's state, computed only if it is ever extended. Most candidates in a search never are."""

    parent: "Pending | None"
    token: int
    value: Any = None

    @staticmethod
    def children(states: Sequence["Pending"], tokens: Sequence[int]) -> list["Pending"]:
        """The states one token on. Equal ones are one object, and so are computed once."""
        pairs = list(zip(states, tokens, strict=True))
        made = {pair: Pending(*pair) for pair in dict.fromkeys(pairs)}
        return [made[pair] for pair in pairs]
