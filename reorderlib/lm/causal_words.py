"""GPT-2 as an incremental model over words."""

import functools
import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from transformers import DynamicCache

from reorderlib import checks, devices, pretrained
from reorderlib.data.text import detokenize
from reorderlib.lm import frequencies
from reorderlib.lm.causal import CausalScorer, attention_mask
from reorderlib.lm.incremental import Pending, check_token_lists, extend_by_runs


class State(NamedTuple):
    """A sentence so far."""

    node: Pending  # its last subword
    word: str | None = None  # its last word, which decides on the space before the next
    tail: str = ""  # its text from the last space on, which the next word may join: " did" and "n't"
    is_first: bool = True  # whether the tail opens the sentence


class _Value(NamedTuple):
    """What the model computed for one subword."""

    cache: torch.Tensor  # [layers, keys and values, heads, width]
    hidden: torch.Tensor
    normalizer: torch.Tensor


@functools.lru_cache(maxsize=100_000)
def _piece(previous: str | None, word: str) -> str:
    """What a word adds to the text, with the space before it if it takes one."""
    if previous is None:
        return detokenize([word])
    return detokenize([previous, word])[len(detokenize([previous])) :]


def _ancestors(node: Pending) -> list[Pending]:
    found = []
    while node.parent:
        node = node.parent
        found.append(node)
    return found


