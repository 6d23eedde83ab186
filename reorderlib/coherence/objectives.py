"""How a coherence model learns: pairwise, contrastively, or with hard negatives and a momentum queue as well."""

import copy
from collections.abc import Callable
from dataclasses import dataclass

import torch
from accelerate.utils import gather_object

from reorderlib import devices, seeds, training
from reorderlib.coherence import losses, negatives
from reorderlib.lm.encoder import EncoderScorer

SHORTEST_KEY = 4  # sentences


@dataclass(frozen=True)
class Objective:
    """The defaults are the paper's."""

    name: str = "pairwise"  # or "contrastive", or "full"
    negative_kind: str = "permuted"  # or another of negatives.KINDS
    margin: float = 0.1
    n_negatives: int = 5  # pairwise training takes one
    # The full model only:
    n_ranked: int = 50  # candidates, of which mining keeps the n_negatives that score highest
    mine_every: int = 200  # steps; the first round has random negatives
    queue_size: int = 1000
    #: The key encoder covers about steps x (1 - momentum) of its way, so a short run needs a lower value.
    momentum: float = 0.9999999
    momentum_weight: float = 0.15

    def __post_init__(self) -> None:
        if self.name not in ("pairwise", "contrastive", "full"):
            raise ValueError(f"the objective is 'pairwise', 'contrastive' or 'full', not {self.name!r}")
        if min(self.n_negatives, self.mine_every, self.queue_size) < 1:
            raise ValueError("n_negatives, mine_every and queue_size must be at least 1")
        if self.name == "full" and self.n_ranked < self.n_negatives:
            raise ValueError(f"mining cannot keep {self.n_negatives} negatives out of n_ranked={self.n_ranked}")
        if not (0 <= self.momentum <= 1 and 0 <= self.momentum_weight <= 1):
            raise ValueError("momentum and momentum_weight must lie between 0 and 1")


def _beginning(sentences: list[str], seed: int) -> list[str]:
    """A document's key is the vector of a random beginning of it."""
    shortest = min(SHORTEST_KEY, len(sentences))
    return sentences[: seeds.generator(seed, "key").randint(shortest, len(sentences))]


class Learner(training.Trainable):
    """A scorer under training, with all that the objective remembers between steps."""

    def __init__(
        self, model: EncoderScorer, objective: Objective, documents: list[list[str]], recipe: training.Recipe
    ) -> None:
        super().__init__()
        self.model, self.settings, self.documents, self.recipe = model, objective, documents, recipe
        self.count = 1 if objective.name == "pairwise" else objective.n_negatives
        self._picks: dict[int, list[int]] = {}  # for this step's seeds, which candidates to train on
        self._new_keys: list[torch.Tensor] = []
        if objective.name == "full":
            self.key_encoder = copy.deepcopy(model.encoder).requires_grad_(False)
            self.queue = torch.nn.Buffer(torch.zeros(objective.queue_size, model.head.in_features))  # newest first
            self.queued = torch.nn.Buffer(torch.tensor(0))
            self.mined = torch.nn.Buffer(torch.arange(self.count).repeat(objective.mine_every, recipe.batch_size, 1))
            self.to(devices.device())

    def candidates(self, sentences: list[str], seed: int) -> list[list[str]]:
        """The negatives on offer for one draw of a document."""
        count = self.settings.n_ranked if self.settings.name == "full" else self.count
        return negatives.draw(self.settings.negative_kind, sentences, count, seed, self.documents)

    def mine(self, batch: training.Batch) -> torch.Tensor:
        """For each document, the numbers of the candidates that the model now finds most coherent."""
        offers = [[tuple(text) for text in self.candidates(sentences, seed)] for sentences, seed in batch]
        distinct = list(dict.fromkeys(text for offer in offers for text in offer))
        with devices.autocast(self.recipe.precision):
            score_of = dict(zip(distinct, self.model.eval()(distinct), strict=True))
        # A short document has few shuffles, so candidates can repeat. The repeats come last.
        scores = [
            [-torch.inf if text in offer[:k] else score_of[text] for k, text in enumerate(offer)] for offer in offers
        ]
        ranking = torch.tensor(scores).sort(descending=True, stable=True).indices
        return ranking[:, : self.count]

    def before_step(self, step: int, batch_at: Callable[[int], training.Batch]) -> None:
        if self.settings.name != "full":
            return
        into_round = step % self.settings.mine_every
        if step > 0 and into_round == 0:  # mine for the whole coming round at once
            for ahead in range(min(self.settings.mine_every, self.recipe.steps - step)):
                self.mined[ahead] = self.mine(batch_at(step + ahead))
        seeds_now = [seed for _, seed in batch_at(step)]
        self._picks = dict(zip(seeds_now, self.mined[into_round].tolist(), strict=True))

    def _negatives(self, sentences: list[str], seed: int) -> list[list[str]]:
        """The candidates that mining picked or, without mining, the first ones."""
        candidates = self.candidates(sentences, seed)
        return [candidates[k] for k in self._picks.get(seed, range(self.count))]

    def _vectors(self, groups: list[list[list[str]]], encoder: torch.nn.Module) -> torch.Tensor:
        """[groups, texts in a group, width]"""
        texts = [text for group in groups for text in group]
        return self.model.represent(self.model.tokens(texts), encoder).unflatten(0, (len(groups), -1))

    def loss(self, batch: training.Batch) -> torch.Tensor:
        groups = [[sentences, *self._negatives(sentences, seed)] for sentences, seed in batch]  # the positive first
        vectors = self._vectors(groups, self.model.encoder)
        scores = self.model.score(vectors.flatten(0, 1)).view(len(batch), -1)
        positive, negative = scores[:, 0], scores[:, 1:]
        if self.settings.name == "pairwise":
            return losses.pairwise(positive, negative, self.settings.margin)
        contrastive = losses.contrastive(positive, negative, self.settings.margin)
        if self.settings.name == "contrastive":
            return contrastive
        weight = self.settings.momentum_weight
        return (1 - weight) * contrastive + weight * self._momentum_loss(batch, groups, vectors[:, 0])

    def _momentum_loss(
        self, batch: training.Batch, groups: list[list[list[str]]], queries: torch.Tensor
    ) -> torch.Tensor:
        """Each document's vector should be near its key, and far from the queue."""
        keyed = [[_beginning(*drawn), *group[1:]] for drawn, group in zip(batch, groups, strict=True)]
        with torch.no_grad():
            keys = self._vectors(keyed, self.key_encoder.eval())
        self._new_keys.append(keys[:, 1:].flatten(0, 1))  # the negatives' keys join the queue after the step
        with devices.autocast("float32"):
            return losses.momentum(queries, keys[:, 0], self.queue[: self.queued], self.settings.margin)

    @torch.no_grad()
    def after_step(self) -> None:
        if self.settings.name != "full":
            return
        for key, main in zip(self.key_encoder.parameters(), self.model.encoder.parameters(), strict=True):
            key.lerp_(main, 1 - self.settings.momentum)  # key = momentum x key + (1 - momentum) x main

        from_all_processes = gather_object([keys.cpu() for keys in self._new_keys])
        self._new_keys.clear()
        newest_first = torch.cat(from_all_processes).flip(0).to(self.queue.device)
        longer = torch.cat([newest_first, self.queue])
        self.queue.copy_(longer[: len(self.queue)])  # the oldest fall off the end
        self.queued.add_(len(newest_first)).clamp_(max=len(self.queue))
