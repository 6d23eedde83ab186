"""Finding the sentence that should move, or that does not belong.

A passage is either sound, or one of its sentences has one of these two faults. A softmax over those explanations
weighs what Re-BART and the scorer say about each sentence.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from reorderlib.documents import Document
from reorderlib.own_text import calibration, evidence, ordering, scoring
from reorderlib.own_text.evidence import Evidence
from reorderlib.scorers import Scorer
from reorderlib.sentences.rebart import ReBart

KINDS = ("move", "intruder")
LONGEST = 7  # sentences that are judged together; the weights were fitted on no more
SIGNS = ("constant", "length", "better moved", "own order", "better without", "score", "likeness")


class Fault(NamedTuple):
    """A sentence at fault. For a move, `place` is the index that it should have afterwards."""

    sentence: int
    kind: str
    place: int | None
    probability: float  # that something is wrong in this part of the passage


class Diagnosis(NamedTuple):
    """A passage's faults, and for each sentence the probability that it is not at fault."""

    faults: list[Fault]
    fit: list[float]


def signs(seen: Evidence, score: float, gains: list[float]) -> np.ndarray:
    """A row for each sentence, with a column for each of `SIGNS`."""
    own = seen.log_probabilities[tuple(range(seen.n))]
    moves = np.array([list(ordering.moves_of(seen, k).values()) for k in range(seen.n)])
    least = moves[np.isfinite(moves)].min()  # stands in for the moves that fell out of the beam
    better_moved = np.maximum(logsumexp(moves, axis=1), least) - own
    columns = {
        "constant": 1.0,
        "length": math.log(seen.n),
        "better moved": np.arcsinh(np.maximum(better_moved, -30)),  # like a logarithm: huge odds count for little more
        "own order": np.arcsinh(own + math.lgamma(seen.n + 1)),  # against a guess
        # With two sentences, leaving one out leaves nothing to judge.
        "better without": gains if seen.n > 2 else 0.0,
        "score": score,
        "likeness": np.array(seen.likeness) - np.mean(seen.likeness),
    }
    return np.stack([np.broadcast_to(columns[name], seen.n) for name in SIGNS], 1)


def explanations(of_sentences: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The probability of each fault: [kinds, sentences]. What they leave is the probability of a sound passage."""
    logits = weights @ of_sentences.T
    return softmax([0.0, *logits.flat])[1:].reshape(logits.shape)


def judge(seen: Evidence, score: float, gains: list[float], weights: list[list[float]], threshold: float) -> Diagnosis:
    """The likeliest sentence at fault, if the probability of any fault passes the threshold."""
    chances = explanations(signs(seen, score, gains), np.array(weights))
    fit, sentence = (1 - chances.sum(0)).tolist(), int(chances.sum(0).argmax())
    if chances.sum() <= threshold:
        return Diagnosis([], fit)
    moves = ordering.moves_of(seen, sentence)
    has_a_place = max(moves.values()) > -math.inf
    kind = KINDS[chances[:, sentence].argmax()] if has_a_place else "intruder"
    place = max(moves, key=moves.__getitem__).index(sentence) if kind == "move" else None
    return Diagnosis([Fault(sentence, kind, place, float(chances.sum()))], fit)


def _parts(n: int) -> list[range]:
    """A long passage in runs of about equal length."""
    count = math.ceil(n / LONGEST) if n > 1 else 0
    return [range(k * n // count, (k + 1) * n // count) for k in range(count)]


def diagnose(orderer: ReBart, scorer: Scorer, documents: list[Document]) -> list[Diagnosis]:
    """Check passages of any length. One of a single sentence has no fault that we could see."""
    parts = [(k, part) for k, document in enumerate(documents) for part in _parts(len(document))]
    texts = [Document(documents[k].id, documents[k].sentences[part.start : part.stop]) for k, part in parts]
    seen, scored = evidence.gather(orderer, texts), scoring.gains(scorer, [text.sentences for text in texts])
    found = [Diagnosis([], [1.0] * len(document)) for document in documents]
    for (k, part), of_part, (score, gains) in zip(parts, seen, scored, strict=True):
        faults, found[k].fit[part.start : part.stop] = judge(of_part, score, gains, **calibration.fitted()["check"])
        for fault in faults:
            place = None if fault.place is None else part[fault.place]
            found[k].faults.append(fault._replace(sentence=part[fault.sentence], place=place))
    return found