class CausalWordLM:
    """A GPT-2 or Llama model that scores Treebank-style words as it would the ordinary text that they spell.

    Each subword keeps its own keys and values, so hypotheses that begin alike share them. `text` is
    tokenised sentences, from which the future cost takes its frequencies; by default they are the packaged ones.
    """

    def __init__(
        self, name: str | Path, text: Sequence[Sequence[str]] | None = None, *, precision: str = "float32"
    ) -> None:
        if text is not None:
            check_token_lists(text)
        self.scorer = CausalScorer(name, precision=precision)
        if self.scorer.output is None:
            raise ValueError(f"{name} is a {self.scorer.model.config.model_type} model; this needs GPT-2 or Llama")
        self.output, self._tokens = self.scorer.output, functools.cache(self._tokenize)
        self._openers: Counter[int] = Counter()
        counts = frequencies.packaged() if text is None else Counter(word for words in text for word in words)
        for word, count in counts.items():
            self._openers[self._subwords(word)[0]] += count
        self._unigrams: dict[str, float] = {}
        line_breaks = pretrained.tokenize(self.scorer.tokenizer, ["\n", "\n\n"])
        ends = {self.scorer.tokenizer.eos_token_id, *(tokens[-1] for tokens in line_breaks if tokens)}
        self._ends = sorted(ends - {None})

    def __repr__(self) -> str:
        return f"CausalWordLM({self.scorer.model.config.model_type})"

    def _tokenize(self, piece: str, is_first: bool) -> list[int]:
        if is_first:
            return pretrained.tokenize(self.scorer.tokenizer, [piece])[0]
        # SentencePiece puts a space before a text. So spell the piece after something that it does not merge with.
        for anchor in "\n0.a":
            before, both = pretrained.tokenize(self.scorer.tokenizer, [anchor, anchor + piece])
            if both[: len(before)] == before:
                return both[len(before) :]
        raise ValueError(f"this model's tokenizer cannot spell {piece!r} apart from the word before it")

    def _subwords(self, word: str) -> list[int]:
        """A word's subwords in the middle of a sentence."""
        return self._tokens(_piece("a", word), False)

    def _respell(self, state: State, word: str) -> tuple[State, list[int], list[int]]:
        """The state to go on from, the subwords that `word` takes back, and those that it adds.

        A word with no space before it can change the subwords before it: " did" and "n't" become " didn" and "'t".
        """
        piece = _piece(state.word, word)
        if piece.startswith(" "):
            return State(state.node, word, piece, False), [], self._tokens(piece, False)
        old = self._tokens(state.tail, state.is_first) if state.tail else []
        new = self._tokens(state.tail + piece, state.is_first)
        node, kept = state.node, len(old)
        while old[:kept] != new[:kept] and node.parent:
            node, kept = node.parent, kept - 1
        return State(node, word, state.tail + piece, state.is_first), old[kept:], new[kept:]

    def check(self, words: Sequence[str]) -> None:
        """Refuse words that fill the model's window. A search would find that out only near its end."""
        if (size := sum(len(self._subwords(word)) for word in words)) >= self.scorer.window:
            raise ValueError(f"{size} subwords do not fit the model's window of {self.scorer.window}")

    def start(self) -> State:
        return State(Pending(None, self.scorer.start))

    def unigram(self, word: str) -> float:
        """The frequency of the word's first subword, times the model's probability of the rest after it."""
        if word not in self._unigrams:
            first, *rest = self._subwords(word)
            total, node = math.log((self._openers[first] + 0.5) / (self._openers.total() + 1)), self.start().node
            for k, token in enumerate([first, *rest] if rest else []):
                [log_prob], [node] = self._advance([node], [token])
                total += log_prob if k else 0
            self._unigrams[word] = total
        return self._unigrams[word]

    def _compute(self, nodes: list[Pending]) -> None:
        """One pass for all the nodes, as one sequence whose past is all their ancestors."""
        lines, on = [_ancestors(node) for node in nodes], devices.device()
        if max(map(len, lines)) >= self.scorer.window:
            raise ValueError(f"a sentence is longer than the model's window of {self.scorer.window} subwords")
        past = {node: k for k, node in enumerate(dict.fromkeys(node for line in lines for node in line))}
        sees = torch.zeros(len(nodes), len(past) + len(nodes), dtype=torch.bool)
        for k, line in enumerate(lines):
            sees[k, [*(past[node] for node in line), len(past) + k]] = True
        cache = DynamicCache()
        for layer, (keys, values) in enumerate(torch.stack([n.value.cache for n in past], 3) if past else ()):
            cache.update(keys[None], values[None], layer)
        hidden = self.scorer.model.base_model(
            input_ids=torch.tensor([[node.token for node in nodes]], device=on),
            position_ids=torch.tensor([list(map(len, lines))], device=on),
            attention_mask=attention_mask(sees.to(on)),
            use_cache=True,
            **{pretrained.cache_name(self.scorer.model.base_model): cache},
        ).last_hidden_state[0]
        new = torch.stack([torch.cat([x.keys[:, :, len(past) :], x.values[:, :, len(past) :]]) for x in cache.layers])
        for node, *value in zip(nodes, new.unbind(3), hidden, self.output.normalizer(hidden), strict=True):
            node.value = _Value(*map(torch.clone, value))  # a view would keep the whole batch in memory

    @torch.no_grad()
    def _advance(self, nodes: list[Pending], tokens: list[int]) -> tuple[list[float], list[Pending]]:
        rows = {node: k for k, node in enumerate(dict.fromkeys(nodes))}
        if waiting := [node for node in rows if node.value is None]:
            self._compute(waiting)
        hidden, normalizer = (torch.stack([node.value[k] for node in rows]) for k in (1, 2))
        return self.output.pairs(hidden, normalizer, [rows[n] for n in nodes], tokens), Pending.children(nodes, tokens)

    def extend(self, states: Sequence[State], words: Sequence[str]) -> tuple[list[float], list[State]]:
        checks.is_list(words, "the words")
        spellings = [self._respell(state, word) for state, word in zip(states, words, strict=True)]
        roots = [state.node for state, _, _ in spellings]
        lost, _ = extend_by_runs(self._advance, roots, [taken_back for _, taken_back, _ in spellings])
        won, nodes = extend_by_runs(self._advance, roots, [added for _, _, added in spellings])
        after = [state._replace(node=node) for (state, _, _), node in zip(spellings, nodes, strict=True)]
        return [gain - loss for gain, loss in zip(won, lost, strict=True)], after

    def end(self, states: Sequence[State]) -> list[float]:
        """These models have no token for a sentence's end. So this is for a line break, or the end of the text."""
        log_probs, _ = self._advance([state.node for state in states for _ in self._ends], self._ends * len(states))
        return torch.tensor(log_probs).view(len(states), -1).logsumexp(1).tolist()
