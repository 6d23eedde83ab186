"""The neural entity grid (Nguyen and Joty 2017): a convolution along the columns of a grid, trained to rank.

The columns are laid end to end, with padding between them and, up to a fixed length, on their left. The network is an
embedding, a convolution, ReLU, max-pooling over spans that do not overlap, dropout and one linear output.
That output has weights for each position, so the order of the columns must not give the answer away: see `data.grids`.
"""

import logging
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch.nn import functional as F

from reorderlib import devices, permutations, training
from reorderlib.data import grids
from reorderlib.documents import Documents, as_documents, sentence_lists, trainable_documents
from reorderlib.shuffle import grid_spans
from reorderlib.shuffle.grid_spans import PAD, Spans
from reorderlib.shuffle.protocol import shuffle_test

log = logging.getLogger(__name__)
ABSENT, FIRST_MENTION = PAD + 1, PAD + 2  # symbols
N_ROLES = 3  # that a mention can have
MARGIN = 1.0
COLUMN_BUDGET = 512  # the grids that are scored at once have columns of about this length in all


class Settings(NamedTuple):
    """The sizes of a network."""

    size: int  # of an embedding
    filters: int
    width: int  # of a filter, and of the padding between columns
    pool: int
    length: int
    dropout: float


def is_kept(grid: grids.Grid) -> np.ndarray:
    """For each entity, whether the network sees it. As in the authors' code, long documents lose their rare ones."""
    return grid.occurrences >= (3 if grid.n_sentences > 80 else 2 if grid.n_sentences > 20 else 1)


