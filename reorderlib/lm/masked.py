"""Scoring text with BERT and its kind, by pseudo-log-likelihood: each token is masked in turn."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForMaskedLM

from reorderlib import devices, pretrained
from reorderlib.lm import inference
from reorderlib.lm.scoring import LanguageModelScorer, Tokens, windows

TOKEN_BUDGET = 1024


class MaskedScorer(LanguageModelScorer):
    """Mean log-probability of each token given all the others, under a masked model given by hub name or folder.

    The model's special tokens surround the text and are not scored. The cost grows with the square
    of the length, up to `window` tokens (by default 512), past which the context slides on by `stride`.
    """

    def __init__(
        self, name: str | Path, *, window: int | None = None, stride: int | None = None, precision: str = "float32"
    ) -> None:
        if not pretrained.is_masked(pretrained.load_config(name)):
            raise ValueError(f"{name} is not a masked model; for a left-to-right model use CausalScorer")
        if pretrained.load_tokenizer(name).mask_token_id is None:
            raise ValueError(f"{name} has no mask token; for a left-to-right model use CausalScorer")
        super().__init__(AutoModelForMaskedLM, name, window, stride, 512, precision)
        self.opening, self.closing = pretrained.special_ends(self.tokenizer)
        self._masked_at: Any = None
        if self.tuned:
            # After the last attention, positions no longer interact, so only the masked ones need go on.
            self.model.base_model.encoder.layer[-1].attention.output.register_forward_pre_hook(self._masked_only)
            inference.freeze(self.model, torch.float32)  # what is left: the output layer

    def _masked_only(self, module: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, ...]:
        return tuple(states[self._masked_at][:, None] for states in inputs)

    @torch.no_grad()
    def _score_copies(self, copies: list[tuple[Tokens, int]]) -> list[float]:
        on = devices.device()
        ids, mask = devices.pad([tokens for tokens, _ in copies], self.tokenizer.pad_token_id, on)
        self._masked_at = torch.arange(len(copies), device=on), torch.tensor([k for _, k in copies], device=on)
        hidden = ids[self._masked_at]
        ids[self._masked_at] = self.tokenizer.mask_token_id
        logits = self.model(input_ids=ids, attention_mask=mask).logits
        logits = logits[:, 0] if self.tuned else logits[self._masked_at]
        return list(logits.float().log_softmax(-1).gather(1, hidden[:, None])[:, 0].tolist())

    def _log_probs(self, texts: list[Tokens]) -> list[list[float]]:
        copies, room = [], self.window - len(self.opening) - len(self.closing)
        for text in texts:
            for start, first, stop in windows(len(text), room, self.stride):
                tokens = (*self.opening, *text[start:stop], *self.closing)
                copies += [(tokens, len(self.opening) + k - start) for k in range(first, stop)]
        scores = iter(devices.map_batches(self._score_copies, copies, lambda c: len(c[0]), TOKEN_BUDGET, "scoring"))
        return [[next(scores) for _ in text] for text in texts]
