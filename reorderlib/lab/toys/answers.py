"""Asking a model for all that a toy can show, as plain lists and numbers."""

import base64
import math
from collections.abc import Sequence
from typing import Any

from reorderlib import metrics, permutations
from reorderlib.documents import Documents, as_documents, sentence_lists

MAX_SENTENCES = 5  # the decoder's probabilities come from all 120 orders
MAX_WORDS = 30  # the page holds every beam of every search


def stories(orderer: Any, documents: Documents, name: str) -> dict[str, Any]:
    """Each story shuffled, with its gold order and the orderer's answer."""
    found = []
    for seed, story in enumerate(sentence_lists(documents)):
        shuffles = permutations.distinct_shuffles(story, 1, seed)
        if not shuffles:
            raise ValueError(f"story {seed + 1} has no shuffle: it needs two different sentences")
        shuffled, gold = permutations.apply(shuffles[0], story), permutations.invert(shuffles[0])
        answer = list(map(int, orderer([shuffled])[0]))
        found.append({"sentences": shuffled, "gold": gold, "answer": answer, "tau": metrics.kendall_tau(answer, gold)})
    if not found:
        raise ValueError("there are no stories")
    return {"name": name, "stories": found}


def _next_slot(orders: Sequence[Any], placed: list[int]) -> list[float]:
    """The probability of each slot, given those placed: the share of the whole orders that go on with it."""
    mass = [0.0] * len(orders[0].order)
    for order, log_probability in orders:
        if order[: len(placed)] == placed:
            mass[order[len(placed)]] += math.exp(log_probability)
    return [round(part / sum(mass), 4) for part in mass]


def decoding(model: Any, shuffled: list[str], name: str) -> dict[str, Any]:
    """Re-BART's greedy answer, with its probabilities and its cross-attention at each step."""
    from reorderlib import sentences  # it loads torch, which stored answers can do without

    [shuffled] = sentence_lists([shuffled])
    if len(shuffled) > MAX_SENTENCES:
        raise ValueError(f"this toy shows up to {MAX_SENTENCES} sentences, not {len(shuffled)}")
    seen = sentences.cross_attention(model, shuffled)
    [orders] = model.best_orders([shuffled], math.factorial(len(shuffled)))
    # A byte for each weight. Taking the square root first keeps the small ones apart.
    weights = (seen.weights**0.5 * 255).round().astype("uint8")
    return {
        "name": name,
        "sentences": shuffled,
        "order": seen.order,
        "probabilities": [_next_slot(orders, seen.order[:step]) for step in range(len(shuffled))],
        "tokens": seen.tokens,
        "slots": seen.slots,
        "markers": seen.marker_positions,
        "shape": list(weights.shape),
        "weights": base64.b64encode(weights.tobytes()).decode(),
    }


def quiz(records: Any, documents: Documents, name: str) -> dict[str, Any]:
    """A question for each pair of a shuffle test, with whether the model preferred the original."""
    documents = as_documents(documents)
    texts = dict(zip((document.id for document in documents), sentence_lists(documents), strict=True))
    questions = []
    for row in records.itertuples():
        if row.id not in texts:
            raise ValueError(f"the records name the document {row.id!r}, which is not among the documents")
        original, shuffle = texts[row.id], permutations.apply(list(row.order), texts[row.id])
        question = {"original": " ".join(original), "shuffle": " ".join(shuffle)}
        questions.append(question | {"block_size": int(row.block_size), "model_is_right": row.outcome == "win"})
    if not questions:
        raise ValueError("the records have no rows, so there are no questions")
    return {"name": name, "questions": questions}


def _search(model: Any, bag: list[str], beam_size: int, future_cost: bool) -> list[list[list[Any]]]:
    from reorderlib import words

    _, *beams = words.beams(bag, model, beam_size=beam_size, future_cost=future_cost)
    return [[[" ".join(h.words), round(float(h.score), 2), round(float(h.rank), 2)] for h in beam] for beam in beams]


def searches(model: Any, texts: Sequence[str], beam_sizes: Sequence[int], name: str) -> dict[str, Any]:
    """Each text's beams, as [words, score, rank], by beam size: first without the future cost, then with it."""
    from reorderlib.lm.kneser_ney import UNKNOWN

    if not beam_sizes:
        raise ValueError("beam_sizes is empty")
    vocabulary = getattr(model, "vocabulary", None)  # a model of word pieces has none, and can spell any word
    bags = []
    for text in texts:
        bag = sorted(text.split())
        if not 1 <= len(bag) <= MAX_WORDS:
            raise ValueError(f"this toy orders 1 to {MAX_WORDS} words, not {len(bag)}")
        unseen = [word for word in dict.fromkeys(bag) if vocabulary and vocabulary.id(word) == UNKNOWN]
        found = [[_search(model, bag, size, future_cost) for future_cost in (False, True)] for size in beam_sizes]
        bags.append({"words": bag, "unseen": unseen, "searches": found})
    return {"name": name, "beam_sizes": list(beam_sizes), "bags": bags}
