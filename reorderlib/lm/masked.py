"""Scoring text with BERT and its kind, by pseudo-log-likelihood: each token is masked in turn."""

from pathlib import Path
from typing import Any, NamedTuple

import torch
from transformers import AutoModelForMaskedLM

from reorderlib import devices, pretrained, seeds
from reorderlib.lm import inference
from reorderlib.lm.scoring import LanguageModelScorer, Tokens, windows

TOKEN_BUDGET = 1024


class _Text(NamedTuple):
    tokens: Tokens
    turns: tuple[int, ...]  # for each token, the pass in which it is masked


class _Copy(NamedTuple):
    """The input of one pass: a window of one of the texts."""

    text: int
    tokens: Tokens  # with the special tokens
    shift: int  # from a position in the text to the same token in `tokens`
    masked: list[int]  # positions in the text


def _turns(length: int, sentence: Tokens, passes: int) -> list[int]:
    """The pass for each of a sentence's `length` tokens, from an offset that depends on the sentence alone.

    We count back from its end, because its first word may fall into other tokens when it opens the text.
    """
    offset = seeds.derive(*sentence)
    return [(offset + to_go) % passes for to_go in reversed(range(length))]


class MaskedScorer(LanguageModelScorer):
    """Mean log-probability of each token given all the others, under a masked model given by hub name or folder.

    The model's special tokens surround the text and are not scored. The cost grows with the square
    of the length, up to `window` tokens (by default 512), past which the context slides on by `stride`.

    `passes=16` gives an estimate of our own, which masks every 16th token at once and so reads a window 16 times.
    The count starts anew in each sentence, so a sentence has the same masks wherever it stands.
    `score_texts` knows no sentences, and counts through the whole string.
    """

    def __init__(
        self,
        name: str | Path,
        passes: int | None = None,
        *,
        window: int | None = None,
        stride: int | None = None,
        precision: str = "float32",
    ) -> None:
        if passes is not None and (type(passes) is not int or passes < 2):
            raise ValueError(f"passes must be a whole number of at least 2, or None for exact scores, not {passes!r}")
        if not pretrained.is_masked(pretrained.load_config(name)):
            raise ValueError(f"{name} is not a masked model; for a left-to-right model use CausalScorer")
        if pretrained.load_tokenizer(name).mask_token_id is None:
            raise ValueError(f"{name} has no mask token; for a left-to-right model use CausalScorer")
        super().__init__(AutoModelForMaskedLM, name, window, stride, 512, precision)
        self.passes = passes
        self.opening, self.closing = pretrained.special_ends(self.tokenizer)
        self._masked_at: Any = None
        if self.tuned:
            # After the last attention, positions no longer interact, so only the masked ones need go on.
            self.model.base_model.encoder.layer[-1].attention.output.register_forward_pre_hook(self._masked_only)
            inference.freeze(self.model, torch.float32)  # what is left: the output layer

    def _masked_only(self, module: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, ...]:
        return tuple(states[self._masked_at][:, None] for states in inputs)

    @torch.no_grad()
    def _score_copies(self, copies: list[_Copy]) -> list[list[float]]:
        on = devices.device()
        ids, mask = devices.pad([copy.tokens for copy in copies], self.tokenizer.pad_token_id, on)
        places = [(row, k + copy.shift) for row, copy in enumerate(copies) for k in copy.masked]
        self._masked_at = torch.tensor(places, device=on).unbind(1)
        hidden = ids[self._masked_at]
        ids[self._masked_at] = self.tokenizer.mask_token_id
        logits = self.model(input_ids=ids, attention_mask=mask).logits
        logits = logits[:, 0] if self.tuned else logits[self._masked_at]
        scores = logits.float().log_softmax(-1).gather(1, hidden[:, None])[:, 0]
        return [part.tolist() for part in scores.split([len(copy.masked) for copy in copies])]

    def _score(self, texts: list[_Text]) -> list[list[float]]:
        copies, room = [], self.window - len(self.opening) - len(self.closing)
        for number, text in enumerate(texts):
            for start, first, stop in windows(len(text.tokens), room, self.stride):
                tokens = (*self.opening, *text.tokens[start:stop], *self.closing)
                together: dict[int, list[int]] = {}
                for k in range(first, stop):
                    together.setdefault(text.turns[k], []).append(k)
                copies += [_Copy(number, tokens, len(self.opening) - start, masked) for masked in together.values()]
        found = devices.map_batches(self._score_copies, copies, lambda c: len(c.tokens), TOKEN_BUDGET, "scoring")
        log_probs = [[0.0] * len(text.tokens) for text in texts]
        for copy, scores in zip(copies, found, strict=True):
            for k, score in zip(copy.masked, scores, strict=True):
                log_probs[copy.text][k] = score
        return log_probs

    def _log_probs(self, texts: list[Tokens]) -> list[list[float]]:
        if self.passes is None:
            return self._score([_Text(text, tuple(range(len(text)))) for text in texts])
        return self._score([_Text(text, tuple(_turns(len(text), text, self.passes))) for text in texts])

    def _by_sentence(self, sentences: list[str], passes: int) -> _Text:
        sentences = [sentence for sentence in sentences if sentence]
        spaced = pretrained.tokenize(self.tokenizer, [f" {sentence}" for sentence in sentences])
        in_text = pretrained.tokenize(self.tokenizer, sentences[:1]) + spaced[1:]  # no space opens the text
        tokens, turns = list[int](), list[int]()
        for here, anywhere in zip(in_text, spaced, strict=True):
            tokens += here
            turns += _turns(len(here), tuple(anywhere), passes)
        return _Text(tuple(tokens), tuple(turns))

    def _per_token_of_documents(self, documents: list[list[str]]) -> list[tuple[Tokens, list[float]]]:
        if self.passes is None:
            return super()._per_token_of_documents(documents)
        texts = [self._by_sentence(sentences, self.passes) for sentences in documents]
        distinct = list(dict.fromkeys(texts))
        found = dict(zip(distinct, self._score(distinct), strict=True))
        return [(text.tokens, found[text]) for text in texts]