class GridNetwork(training.Trainable):
    """A scorer for the rows of `data.grids`. A subclass says which symbol stands for a mention."""

    OUTPUT_START = 0.5

    def __init__(self, n_mention_symbols: int, settings: Settings, seed: int) -> None:
        super().__init__()
        size, filters, width, pool, length, _ = self.settings = settings
        if min(size, filters, width, pool) < 1 or length < 2 * width + pool:
            raise ValueError(f"sizes must be at least 1, and length at least 2 * width + pool, not as in {settings}")
        torch.manual_seed(seed)
        self.embedding = torch.nn.Parameter(torch.empty(FIRST_MENTION + n_mention_symbols, size).uniform_(-0.01, 0.01))
        self.filters = torch.nn.Parameter(torch.nn.init.xavier_uniform_(torch.empty(filters, size, width)))
        self.bias = torch.nn.Parameter(torch.zeros(filters))
        # A row for each span, from the last backwards. A bias would cancel in every pair.
        # The rows start alike, so that what the filters learn at one position serves at all the others.
        row = torch.empty(filters).uniform_(-self.OUTPUT_START, self.OUTPUT_START)
        self.output = torch.nn.Parameter(row.repeat((length - width + 1) // pool, 1))
        self.to(devices.device()).eval()

    def mention_symbols(self, grid: grids.Grid) -> np.ndarray:
        """For each entity and each of the three roles, a number from 0."""
        raise NotImplementedError

    def _room(self, grid: grids.Grid) -> int:
        """How many columns fit in the length."""
        return (len(self.output) * self.settings.pool - 1) // (grid.n_sentences + self.settings.width)

    def columns(self, grid: grids.Grid) -> np.ndarray:
        """The symbols of the entities that are kept. If those do not fit, the rarest are left out."""
        by_role = np.column_stack([FIRST_MENTION + self.mention_symbols(grid), np.full(len(grid.entities), ABSENT)])
        commonest = np.argsort(-grid.occurrences, kind="stable")
        kept = np.sort(commonest[is_kept(grid)[commonest]][: self._room(grid)])
        return np.take_along_axis(by_role[kept], grid.roles[kept], axis=1)

    def _report_cut(self, found: list[grids.Grid]) -> None:
        if count := sum(np.count_nonzero(is_kept(grid)) > self._room(grid) for grid in found):
            log.warning(f"{count} of {len(found)} grids exceed {self.settings.length} symbols and lose rare entities.")

    def _spans(self, batch: list[np.ndarray]) -> Spans:
        width, sequences = self.settings.width, []
        for columns in batch:
            padded = np.hstack([columns, np.full((len(columns), width), PAD)])
            sequences.append(np.concatenate([np.full(width, PAD), padded.ravel()]))
        return grid_spans.of(sequences, width, self.settings.pool)

    def _convolve(self, batch: Spans) -> torch.Tensor:
        """The filters' values on each distinct window: a sum of what its symbols add, each in its place."""
        width = self.settings.width
        adds = torch.einsum("se,few->swf", self.embedding.index_select(0, batch.symbols), self.filters).float()
        rows = batch.windows * width + torch.arange(width, device=adds.device)
        return F.embedding_bag(rows, adds.flatten(0, 1), mode="sum")

    def _pool(self, batch: Spans, values: torch.Tensor) -> torch.Tensor:
        """Each filter's maximum over each distinct span."""
        return F.embedding_bag(batch.spans, values, mode="max")

    def _scores(self, columns: list[np.ndarray]) -> torch.Tensor:
        batch = self._spans(columns)
        # The bias and ReLU keep the order of values, so they can come after the pooling.
        pooled = F.relu(self._pool(batch, self._convolve(batch)) + self.bias)
        # Dropping a weight drops the feature that it multiplies, for the whole batch.
        weights = F.dropout(self.output, self.settings.dropout, self.training)
        # The score of nothing but padding, and what each span changes in it.
        empty = (weights.sum(0) * pooled[0]).sum()
        changes = (weights.index_select(0, batch.from_end) * (pooled - pooled[0]).index_select(0, batch.span)).sum(1)
        # In double precision, so that two grids that differ by little do not tie. Apple's GPU has none.
        on = torch.device("cpu") if changes.device.type == "mps" else changes.device
        totals = torch.zeros(batch.n_sequences, dtype=torch.float64, device=on)
        return empty.to(on) + totals.index_add(0, batch.sequence.to(on), changes.to(on).double())

    def loss(self, batch: training.Batch) -> torch.Tensor:
        """A hinge for each document, against one fresh shuffle of it."""
        originals, shuffles = [], []
        for rows, seed in batch:
            [order] = permutations.distinct_shuffles(rows, 1, seed)
            originals.append(self.columns(grids.read(rows)))
            shuffles.append(originals[-1][:, order])
        original, shuffled = self._scores(originals + shuffles).chunk(2)
        return F.relu(MARGIN - original + shuffled)

    def _before_scoring(self, examples: list[list[str]]) -> None:
        """Called with the training documents when the weights have changed."""

    def fit(
        self,
        documents: Documents,
        recipe: training.Recipe,
        *,
        dev: Documents = (),
        checkpoint: str | Path | None = None,
    ) -> pd.DataFrame:
        """Train on grids in their true order, and return the learning curve. An example is one pair."""
        examples, dev = trainable_documents(documents), as_documents(dev)
        self._report_cut([grids.read(rows) for rows in examples])

        def dev_scores() -> dict[str, float]:
            self._before_scoring(examples)
            return {"accuracy": float(shuffle_test(self, dev, seed=recipe.seed)["correct"].mean())}

        curve = training.train(self, examples, recipe, evaluate=dev_scores if dev else None, checkpoint=checkpoint)
        self._before_scoring(examples)
        return curve

    @torch.no_grad()
    def forward(self, documents: Documents) -> list[float]:
        """A score for each grid."""

        def score(batch: list[grids.Grid]) -> list[float]:
            with devices.autocast("float32"):
                return self._scores([self.columns(grid) for grid in batch]).tolist()

        self._report_cut(found := [grids.read(rows) for rows in sentence_lists(documents)])
        return devices.map_batches(
            score, found, lambda grid: grid.n_sentences + self.settings.width, COLUMN_BUDGET, "scoring"
        )


class NeuralGrid(GridNetwork):
    """A mention's symbol is its role. The defaults are the paper's best settings.

    With `extended`, the symbol joins the role with the entity's salience, its type and whether it is a proper noun.
    """

    KINDS = (4, 10, 2)  # saliences, types (a digit), proper or not

    def __init__(
        self,
        *,
        extended: bool = False,
        size: int = 100,
        filters: int = 150,
        width: int | None = None,
        pool: int = 6,
        length: int = 14_000,
        dropout: float = 0.5,
        seed: int = 0,
    ) -> None:
        if width is None:
            width = 5 if extended else 6
        n_kinds = int(np.prod(self.KINDS)) if extended else 1
        super().__init__(n_kinds * N_ROLES, Settings(size, filters, width, pool, length, dropout), seed)
        self.extended = extended

    def mention_symbols(self, grid: grids.Grid) -> np.ndarray:
        kinds = np.zeros(len(grid.entities), dtype=int)
        if self.extended:
            traits = grid.salience - 1, grid.feature("type"), np.minimum(grid.feature("proper"), 1)
            kinds = np.ravel_multi_index(traits, self.KINDS)
        return kinds[:, None] * N_ROLES + np.arange(N_ROLES)
