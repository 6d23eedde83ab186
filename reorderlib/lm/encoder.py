"""An encoder with a linear score on top: what every trained scorer of ours is, whatever its loss."""

import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel

from reorderlib import adapters, devices, pretrained, training
from reorderlib.documents import Documents, sentence_lists

TOKEN_BUDGET = 2048
_HEAD_FILE = "head.safetensors"


class EncoderScorer(training.Trainable):
    """A scorer on any Hugging Face encoder, given by hub name or folder. Subclasses add a loss.

    `pooling` is "mean", which learns fastest, or "cls": the classification token, which XLNet has
    last and the others first. Sentences that do not fit are shortened evenly, so a document and
    its shuffles always hold the same tokens. With `window`, a longer text is read that many whole
    sentences at a time, and gets the mean of its windows' scores.
    """

    KIND = "encoder scorer"

    @adapters.with_own_settings
    def __init__(
        self,
        encoder: str | Path,
        *,
        pooling: str = "mean",
        max_tokens: int = 600,
        max_sentence_tokens: int | None = None,
        dropout: float | None = 0.0,
        train_embeddings: bool = False,
        seed: int = 0,
        adapter_rank: int | None = None,
        window: int | None = None,
    ) -> None:
        super().__init__()
        if pooling not in ("mean", "cls"):
            raise ValueError(f"pooling must be 'mean' or 'cls', not {pooling!r}")
        if window is not None and (not isinstance(window, int) or window < 2):
            raise ValueError(f"window must be a whole number of at least 2 sentences, or None, not {window!r}")
        start = adapters.Start(encoder, adapter_rank)
        self.tokenizer = pretrained.load_tokenizer(start.backbone)
        torch.manual_seed(seed)
        self.encoder = pretrained.load_model(
            AutoModel, start.backbone, dropout=dropout, attention=devices.training_attention()
        )
        start.check(self.encoder)
        self.encoder.get_input_embeddings().requires_grad_(train_embeddings)
        self.head = torch.nn.Linear(self.encoder.config.hidden_size, 1)
        if pretrained.own_settings(start.folder, self.KIND):
            self.head.load_state_dict(load_file(start.folder / _HEAD_FILE))
        start.adapt(self.encoder, seed)
        self.trainings = start.trainings
        self.settings: dict[str, Any] = {
            "pooling": pooling,
            "max_tokens": min(max_tokens, pretrained.max_length(self.encoder.config, self.tokenizer)),
            "max_sentence_tokens": max_sentence_tokens,
            "dropout": dropout,
            "train_embeddings": train_embeddings,
            "adapter_rank": start.rank,
        }
        if window:
            self.settings["window"] = window
        self.opening, self.closing = pretrained.special_ends(self.tokenizer)
        # A left-to-right model's start token sees nothing of the text, so its last token serves.
        two_way = pretrained.is_masked(self.encoder.config) or self.tokenizer.cls_token is not None
        self._pools_first = bool(self.opening) and two_way
        self.to(devices.device()).eval()

    def tokens(self, documents: Sequence[Sequence[str]], notice: bool = False) -> list[list[int]]:
        """The encoder's input for each document."""
        budget, longest = self.settings["max_tokens"], self.settings["max_sentence_tokens"]
        text = "window" if "window" in self.settings else "document"
        return pretrained.document_tokens(self.tokenizer, documents, budget, longest, notice, text)

    def represent(self, rows: Sequence[Sequence[int]], encoder: Any = None) -> torch.Tensor:
        """A vector for each input, from our encoder or from a copy of it."""
        ids, mask = devices.pad(rows, self.tokenizer.pad_token_id or 0, self.head.weight.device)
        states = (encoder or self.encoder)(input_ids=ids, attention_mask=mask.long()).last_hidden_state.float()
        return self.pool(states, mask)

    def pool(self, states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """A vector for each input, from its tokens' states."""
        if self.settings["pooling"] == "mean":
            return (states * mask[:, :, None]).sum(1) / mask.sum(1, keepdim=True)
        return states[:, 0] if self._pools_first else states[range(len(states)), mask.sum(1) - 1]

    def score(self, vectors: torch.Tensor) -> torch.Tensor:
        """The score of each vector."""
        with devices.autocast("float32"):  # bfloat16 would make close scores tie
            return self.head(vectors)[:, 0]

    def windows(self, sentences: list[str]) -> list[list[str]]:
        """Overlapping runs of sentences that fit the encoder. Every two neighbours stand together in one of them."""
        if "window" not in self.settings:
            return [sentences]
        lengths = list(map(len, pretrained.tokenize(self.tokenizer, [f" {sentence}" for sentence in sentences])))
        room = self.settings["max_tokens"] - len(self.opening) - len(self.closing)
        found, start, reached = [], 0, 0
        while reached < len(sentences):
            stop = min(start + self.settings["window"], len(sentences))
            while stop > start + 2 and sum(lengths[start:stop]) > room:  # two that do not fit are shortened
                stop -= 1
            if stop > reached:
                found.append(sentences[start:stop])
                reached = stop
            start += max(1, (stop - start) // 2)
        return found or [sentences]

    @torch.no_grad()
    def forward(self, documents: Documents) -> list[float]:
        """One number for each document, higher for more coherent text."""
        windows = list(map(self.windows, sentence_lists(documents)))
        rows = self.tokens([window for document in windows for window in document], notice=True)
        found = devices.map_batches(
            lambda b: self.score(self.represent(b)).tolist(), rows, len, TOKEN_BUDGET, "scoring"
        )
        scores = iter(found)
        return [statistics.fmean(next(scores) for _ in document) for document in windows]

    def merge(self) -> Self:
        """Fold the adapter into the encoder, for faster scoring. It is then an ordinary fine-tuned model."""
        adapters.merge(self.encoder)
        self.settings["adapter_rank"] = None
        return self

    def save(self, folder: str | Path) -> None:
        """Write everything that `load` needs; with an adapter, all but the encoder."""
        with adapters.saving(self, self.settings, self.encoder, self.tokenizer, folder) as files:
            save_file(self.head.state_dict(), files / _HEAD_FILE)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """A model that `save` wrote, by its folder, its hub name or its packaged name."""
        return cls(pretrained.saved_model(folder, cls.KIND))
