"""Beam search that can only produce permutations. A beam of one is greedy decoding."""

from collections.abc import Callable
from typing import NamedTuple

import torch

#: Given each hypothesis's parent (a row of the last step) and the slot that it placed, both None
#: at the start, score every slot: [documents * beam, slots].
Step = Callable[[torch.Tensor | None, torch.Tensor | None], torch.Tensor]
#: A further limit on the search: given the hypotheses' orders so far, which slots each may place next.
Permitted = Callable[[torch.Tensor], torch.Tensor]


class Prediction(NamedTuple):
    """An order, and the log-probability that the model gives it among all valid orders."""

    order: list[int]
    log_probability: float


def constrained_search(step: Step, present: torch.Tensor, beam_size: int) -> list[Prediction]:
    """The best order found for each document. `present[d, i]` says whether document d has a slot i."""
    return [beam[0] for beam in final_beams(step, present, beam_size)]


def final_beams(
    step: Step, present: torch.Tensor, beam_size: int, permitted: Permitted | None = None
) -> list[list[Prediction]]:
    """For each document, the orders that are in the beam at the end, best first."""
    (documents, width), on = present.shape, present.device
    lengths = present.sum(1)
    unplaced = present.repeat_interleave(beam_size, 0)
    scores = torch.full((documents, beam_size), -torch.inf, device=on)
    scores[:, 0] = 0  # the beam starts as a single, empty hypothesis
    orders = torch.empty((documents * beam_size, 0), dtype=torch.long, device=on)
    parents = slots = None
    for position in range(width):
        # A document that is already complete takes slot 0 at no cost; that is cut off below.
        complete = (lengths <= position).repeat_interleave(beam_size)[:, None]
        allowed = torch.where(complete, torch.arange(width, device=on) == 0, unplaced)
        log_probs = step(parents, slots).masked_fill(~allowed, -torch.inf).log_softmax(1)
        if permitted:  # after the softmax, so that an order's probability stays what it is without the limit
            log_probs = log_probs.masked_fill(~permitted(orders), -torch.inf)
        scores, best = (scores.view(-1, 1) + log_probs).view(documents, -1).topk(beam_size)
        parents = (best // width + beam_size * torch.arange(documents, device=on)[:, None]).flatten()
        slots = (best % width).flatten()
        orders = torch.cat([orders[parents], slots[:, None]], 1)
        unplaced = unplaced[parents].scatter(1, slots[:, None], False)
    if not scores[:, 0].isfinite().all():
        raise FloatingPointError("the model's scores are not finite, so it cannot order anything")
    beams = zip(orders.view(documents, beam_size, width).tolist(), scores.tolist(), lengths.tolist(), strict=True)
    # A short document has fewer orders than the beam has places, and the rest have no probability.
    return [
        [Prediction(order[:n], score) for order, score in zip(found, totals, strict=True) if score > -torch.inf]
        for found, totals, n in beams
    ]
