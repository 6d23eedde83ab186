"""An entity grid as a document, so that shuffling its rows needs nothing new.

Each "sentence" is one row of the grid: the entities that the sentence mentions, such as `FUNDS/S/010001031`.
That is the word, its role and nine features, a digit each. A row with no entity is `-`.
A fourth field may give the entity's place in a list of all entities. Without it, the rows keep no trace of their order.
"""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reorderlib import checks

ROLES = "SOX-"  # subject, object, other, absent
ABSENT = ROLES.index("-")
#: Elsner and Charniak's (2011) features of an entity, in the order of the digits.
FEATURES = ("unlinkable", "linkable", "proper", "type", "plural", "no pronouns", "has pronouns", "modifiers", "head")
_MENTION = re.compile(r"(\S+)/([SOX])/([0-9]{9})(?:/([0-9]+))?")


class Entity(NamedTuple):
    """What a grid knows of an entity apart from its roles. Entities sort by `place`, and then by `word`."""

    place: int
    word: str
    features: str


class Grid(NamedTuple):
    """`roles[e, s]` is the index in `ROLES` of entity e's role in sentence s."""

    entities: list[Entity]
    roles: np.ndarray

    @property
    def n_sentences(self) -> int:
        return int(self.roles.shape[1])

    @property
    def occurrences(self) -> np.ndarray:
        """For each entity, the number of sentences that mention it."""
        return np.count_nonzero(self.roles != ABSENT, axis=1)

    @property
    def salience(self) -> np.ndarray:
        """The occurrences, capped at 4."""
        return np.minimum(self.occurrences, 4)

    def feature(self, name: str) -> np.ndarray:
        """Each entity's value of one of the `FEATURES`."""
        digit = FEATURES.index(name)
        return np.array([int(entity.features[digit]) for entity in self.entities], dtype=int)


def rows(columns: dict[str, str], features: dict[str, str] | None = None, *, keep_order: bool = False) -> list[str]:
    """The rows of a grid that is given by columns, such as `{"ada": "S-O"}`. Without `features`, all are 0."""
    if len(lengths := set(map(len, columns.values()))) != 1:
        raise ValueError(f"a grid needs columns of one length, but the lengths are {sorted(lengths)}")
    found: list[list[str]] = [[] for _ in range(lengths.pop())]
    for place, (word, column) in enumerate(columns.items(), 1):
        digits = "0" * len(FEATURES) if features is None else features[word]
        for row, role in zip(found, column, strict=True):
            if role != "-":
                row.append(f"{word}/{role}/{digits}/{place}" if keep_order else f"{word}/{role}/{digits}")
    return [" ".join(sorted(row)) or "-" for row in found]


@functools.lru_cache(2**16)  # a document's shuffles have the same rows
def _mentions(row: str) -> tuple[tuple[Entity, int], ...]:
    found = []
    for mention in [] if row == "-" else row.split():
        if not (match := _MENTION.fullmatch(mention)):
            raise ValueError(
                f"{row[:60]!r} is no row of an entity grid: {mention[:30]!r} is not like FUNDS/S/010001031. "
                "Load 'wsj-grids', or write rows with data.grids.rows"
            )
        word, role, features, place = match.groups()
        found.append((Entity(int(place or 0), word, features), ROLES.index(role)))
    return tuple(found)


def read(sentences: Sequence[str]) -> Grid:
    """The grid with these rows. Its entities stand in an order that no shuffle changes."""
    checks.is_list(sentences, "a grid's rows")
    mentions = [_mentions(row) for row in sentences]
    entities = sorted({entity for row in mentions for entity, _ in row})
    index = {entity: e for e, entity in enumerate(entities)}
    roles = np.full((len(entities), len(mentions)), ABSENT, dtype=np.int8)
    for s, row in enumerate(mentions):
        for entity, role in row:
            roles[index[entity], s] = role
    return Grid(entities, roles)
