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

State = tuple[Pending, str | None]  # the last subword, and the last word, which decides on the space before the next


class _Value(NamedTuple):
    """What the model computed for one subword."""

    cache: torch.Tensor  # [layers, keys and values, heads, width]
    hidden: torch.Tensor
    normalizer: torch.Tensor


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
        self.output, self._subwords = self.scorer.output, functools.cache(self._spell)
        self._openers: Counter[int] = Counter()
        counts = frequencies.packaged() if text is None else Counter(word for words in text for word in words)
        for word, count in counts.items():
            self._openers[self._subwords("a", word)[0]] += count
        self._unigrams: dict[str, float] = {}
        line_breaks = pretrained.tokenize(self.scorer.tokenizer, ["\n", "\n\n"])
        ends = {self.scorer.tokenizer.eos_token_id, *(tokens[-1] for tokens in line_breaks if tokens)}
        self._ends = sorted(ends - {None})

    def _spell(self, previous: str | None, word: str) -> list[int]:
        if previous is None:
            return pretrained.tokenize(self.scorer.tokenizer, [detokenize([word])])[0]
        piece = detokenize([previous, word])[len(detokenize([previous])) :]
        # SentencePiece puts a space before a text. So spell the piece after something that it does not merge with.
        for anchor in "\n0.a":
            before, both = pretrained.tokenize(self.scorer.tokenizer, [anchor, anchor + piece])
            if both[: len(before)] == before:
                return both[len(before) :]
        raise ValueError(f"this model's tokenizer cannot spell {word!r} apart from the word before it")

    def check(self, words: Sequence[str]) -> None:
        """Refuse words that fill the model's window. A search would find that out only near its end."""
        if (size := sum(len(self._subwords("a", word)) for word in words)) >= self.scorer.window:
            raise ValueError(f"{size} subwords do not fit the model's window of {self.scorer.window}")

    def start(self) -> State:
        return Pending(None, self.scorer.start), None

    def unigram(self, word: str) -> float:
        """The frequency of the word's first subword, times the model's probability of the rest after it."""
        if word not in self._unigrams:
            first, *rest = self._subwords("a", word)
            total, node = math.log((self._openers[first] + 0.5) / (self._openers.total() + 1)), self.start()[0]
            for k, token in enumerate([first, *rest] if rest else []):
                [log_prob], [node] = self._advance([node], [token])
                total += log_prob * (k > 0)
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
        spellings = [self._subwords(previous, word) for (_, previous), word in zip(states, words, strict=True)]
        totals, nodes = extend_by_runs(self._advance, [node for node, _ in states], spellings)
        return totals, list(zip(nodes, words, strict=True))

    def end(self, states: Sequence[State]) -> list[float]:
        """These models have no token for a sentence's end. So this is for a line break, or the end of the text."""
        log_probs, _ = self._advance([node for node, _ in states for _ in self._ends], self._ends * len(states))
        return torch.tensor(log_probs).view(len(states), -1).logsumexp(1).tolist()
