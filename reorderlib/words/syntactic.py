"""The paper's opponent: it builds the order and a dependency tree together, after ZGen (Liu et al. 2015)."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from reorderlib import seeds, storage
from reorderlib.data.trees import Tagged
from reorderlib.progress import track
from reorderlib.words import search, transitions
from reorderlib.words.tasks import Task, spans

log = logging.getLogger(__name__)
CHECKPOINT_SECONDS = 90
Item = tuple[tuple[str, ...], tuple[str, ...]]  # its tokens, and their tags


def oracle(heads: Sequence[int], kinds: Sequence[int]) -> list[int] | None:
    """The actions that build a tree from left to right, or None if its arcs cross."""
    actions, stack, missing = [], [], Counter(heads)
    for position, kind in enumerate(kinds):
        actions.append(kind)
        stack.append(position)
        while len(stack) > 1:
            below, top = stack[-2:]
            if heads[below] == top and not missing[below]:
                actions.append(transitions.LEFT)
                missing[heads[stack.pop(-2)]] -= 1
            elif heads[top] == below and not missing[top]:
                actions.append(transitions.RIGHT)
                missing[heads[stack.pop()]] -= 1
            else:
                break
    return actions if len(stack) == 1 else None


def _resume(file: Path | None, run: int) -> dict[str, np.ndarray]:
    """The state of a perceptron's training: from its checkpoint, or at the start."""
    if not (file and file.exists()):
        weights = np.zeros(transitions.WEIGHTS, np.float32)
        return {"run": np.array([run]), "step": np.array([0]), "weights": weights, "late": np.zeros(len(weights))}
    state = load_file(file)
    if state.get("run") != run:
        raise ValueError(f"the checkpoint {file} is from a run with other settings or data; name another file")
    return state


class SyntacticLinearizer:
    """An averaged perceptron with early update.

    With `use_tags` it is given each word's gold tag. Without, it takes the word's commonest tag in
    training, where ZGen would choose one while it searches. A phrase's last word serves as its head.
    """

    def __init__(self, task: Task, *, use_tags: bool = False, beam_size: int = 64) -> None:
        if beam_size < 1:
            raise ValueError(f"beam_size must be at least 1, not {beam_size}")
        self.task, self.use_tags, self.beam_size = task, use_tags, beam_size
        self.weights, self.usual_tag = np.zeros(transitions.WEIGHTS, np.float32), dict[str, str]()

    def _items(self, sentence: Tagged) -> list[Item]:
        if self.use_tags and len(sentence.tags) != len(sentence.words):
            raise ValueError("use_tags=True needs sentences with part-of-speech tags")
        tokens = list(map(self.task.token, sentence.words))
        tags = sentence.tags if self.use_tags else [self.usual_tag.get(token, "") for token in tokens]
        units = spans(sentence, self.task.noun_phrases)
        return [(tuple(tokens[k] for k in span), tuple(tags[k] for k in span)) for span in units]

    def _bag(self, sentence: Tagged) -> tuple[list[Item], np.ndarray, np.ndarray]:
        """The different items, sorted so that the gold order is hidden; what features see of them; their counts."""
        counts = dict(sorted(Counter(self._items(sentence)).items()))
        table = [[seeds.derive(part[k]) for k in (-1, 0, -1) for part in item] for item in counts]
        return list(counts), np.array([*table, [1] * 6]), np.array(list(counts.values()))

    def _gold(self, sentence: Tagged, kinds: list[Item]) -> list[int] | None:
        units = spans(sentence, self.task.noun_phrases)
        unit_of = {k: u for u, span in enumerate(units) for k in span} | {-1: -1}
        heads = [next(unit_of[sentence.heads[k]] for k in span if sentence.heads[k] not in span) for span in units]
        return oracle(heads, [kinds.index(item) for item in self._items(sentence)])

    def fit(
        self, sentences: Sequence[Tagged], epochs: int = 10, seed: int = 0, *, checkpoint: str | Path | None = None
    ) -> Self:
        """Learn from sentences with tags and dependency heads. `checkpoint` names a file to resume from."""
        if not sentences or not all(len(s.heads) == len(s.tags) == len(s.words) > 0 for s in sentences):
            raise ValueError("the syntactic linearizer learns from sentences with tags and heads, such as wsj's")
        tags: dict[str, Counter[str]] = defaultdict(Counter)
        for sentence in sentences:
            for word, tag in zip(sentence.words, sentence.tags, strict=True):
                tags[self.task.token(word)][tag] += 1
        self.usual_tag = {token: counts.most_common(1)[0][0] for token, counts in tags.items()}
        examples = []
        for sentence in sentences:
            kinds, table, counts = self._bag(sentence)
            if (derivation := self._gold(sentence, kinds)) is not None:
                examples.append((table, counts, np.array(derivation)))
        if crossing := len(sentences) - len(examples):
            log.warning(f"{crossing} of {len(sentences)} trees have crossing arcs, and cannot be learned from.")

        file = Path(checkpoint) if checkpoint else None
        contents = [part.tolist() for example in examples for part in example] if file else []  # only to identify it
        state, saved = _resume(file, seeds.derive(epochs, seed, self.beam_size, *contents)), time.monotonic()
        weights, late = state["weights"], state["late"]
        draws = [x for epoch in range(epochs) for x in seeds.generator(seed, epoch).sample(examples, len(examples))]
        for step in track(range(state["step"].item(), len(draws)), "training"):
            table, counts, gold = draws[step]
            found = transitions.decode(table, counts, weights, self.beam_size, gold)
            if not np.array_equal(found, gold):
                for actions, sign in ((gold[: len(found)], 1.0), (found, -1.0)):
                    transitions.reward(table, actions, weights, sign)
                    transitions.reward(table, actions, late, sign * step / len(draws))
            if file and time.monotonic() - saved >= CHECKPOINT_SECONDS:
                with storage.replacing(file) as temporary:
                    save_file(state | {"step": np.array([step + 1])}, temporary)
                saved = time.monotonic()
        self.weights = (weights - late).astype(np.float32)  # the mean of the weights over all steps
        return self

    def __call__(self, sentences: Sequence[Tagged]) -> list[list[str]]:
        """Each sentence's tokens, in the order that the model gives to its bag."""
        for sentence in sentences:
            search.multiset(sentence.words)  # the same limit on size
        answers = []
        for sentence in track(sentences, "ordering"):
            kinds, table, counts = self._bag(sentence)
            actions = (
                transitions.decode(table, counts, self.weights, self.beam_size, np.empty(0, np.int64)) if kinds else []
            )
            answers.append([token for action in actions if action >= 0 for token in kinds[action][0]])
        return answers
