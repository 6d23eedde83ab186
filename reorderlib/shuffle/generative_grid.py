"""The generative entity grid (Lapata and Barzilay 2005) and its extension (Elsner and Charniak 2011).

Each predicts an entity's role in a sentence from its context: its two roles before, and its salience.
A document's score is the log-probability of its grid. Neither sees a shuffle in training.
They score the rows of `data.grids`, not text.
"""

import math
from collections import defaultdict
from typing import Self

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from reorderlib.data import grids
from reorderlib.documents import Documents, sentence_lists

START = len(grids.ROLES)  # the role before the first sentence
#: A table has an entry for each role before last, last role, salience (1 to 4) and role.
TABLE = (START + 1, START + 1, 4, len(grids.ROLES))


def _events(grid: grids.Grid) -> np.ndarray:
    """For each cell, the place of its context and its role in a flattened table."""
    padded = np.pad(grid.roles, ((0, 0), (2, 0)), constant_values=START)
    return np.ravel_multi_index((padded[:, :-2], padded[:, 1:-1], grid.salience[:, None] - 1, grid.roles), TABLE)


class GenerativeGrid:
    """Counts, with add-one smoothing."""

    def __init__(self) -> None:
        self.counts: dict[str, np.ndarray] = {}  # a table for each combination of features
        self._tables: dict[str, np.ndarray] = {}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({'fitted' if self.counts else 'not fitted'})"

    def fit(self, documents: Documents) -> Self:
        """Learn from grids in their true order."""
        counts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(TABLE))
        for grid in map(grids.read, sentence_lists(documents)):
            for entity, events in zip(grid.entities, _events(grid), strict=True):
                counts[entity.features] += np.bincount(events, minlength=math.prod(TABLE)).reshape(TABLE)
        if not counts:
            raise ValueError("there is no entity in the training documents")
        self.counts, self._tables = dict(counts), {}
        return self

    def log_probabilities(self, features: str) -> np.ndarray:
        """The table for an entity with these features, which this model ignores."""
        smoothed = np.sum(list(self.counts.values()), axis=0) + 1
        return np.log(smoothed / smoothed.sum(-1, keepdims=True))

    def _score(self, grid: grids.Grid) -> float:
        for features in {entity.features for entity in grid.entities} - self._tables.keys():
            self._tables[features] = self.log_probabilities(features).ravel()
        columns = zip(grid.entities, _events(grid), strict=True)
        return math.fsum(self._tables[entity.features][events].sum() for entity, events in columns)

    def __call__(self, documents: Documents) -> list[float]:
        if not self.counts:
            raise ValueError("this entity grid has no counts yet: call its `fit` first")
        return [self._score(grids.read(rows)) for rows in sentence_lists(documents)]


def _indicators(features: str, before_last: int, last: int, salience: int) -> dict[str, str]:
    context = f"{before_last} {last} {salience}"
    alone = {"before last": str(before_last), "last": str(last), "salience": str(salience), "context": context}
    return alone | {name: f"{context} {value}" for name, value in zip(grids.FEATURES, features, strict=True)}


class GenerativeExtendedGrid(GenerativeGrid):
    """A logistic regression on the context, and on the context crossed with each of the entity's nine features.

    The authors' toolkit draws a mention for each cell and reads the features there. A grid has one set for each entity.
    """

    def __init__(self) -> None:
        super().__init__()
        self.vectorizer, self.regression = DictVectorizer(), LogisticRegression(solver="newton-cg", tol=1e-7)

    def fit(self, documents: Documents) -> Self:
        """Learn from grids in their true order."""
        super().fit(documents)
        # Millions of cells, but few distinct ones: each is one example, weighted by its count.
        examples, roles, weights = [], [], []
        for features, table in self.counts.items():
            for *context, role in np.argwhere(table).tolist():
                examples.append(_indicators(features, *context))
                roles.append(role)
                weights.append(table[*context, role])
        if missing := [role for k, role in enumerate(grids.ROLES) if k not in roles]:
            self.counts = {}
            raise ValueError(f"the training grids have no cell with the role {missing[0]!r}, so it cannot be predicted")
        self.regression.fit(self.vectorizer.fit_transform(examples), roles, sample_weight=weights)
        return self

    def log_probabilities(self, features: str) -> np.ndarray:
        """The table for an entity with these features."""
        contexts = self.vectorizer.transform([_indicators(features, *context) for context in np.ndindex(TABLE[:-1])])
        return np.reshape(self.regression.predict_log_proba(contexts), TABLE)
