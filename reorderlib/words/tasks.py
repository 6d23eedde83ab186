"""The paper's two tasks, WORDS and WORDS+BNPs, and its preprocessing."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from reorderlib import checks, seeds
from reorderlib.data.trees import Tagged

OPEN, CLOSE = "<np>", "</np>"
MIN_COUNT = 3


def spans(sentence: Tagged, noun_phrases: bool) -> list[range]:
    """The units that get shuffled: the words, or the base noun phrases and the words between them."""
    stops, found = dict(sentence.noun_phrases if noun_phrases else ()), [range(0)]
    while (start := found[-1].stop) < len(sentence.words):
        found.append(range(start, stops.get(start, start + 1)))
    return found[1:]


@dataclass(frozen=True)
class Task:
    """How a sentence becomes a language model's tokens and a bag, and how an answer becomes words again."""

    noun_phrases: bool = False  # whether base noun phrases move as units, between two bracket symbols
    known: frozenset[str] | None = None  # the words that keep their identity; None leaves every word as it is

    @classmethod
    def as_in_the_paper(cls, train: Sequence[Tagged], noun_phrases: bool = False) -> Self:
        """A token with a digit becomes N, and one seen under `MIN_COUNT` times UNK or unk, by its first letter."""
        if noun_phrases and not any(sentence.noun_phrases for sentence in train):
            raise ValueError("this corpus marks no base noun phrases, so it has only the WORDS task")
        counts = Counter(word for sentence in train for word in sentence.words)
        return cls(noun_phrases, frozenset(word for word, count in counts.items() if count >= MIN_COUNT))

    def token(self, word: str) -> str:
        """What the language model sees of a word."""
        if word in (OPEN, CLOSE):
            return f"\\{word}"
        if self.known is None:
            return word
        if any(map(str.isdigit, word)):
            return "N"
        return word if word in self.known else "UNK" if word[:1].isupper() else "unk"

    def bag(self, sentence: Tagged) -> list[tuple[str, ...]]:
        """The sentence's items. They come in gold order, which the search cannot see."""
        items = []
        for span in spans(sentence, self.noun_phrases):
            tokens = tuple(self.token(sentence.words[k]) for k in span)
            is_phrase = self.noun_phrases and (span.start, span.stop) in sentence.noun_phrases
            items.append((OPEN, *tokens, CLOSE) if is_phrase else tokens)
        return items

    def tokens(self, sentence: Tagged) -> list[str]:
        """The sentence as the language model is trained on it."""
        return [token for item in self.bag(sentence) for token in item]

    def restore(self, tokens: Sequence[str], sentence: Tagged, seed: int = 0) -> list[str]:
        """An answer without its brackets, each N, UNK and unk refilled at random from the sentence's own."""
        checks.is_list(tokens, "the tokens")
        pools = defaultdict(list)
        for word in seeds.generator(seed, *sorted(sentence.words)).sample(sorted(sentence.words), len(sentence.words)):
            pools[self.token(word)].append(word)
        return [pools[token].pop() for token in tokens if token not in (OPEN, CLOSE)]
