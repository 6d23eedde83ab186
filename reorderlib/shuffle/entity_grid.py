"""The entity grid (Barzilay and Lapata 2008) and its entity-specific extension (Elsner and Charniak 2011).

A grid has a column for each entity and a row for each sentence. A cell holds the entity's role there:
S (subject), O (object), X (other) or - (absent). As in both papers' basic set-up, mentions of one
noun count as one entity. The scorers look each sentence's annotation up by its text.
"""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Self

import numpy as np
from sklearn.svm import LinearSVC

from reorderlib import permutations, seeds
from reorderlib.data.text import tokenize
from reorderlib.data.trees import Tagged
from reorderlib.documents import Documents, sentence_lists

ROLES = "SOX-"  # in order of precedence, for an entity that a sentence mentions twice
_NOUNS = ("NN", "NP")  # Penn's tags, and Brown's for names
_VERBS = ("VB", "BE", "HV", "DO", "MD")


def guess_roles(tags: list[str]) -> list[str]:
    """Roles without a tree: S before the first verb, O after a verb, X after a preposition."""
    roles, role = [], "S"
    for tag in tags:
        role = "O" if tag.startswith(_VERBS) else "X" if tag.startswith(("IN", "TO")) else role
        roles.append(role)
    return roles


def grid(sentences: list[Tagged], modifiers: bool = False) -> dict[str, str]:
    """Each entity's column. With `modifiers`, a noun that modifies the next one counts too, in role X."""
    columns: dict[str, list[str]] = {}
    for row, sentence in enumerate(sentences):
        nouns = [tag.startswith(_NOUNS) for tag in sentence.tags] + [False]
        for k, role in enumerate(sentence.roles or guess_roles(sentence.tags)):
            if nouns[k] and (modifiers or not nouns[k + 1]):
                column = columns.setdefault(sentence.words[k].lower(), ["-"] * len(sentences))
                column[row] = min(column[row], "X" if nouns[k + 1] else role, key=ROLES.index)
    return {entity: "".join(column) for entity, column in columns.items()}


class EntityGrid:
    """A linear ranker over how often each role follows the one or two before it, salient entities apart.

    With `guess_tags`, a word of a sentence that is not in `annotated` gets its commonest tag there, or else is a noun.
    """

    KINDS: tuple[str, ...] = ("once", "salient")

    def __init__(self, annotated: Iterable[Tagged], *, guess_tags: bool = False) -> None:
        self.annotation, self.guess_tags = {sentence.text: sentence for sentence in annotated}, guess_tags
        counts = Counter(pair for s in self.annotation.values() for pair in zip(s.words, s.tags, strict=False))
        self._usual_tag = dict(pair for pair, _ in reversed(counts.most_common()))
        self.weights: np.ndarray | None = None

    def __repr__(self) -> str:
        return f"{type(self).__name__}({'not fitted' if self.weights is None else 'fitted'})"

    def _guess(self, sentence: str) -> Tagged:
        if not self.guess_tags:
            raise ValueError(f"an entity grid needs tags or guess_tags=True, and was given none for {sentence[:60]!r}")
        words = tokenize(sentence)
        return Tagged(words, [self._usual_tag.get(word, "NNP" if word.istitle() else "NN") for word in words])

    def _columns(self, sentences: list[Tagged]) -> Iterator[tuple[str, str]]:
        """Each column, once for every kind that its entity is of."""
        for column in grid(sentences).values():
            yield "salient" if len(column.replace("-", "")) > 1 else "once", column

    def _features(self, sentences: list[str]) -> list[float]:
        tagged = [self.annotation.get(sentence) or self._guess(sentence) for sentence in sentences]
        columns, features = list(self._columns(tagged)), []
        for kind, length in itertools.product(self.KINDS, (2, 3)):
            chosen = [column for its_kind, column in columns if its_kind == kind]
            counts = Counter(column[k : k + length] for column in chosen for k in range(len(column) - length + 1))
            total = max(counts.total(), 1)
            features += [counts["".join(roles)] / total for roles in itertools.product(ROLES, repeat=length)]
        return features

    def fit(self, documents: Documents, n_shuffles: int = 20, seed: int = 0) -> Self:
        """Learn to rank each document above its shuffles."""
        differences = []
        for k, sentences in enumerate(sentence_lists(documents)):
            original = np.array(self._features(sentences))
            for order in permutations.distinct_shuffles(sentences, n_shuffles, seeds.derive(seed, k)):
                differences.append(original - self._features(permutations.apply(order, sentences)))
        if not differences:
            raise ValueError("no training document has a shuffle: each needs two different sentences")
        both_ways = np.concatenate([differences, np.negative(differences)])
        ranker = LinearSVC(fit_intercept=False, dual=False).fit(both_ways, np.repeat([1, 0], len(differences)))
        self.weights = ranker.coef_[0]
        return self

    def __call__(self, documents: Documents) -> list[float]:
        if self.weights is None:
            raise ValueError("this entity grid has no weights yet: call its `fit` first")
        return [float(self.weights @ self._features(sentences)) for sentences in sentence_lists(documents)]


class ExtendedEntityGrid(EntityGrid):
    """The same ranker, with modifying nouns in the grid, and with transitions counted apart for each kind of entity.

    The paper's model is generative, and also has named-entity types and features from coreference resolvers.
    Ours has the kinds that tags supply. It ranks because, on so few articles, a generative model does worse.
    """

    KINDS = (*EntityGrid.KINDS, "frequent", "name", "plural")

    def _columns(self, sentences: list[Tagged]) -> Iterator[tuple[str, str]]:
        mentions = {(word.lower(), tag) for s in sentences for word, tag in zip(s.words, s.tags, strict=True)}
        names = {word for word, tag in mentions if tag.startswith(("NNP", "NP"))}
        plurals = {word for word, tag in mentions if tag.startswith(("NNS", "NNPS", "NPS"))}
        for entity, column in grid(sentences, modifiers=True).items():
            frequency = len(column.replace("-", ""))
            traits = (frequency == 1, frequency > 1, frequency > 2, entity in names, entity in plurals)
            yield from ((kind, column) for kind in itertools.compress(self.KINDS, traits))
