"""From shuffled sentences to the encoder's input: each sentence behind its marker."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from reorderlib import pretrained, seeds
from reorderlib.sentences.settings import Settings


@dataclass(frozen=True)
class Input:
    """One document as the model sees it. A slot is a sentence's place in the input."""

    ids: list[int]
    slots: list[int]  # for each token, the slot that it belongs to, or -1
    marker_positions: list[int]
    numerals: list[int]  # for each slot, the token that the decoder writes to place it
    shortened: bool


class Marking:
    """Builds inputs from token ids, never from marked-up text, so no sentence can pose as a marker."""

    def __init__(self, tokenizer: Any, settings: Settings, max_positions: int | None) -> None:
        self.tokenizer, self.settings = tokenizer, settings
        self.max_tokens = min(settings.max_tokens, max_positions or settings.max_tokens)
        count = settings.max_sentences
        self.numerals = [ids[-1] for ids in pretrained.tokenize(tokenizer, [f" {i}" for i in range(count)])]
        if len(set(self.numerals)) < count:
            raise ValueError(f"this tokenizer has no token of its own for each numeral below max_sentences={count}")
        self.opening, self.closing = pretrained.special_ends(tokenizer)
        self.new_tokens = [f"<S{i}>" for i in range(count)] + ["[shuffled]", "[orig]"]
        if settings.markers == "new":
            self.opening = [*self.opening, len(tokenizer) + count]
            self.closing = [len(tokenizer) + count + 1, *self.closing]
        else:
            self.new_tokens = []

    def __call__(self, sentences: Sequence[str]) -> Input:
        n, style = len(sentences), self.settings.markers
        if n > self.settings.max_sentences:
            raise ValueError(
                f"there are {n} sentences, but this model has markers for {self.settings.max_sentences}: "
                "split the document, or train a model with a higher max_sentences"
            )
        numerals = seeds.generator(*sentences).sample(self.numerals, n) if style == "random" else self.numerals[:n]
        whole = pretrained.tokenize(self.tokenizer, [f" {sentence}" for sentence in sentences])
        budget = self.max_tokens - len(self.opening) - len(self.closing) - n
        kept = pretrained.shorten_evenly(whole, budget, self.settings.max_sentence_tokens)
        ids, slots, marker_positions = list(self.opening), [-1] * len(self.opening), []
        for slot, tokens in enumerate(kept):
            if style != "none":
                marker_positions.append(len(ids))
                tokens = [len(self.tokenizer) + slot if style == "new" else numerals[slot], *tokens]
            ids += tokens
            slots += [slot] * len(tokens)
        return Input(ids + self.closing, slots + [-1] * len(self.closing), marker_positions, numerals, kept != whole)

    def all(self, documents: Sequence[Sequence[str]]) -> list[Input]:
        """Every document's input, with a notice of how many had to be shortened."""
        inputs = [self(sentences) for sentences in documents]
        shortened = sum(x.shortened for x in inputs)
        pretrained.report_shortened(shortened, len(inputs), self.max_tokens, self.settings.max_sentence_tokens)
        return inputs

    def spell(self, ids: Sequence[int]) -> list[str]:
        """Tokens as readable text."""
        known = len(self.tokenizer)
        return [self.tokenizer.decode([i]) if i < known else self.new_tokens[i - known] for i in ids]
