"""Choosing an order for a draft. The writer's own order is evidence too, so the model must make a case for a change.

A draft is in one of three states: in order, with one sentence moved, or shuffled. Bayes' rule weighs them.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from reorderlib.own_text import calibration
from reorderlib.own_text.evidence import Evidence, Order, all_moves, moved


class Choice(NamedTuple):
    """An order, and the probability that it is the right one."""

    order: list[int]
    confidence: float


def moves_of(evidence: Evidence, sentence: int) -> dict[Order, float]:
    """The log-probability of taking one sentence to each other place. A move that was not scored has none."""
    orders = (moved(evidence.n, sentence, place) for place in range(evidence.n) if place != sentence)
    return {order: evidence.log_probabilities.get(order, -math.inf) for order in orders}


def _log_likelihoods(evidence: Evidence) -> np.ndarray:
    """For each state, the mean probability of the orders that would put such a draft right."""
    n = evidence.n
    moves = [p for sentence in range(n) for p in moves_of(evidence, sentence).values()]
    in_order = evidence.log_probabilities[tuple(range(n))]
    one_moved = logsumexp(moves) - math.log(len(moves))
    shuffled = -math.lgamma(n + 1)  # the probabilities of all n! orders sum to 1
    return np.array([in_order, one_moved, shuffled])


def states(evidence: Evidence, prior: Sequence[float], temperature: float) -> np.ndarray:
    """The probability of each state. A temperature above 1 allows for a model that is too sure of itself."""
    return softmax(np.log(prior) + _log_likelihoods(evidence) / temperature)


def weigh(evidence: Evidence, prior: Sequence[float], temperature: float) -> list[Choice]:
    """The answer of each state, from the likeliest state down, and then the other orders that were scored."""
    n, scored = evidence.n, evidence.log_probabilities
    own, chances = tuple(range(n)), states(evidence, prior, temperature)
    moves = scored.keys() & all_moves(n)
    any_move = logsumexp([scored[order] for order in moves])

    def probability(order: Order) -> float:
        given_state = [
            order == own,
            math.exp(scored[order] - any_move) if order in moves else 0,
            math.exp(scored[order]),
        ]
        return min(float(chances @ given_state), 1.0)

    best_in_state = [own, max(sorted(moves), key=scored.__getitem__), max(scored, key=scored.__getitem__)]
    first = best_in_state[int(chances.argmax())]
    others = sorted(scored.keys() - {first}, key=probability, reverse=True)
    return [Choice(list(order), probability(order)) for order in [first, *others]]


def choices(evidence: Evidence, *, shuffled: bool = False) -> list[Choice]:
    """The answer first, and then other orders. If the text is known to be `shuffled`, the model alone decides."""
    if shuffled or evidence.n < 2:
        ranked = sorted(evidence.log_probabilities.items(), key=lambda entry: -entry[1])
        return [Choice(list(order), min(math.exp(log_probability), 1.0)) for order, log_probability in ranked]
    return weigh(evidence, **calibration.fitted()["order"])
