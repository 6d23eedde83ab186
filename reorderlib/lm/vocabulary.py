"""Words and their ids, for the models that we train ourselves."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from reorderlib import checks
from reorderlib.lm.arpa import RESERVED
from reorderlib.lm.incremental import check_token_lists
from reorderlib.lm.kneser_ney import BEGIN, END, UNKNOWN

_LOOKS_RESERVED = re.compile(r"\\*</?s>")


def _escape(word: str) -> str:
    """An `<s>` or `</s>` in the text is a word like any other, and is stored behind a backslash."""
    return f"\\{word}" if _LOOKS_RESERVED.fullmatch(word) else word


class Vocabulary:
    """Every word outside it is `<unk>`, which may also occur in the text, as it does in `ptb`."""

    def __init__(self, words: list[str], counts: np.ndarray | None) -> None:
        self.words, self.counts = words, counts
        self._ids = {
            word[1:] if _LOOKS_RESERVED.fullmatch(word) else word: k for k, word in enumerate(words) if k > END
        }

    @classmethod
    def of(cls, token_lists: Sequence[Sequence[str]]) -> Self:
        """The vocabulary of a text."""
        check_token_lists(token_lists)
        seen = Counter(word for tokens in token_lists for word in tokens)
        if not seen:
            raise ValueError("there are no words to train on")
        counts = dict(zip(RESERVED, (0, len(token_lists), 0), strict=True)) | {_escape(w): n for w, n in seen.items()}
        return cls(list(counts), np.array(list(counts.values())))

    def __len__(self) -> int:
        return len(self.words)

    def id(self, word: str) -> int:
        """The id of one word."""
        return self._ids.get(word, UNKNOWN)

    def ids(self, words: Iterable[str]) -> list[int]:
        """The id of each word."""
        checks.is_list(words, "the words")
        return [self._ids.get(word, UNKNOWN) for word in words]

    def sentence(self, words: Iterable[str]) -> list[int]:
        """The ids between the beginning and the end of a sentence."""
        return [BEGIN, *self.ids(words), END]

    def log_frequencies(self) -> np.ndarray | None:
        """Each word's unigram log-probability; an unseen word counts as half a word."""
        return None if self.counts is None else np.log(np.maximum(self.counts, 0.5) / self.counts.sum())
