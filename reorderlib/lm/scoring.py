"""What the causal and the masked scorer share: tokens in, a mean log-probability per document out."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from reorderlib import devices, pretrained
from reorderlib.documents import Documents, render, sentence_lists
from reorderlib.lm import inference

Tokens = tuple[int, ...]
#: Architectures whose fast paths are tested against the plain model. Others run as transformers defines them.
TUNED = ("gpt2", "llama", "bert", "roberta")


def windows(length: int, size: int, stride: int) -> list[tuple[int, int, int]]:
    """(start, first scored, stop) of windows that together score each of `length` tokens exactly once."""
    spans = [(0, 0, min(size, length))] if length else []
    while spans and (done := spans[-1][2]) < length:
        stop = min(done + stride, length)
        spans.append((stop - size, done, stop))
    return spans


def _mean(scores: list[float]) -> float:
    return math.fsum(scores) / len(scores) if scores else math.nan


class LanguageModelScorer:
    """A scorer: one number per document, higher for likelier text. An empty document gets NaN."""

    def __init__(
        self, auto_class: Any, name: str | Path, window: int | None, stride: int | None, longest: int, precision: str
    ) -> None:
        self.tokenizer = pretrained.load_tokenizer(name)
        self.model = pretrained.load_model(auto_class, name).to(devices.device()).eval().requires_grad_(False)
        self.tuned, self.dtype = self.model.config.model_type in TUNED, inference.dtype_of(precision)
        limit = pretrained.max_length(self.model.config, self.tokenizer)
        self.window = min(longest, limit) if window is None else window
        self.stride = self.window // 2 if stride is None else stride
        if not (4 <= self.window <= limit and 1 <= self.stride <= self.window - 2):
            raise ValueError(
                f"need 4 <= window <= {limit} (the model's limit) and 1 <= stride <= window - 2, "
                f"not window={self.window} and stride={self.stride}"
            )
        if self.tuned:
            inference.freeze(self.model.base_model, self.dtype)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.model.config.model_type}, a window of {self.window} tokens)"

    def _log_probs(self, texts: list[Tokens]) -> list[list[float]]:
        raise NotImplementedError

    def _per_token(self, texts: Sequence[str]) -> list[tuple[Tokens, list[float]]]:
        tokens = list(map(tuple, pretrained.tokenize(self.tokenizer, texts)))
        distinct = list(dict.fromkeys(tokens))
        found = dict(zip(distinct, self._log_probs(distinct), strict=True))
        return [(text, found[text]) for text in tokens]

    def _per_token_of_documents(self, documents: list[list[str]]) -> list[tuple[Tokens, list[float]]]:
        return self._per_token([render(sentences) for sentences in documents])

    def score_texts(self, texts: Sequence[str]) -> list[float]:
        """Score strings exactly as given, layout and all."""
        return [_mean(scores) for _, scores in self._per_token(texts)]

    def __call__(self, documents: Documents) -> list[float]:
        """The mean log-probability per token of each document's sentences, joined by spaces."""
        return [_mean(scores) for _, scores in self._per_token_of_documents(sentence_lists(documents))]

    def token_scores(self, documents: Documents) -> pd.DataFrame:
        """A row per token: `document, position, token, log_probability`."""
        scored = self._per_token_of_documents(sentence_lists(documents))
        rows = [
            (d, k, self.tokenizer.decode([token]), score)
            for d, (tokens, scores) in enumerate(scored)
            for k, (token, score) in enumerate(zip(tokens, scores, strict=True))
        ]
        return pd.DataFrame(rows, columns=["document", "position", "token", "log_probability"])
