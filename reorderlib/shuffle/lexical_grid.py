"""The lexicalised neural grid (Mohiuddin, Joty and Nguyen 2018): a mention's symbol is its word and its role together.

Batch normalisation takes the place of dropout. A transformer's input embeddings stand in for word2vec.
"""

from collections import Counter
from pathlib import Path

import numpy as np
import torch

from reorderlib import devices, seeds
from reorderlib.data import grids
from reorderlib.documents import Documents, sentence_lists
from reorderlib.lm.frozen import FrozenVectors
from reorderlib.shuffle.grid_spans import Spans
from reorderlib.shuffle.neural_grid import FIRST_MENTION, N_ROLES, GridNetwork, Settings, is_kept

EPSILON = 1e-5
VECTOR_SPREAD = 0.006  # pretrained vectors get the standard deviation of the random ones, or they drown the roles
NORMALISING_DOCUMENTS = 128


def _vocabulary(documents: Documents, min_documents: int) -> list[tuple[str, int]]:
    """The pairs of a word and a role that enough documents have."""
    counts: Counter[tuple[str, int]] = Counter()
    for grid in map(grids.read, sentence_lists(documents)):
        cells = np.argwhere((grid.roles != grids.ABSENT) & is_kept(grid)[:, None]).tolist()
        counts.update({(grid.entities[e].word, int(grid.roles[e, s])) for e, s in cells})
    return sorted(pair for pair, count in counts.items() if count >= min_documents)


def _word_vectors(name: str | Path, words: list[str], size: int) -> torch.Tensor:
    """The mean of each word's pieces, on its first `size` principal components."""
    vectors = FrozenVectors(name, contextual=False)
    if size > vectors.size:
        raise ValueError(f"size is {size}, but the embeddings of {name} have only {vectors.size} dimensions")
    weight = vectors.embedding.weight
    means = torch.stack([weight[pieces].mean(0) for pieces in vectors.tokens([word.lower() for word in words])])
    centred = means - means.mean(0)
    return centred @ torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -size:]


class LexicalGrid(GridNetwork):
    """The vocabulary is what at least `min_documents` of these documents have; any other mention has only its role.

    With `vectors`, the name of a Hugging Face model, embeddings start from its words'. The sizes are the paper's.
    """

    OUTPUT_START = 0.05  # normalised features are much larger

    def __init__(
        self,
        documents: Documents,
        vectors: str | Path | None = None,
        *,
        min_documents: int = 2,
        size: int = 300,
        filters: int = 150,
        width: int = 10,
        pool: int = 10,
        length: int = 25_000,
        seed: int = 0,
    ) -> None:
        if not (vocabulary := _vocabulary(documents, min_documents)):
            raise ValueError(f"no word has the same role in {min_documents} of the documents; lower min_documents")
        super().__init__(N_ROLES + len(vocabulary), Settings(size, filters, width, pool, length, dropout=0.0), seed)
        self.known: dict[str, list[int]] = {}  # a word's symbol in each role
        for symbol, (word, role) in enumerate(vocabulary, N_ROLES):
            self.known.setdefault(word, list(range(N_ROLES)))[role] = symbol
        self.origin = seeds.derive(vocabulary, vectors)  # for checkpoints
        if vectors is not None:
            start = _word_vectors(vectors, [word for word, _ in vocabulary], size)
            self.embedding.data[FIRST_MENTION + N_ROLES :] = start * VECTOR_SPREAD / start.std()
        self.mean, self.variance = torch.nn.Buffer(torch.zeros(filters)), torch.nn.Buffer(torch.ones(filters))
        self.to(devices.device())

    def mention_symbols(self, grid: grids.Grid) -> np.ndarray:
        unknown = list(range(N_ROLES))
        return np.array([self.known.get(entity.word, unknown) for entity in grid.entities], int).reshape(-1, N_ROLES)

    def _moments(self, batch: Spans, values: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Each filter's mean and variance over all positions, where a window counts as often as it occurs."""
        uses = torch.bincount(batch.span, minlength=len(batch.spans)).float()
        uses[0] += batch.n_sequences * len(self.output) - len(batch.span)  # the padding on the left
        counts = torch.bincount(batch.spans.flatten(), uses.repeat_interleave(self.settings.pool))
        with devices.autocast("float32"):
            shares = counts / counts.sum()
            mean = shares @ values
            return mean, shares @ (values - mean).square()

    def _pool(self, batch: Spans, values: torch.Tensor) -> torch.Tensor:
        mean, variance = self._moments(batch, values) if self.training else (self.mean, self.variance)
        return (super()._pool(batch, values) - mean) * (variance + EPSILON).rsqrt()

    @torch.no_grad()
    def _before_scoring(self, examples: list[list[str]]) -> None:
        """Measure the statistics anew: running averages would not fit the weights that did best on dev."""
        sample = seeds.generator("normalising").sample(examples, min(NORMALISING_DOCUMENTS, len(examples)))
        batch = self._spans([self.columns(grids.read(rows)) for rows in sample])
        with devices.autocast("float32"):
            mean, variance = self._moments(batch, self._convolve(batch))
        self.mean.copy_(mean)
        self.variance.copy_(variance)
