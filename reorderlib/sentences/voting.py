"""Beyond the paper: Re-BART's answer depends on the shuffle that it reads, so let several shuffles vote."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import logsumexp

from reorderlib import permutations, seeds
from reorderlib.sentences.rebart import ReBart
from reorderlib.sentences.stepping import Decoder

Order = tuple[int, ...]


class Ballots(NamedTuple):
    """The orders that some shuffle proposed, and what every shuffle thinks of each."""

    orders: list[Order]  # of the sentences as they were given. The first is the answer with no vote
    log_probabilities: np.ndarray  # [shuffles, orders]

    def pooled(self) -> np.ndarray:
        """Each order's log-probability after the vote. Of the rules tried on dev, their mean did best."""
        means = self.log_probabilities.mean(0)
        # Such means sum to too little, so we scale them to the probability that a shuffle gives to all these orders.
        covered = logsumexp(self.log_probabilities) - math.log(len(self.log_probabilities))
        return means - logsumexp(means) + covered


class Voters:
    """A model that has read several shuffles of one text. The first is the text as it was given."""

    @torch.no_grad()
    def __init__(self, model: ReBart, sentences: list[str], votes: int) -> None:
        n = len(sentences)
        others = [permutations.random_order(n, seeds.derive("vote", k)) for k in range(1, votes)]
        self.shuffles = [list(range(n)), *others]
        inputs = [model.marking(permutations.apply(shuffle, sentences)) for shuffle in self.shuffles]
        self.decoder = Decoder(model, model.encode(inputs))

    @torch.no_grad()
    def ballots(self, beam_size: int = 4, also: Sequence[Order] = ()) -> Ballots:
        """Each shuffle proposes its beam's orders. Then each scores all the proposals, and `also` these."""
        beams = zip(self.shuffles, self.decoder.search(beam_size), strict=True)
        proposed = [tuple(shuffle[slot] for slot in order) for shuffle, beam in beams for order, _ in beam]
        orders = list(dict.fromkeys([*proposed, *also]))
        as_slots = [[permutations.relative(order, shuffle) for order in orders] for shuffle in self.shuffles]
        return Ballots(orders, np.array(self.decoder.log_probabilities(as_slots)))
