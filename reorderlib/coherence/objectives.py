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
    negative_kind: str = "permuted"  # or "intruded"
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
        """For each document, the candidates that the model now finds most coherent."""
        texts = [tuple(text) for sentences, seed in batch for text in self.candidates(sentences, seed)]
        distinct = list(dict.fromkeys(texts))
        with devices.autocast(self.recipe.precision):
            found = dict(zip(distinct, self.model.eval()(distinct), strict=True))
        scores = torch.tensor([found[text] for text in texts]).view(len(batch), -1)
        for row, start in zip(scores, range(0, len(texts), scores.shape[1]), strict=True):
            own = texts[start : start + len(row)]
            row[[k for k, text in enumerate(own) if text in own[:k]]] = -torch.inf  # repeats come last
        return scores.sort(descending=True, stable=True).indices[:, : self.count]

    def before_step(self, step: int, batch_at: Callable[[int], training.Batch]) -> None:
        if self.settings.name != "full":
            return
        since = step % self.settings.mine_every
        if step and not since:
            for ahead in range(min(self.settings.mine_every, self.recipe.steps - step)):
                self.mined[ahead] = self.mine(batch_at(step + ahead))
        self._picks = dict(zip((seed for _, seed in batch_at(step)), self.mined[since].tolist(), strict=True))

    def loss(self, batch: training.Batch) -> torch.Tensor:
        texts = []
        for sentences, seed in batch:
            candidates = self.candidates(sentences, seed)
            texts += [sentences, *(candidates[k] for k in self._picks.get(seed, range(self.count)))]
        vectors = self.model.represent(self.model.tokens(texts))
        scores, margin = self.model.score(vectors).view(len(batch), -1), self.settings.margin
        main = losses.pairwise if self.settings.name == "pairwise" else losses.contrastive
        loss = main(scores[:, 0], scores[:, 1:], margin)
        if self.settings.name != "full":
            return loss

        # A document's key is a random beginning of it. Its negatives' keys go to the queue.
        for k, (sentences, seed) in enumerate(batch):
            kept = seeds.generator(seed, "key").randint(min(SHORTEST_KEY, len(sentences)), len(sentences))
            texts[k * (self.count + 1)] = sentences[:kept]
        with torch.no_grad():
            keys = self.model.represent(self.model.tokens(texts), self.key_encoder.eval()).view(*scores.shape, -1)
        self._new_keys.append(keys[:, 1:].flatten(0, 1))
        with devices.autocast("float32"):
            nearness = losses.momentum(vectors[:: self.count + 1], keys[:, 0], self.queue[: self.queued], margin)
        return (1 - self.settings.momentum_weight) * loss + self.settings.momentum_weight * nearness

    @torch.no_grad()
    def after_step(self) -> None:
        if self.settings.name != "full":
            return
        for key, main in zip(self.key_encoder.parameters(), self.model.encoder.parameters(), strict=True):
            key.lerp_(main, 1 - self.settings.momentum)
        new = torch.cat([keys.to(self.queue.device) for keys in gather_object([k.cpu() for k in self._new_keys])])
        self._new_keys.clear()
        self.queue.copy_(torch.cat([new.flip(0), self.queue])[: len(self.queue)])
        self.queued.add_(len(new)).clamp_(max=len(self.queue))
