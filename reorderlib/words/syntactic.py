"""The paper's opponent: it builds the order and a dependency tree together, after ZGen (Liu et al. 2015)."""

import itertools
import logging
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save_file

from reorderlib import seeds, storage
from reorderlib.data.trees import Tagged
from reorderlib.lm.incremental import check_token_lists
from reorderlib.lm.ngram import NgramLM
from reorderlib.progress import track
from reorderlib.words import evaluation, search, transitions
from reorderlib.words.tasks import Task, spans

log = logging.getLogger(__name__)
CHECKPOINT_SECONDS = 90
Item = tuple[tuple[str, ...], tuple[str, ...]]  # its tokens, and their tags
FOLDS = 5  # of the training sentences, for the language-model features


class _Example(NamedTuple):
    table: np.ndarray
    counts: np.ndarray
    gold: np.ndarray
    ngram: transitions.Ngram | None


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


def _ngram(lm: NgramLM | None, kinds: list[Item]) -> transitions.Ngram | None:
    """A language model and a bag's items, as compiled code reads them."""
    if lm is None:
        return None
    words = np.array(lm.vocabulary.ids(token for tokens, _ in kinds for token in tokens), np.int64)
    bounds = np.array([0, *itertools.accumulate(len(tokens) for tokens, _ in kinds)])
    return transitions.Ngram(lm.automaton, lm.start(), words, bounds)


def held_out_models(text: list[list[str]], extra_text: list[list[str]], order: int) -> Iterator[NgramLM]:
    """For each sentence of the text, a model that has not seen its fold.

    A model is far too sure of its own training sentences, and the perceptron would learn to trust it as much.
    """
    if len(text) < FOLDS:
        raise ValueError(f"language-model features need at least {FOLDS} training sentences, not {len(text)}")
    cuts = [len(text) * k // FOLDS for k in range(FOLDS + 1)]  # stretches, so that an article mostly stays together
    for start, stop in itertools.pairwise(cuts):
        yield from [NgramLM.fit(text[:start] + text[stop:] + extra_text, order)] * (stop - start)


class SyntacticLinearizer:
    """An averaged perceptron with early update.

    With `use_tags` it is given each word's gold tag. Without, it takes the word's commonest tag in
    training, where ZGen would choose one while it searches. A phrase's last word serves as its head.

    With `mark_phrases` it is told which items are noun phrases, as the language models are by their brackets.
    With `lm_order`, an n-gram model's probability of each shifted word is a feature (Liu and Zhang 2015, who take 4).
    """

    def __init__(
        self,
        task: Task,
        *,
        use_tags: bool = False,
        beam_size: int = 64,
        mark_phrases: bool = False,
        lm_order: int | None = None,
    ) -> None:
        if beam_size < 1:
            raise ValueError(f"beam_size must be at least 1, not {beam_size}")
        if lm_order is not None and lm_order < 1:
            raise ValueError(f"lm_order must be at least 1, or None, not {lm_order}")
        self.task, self.use_tags, self.beam_size = task, use_tags, beam_size
        self.mark_phrases, self.lm_order = mark_phrases, lm_order
        self.lm: NgramLM | None = None
        self.weights, self.usual_tag = np.zeros(transitions.WEIGHTS, np.float32), dict[str, str]()
        self.curve = pd.DataFrame({"examples": [], "bleu": []})

    def _items(self, sentence: Tagged) -> list[Item]:
        if self.use_tags and len(sentence.tags) != len(sentence.words):
            raise ValueError("use_tags=True needs sentences with part-of-speech tags")
        tokens = list(map(self.task.token, sentence.words))
        tags = sentence.tags if self.use_tags else [self.usual_tag.get(token, "") for token in tokens]
        marked = sentence.noun_phrases if self.mark_phrases and self.task.noun_phrases else []
        items = []
        for span in spans(sentence, self.task.noun_phrases):
            own_tags = tuple(tags[k] for k in span)
            if (span.start, span.stop) in marked:
                own_tags = tuple(f"NP/{tag}" for tag in own_tags)
            items.append((tuple(tokens[k] for k in span), own_tags))
        return items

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

    def _examples(self, sentences: Sequence[Tagged], models: Iterable[NgramLM | None]) -> list[_Example]:
        examples = []
        for sentence, lm in zip(sentences, models, strict=True):
            kinds, table, counts = self._bag(sentence)
            if (derivation := self._gold(sentence, kinds)) is not None:
                examples.append(_Example(table, counts, np.array(derivation), _ngram(lm, kinds)))
        if crossing := len(sentences) - len(examples):
            log.warning(f"{crossing} of {len(sentences)} trees have crossing arcs, and cannot be learned from.")
        return examples

    def fit(
        self,
        sentences: Sequence[Tagged],
        epochs: int = 10,
        seed: int = 0,
        *,
        extra_text: Sequence[Sequence[str]] = (),
        dev: Sequence[Tagged] = (),
        checkpoint: str | Path | None = None,
    ) -> Self:
        """Learn from sentences with tags and dependency heads. `checkpoint` names a file to resume from.

        `extra_text` is further sentences, as lists of words, for the language model alone.
        With `dev`, `curve` gets a row for each epoch: the `examples` seen, and the `bleu` on those sentences.
        """
        check_token_lists(extra_text)
        if len(extra_text) and not self.lm_order:
            raise ValueError("extra_text is for the language-model features; set lm_order too")
        if not sentences or not all(len(s.heads) == len(s.tags) == len(s.words) > 0 for s in sentences):
            raise ValueError("the syntactic linearizer learns from sentences with tags and heads, such as wsj's")
        tags: dict[str, Counter[str]] = defaultdict(Counter)
        for sentence in sentences:
            for word, tag in zip(sentence.words, sentence.tags, strict=True):
                tags[self.task.token(word)][tag] += 1
        self.usual_tag = {token: counts.most_common(1)[0][0] for token, counts in tags.items()}
        models: Iterable[NgramLM | None] = [None] * len(sentences)
        if self.lm_order:
            text = [list(map(self.task.token, sentence.words)) for sentence in sentences]
            extra = [list(map(self.task.token, words)) for words in extra_text]
            self.lm, models = NgramLM.fit(text + extra, self.lm_order), held_out_models(text, extra, self.lm_order)
        examples = self._examples(sentences, models)

        file = Path(checkpoint) if checkpoint else None
        contents = [part.tolist() for example in examples for part in example[:3]] if file else []  # to identify it
        if file and self.lm_order:
            contents += [self.lm_order, text, extra]
        if file and dev:
            contents += dev
        state, saved = _resume(file, seeds.derive(epochs, seed, self.beam_size, *contents)), time.monotonic()
        weights, late, bleus = state["weights"], state["late"], state.get("bleus", np.empty(0)).tolist()
        draws = [x for epoch in range(epochs) for x in seeds.generator(seed, epoch).sample(examples, len(examples))]
        for step in track(range(state["step"].item(), len(draws)), "training"):
            table, counts, gold, ngram = draws[step]
            found = transitions.decode(table, counts, weights, self.beam_size, gold, ngram)
            if not np.array_equal(found, gold):
                for actions, sign in ((gold[: len(found)], 1.0), (found, -1.0)):
                    transitions.reward(table, actions, weights, sign, ngram)
                    transitions.reward(table, actions, late, sign * step / len(draws), ngram)
            if dev and (step + 1) % len(examples) == 0:
                self.weights = (weights - late * len(draws) / (step + 1)).astype(np.float32)  # the mean so far
                bleus.append(self._bleu(dev))
            if file and time.monotonic() - saved >= CHECKPOINT_SECONDS:
                with storage.replacing(file) as temporary:
                    save_file(state | {"step": np.array([step + 1]), "bleus": np.array(bleus)}, temporary)
                saved = time.monotonic()
        self.weights = (weights - late).astype(np.float32)  # the mean of the weights over all steps
        self.curve = pd.DataFrame({"examples": len(examples) * np.arange(1, len(bleus) + 1), "bleu": bleus})
        return self

    def _bleu(self, sentences: Sequence[Tagged]) -> float:
        answers = list(map(self.task.restore, self(sentences), sentences))
        return evaluation.corpus_bleu(evaluation.evaluate(answers, [sentence.words for sentence in sentences]))

    def __call__(self, sentences: Sequence[Tagged]) -> list[list[str]]:
        """Each sentence's tokens, in the order that the model gives to its bag."""
        for sentence in sentences:
            search.multiset(sentence.words)  # the same limit on size
        answers = []
        for sentence in track(sentences, "ordering"):
            kinds, table, counts = self._bag(sentence)
            no_gold, ngram = np.empty(0, np.int64), _ngram(self.lm, kinds)
            actions = transitions.decode(table, counts, self.weights, self.beam_size, no_gold, ngram) if kinds else []
            answers.append([token for action in actions if action >= 0 for token in kinds[action][0]])
        return answers
