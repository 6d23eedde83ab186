"""The format that Re-BART is compared with: the decoder writes the whole text out again, in order."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import torch
from torch.nn import functional as F
from transformers import AutoModelForSeq2SeqLM, GenerationConfig

from reorderlib import adapters, devices, pretrained
from reorderlib.documents import Documents, sentence_lists
from reorderlib.sentences.alignment import align
from reorderlib.sentences.alignment import faults as faults
from reorderlib.sentences.trainable import TrainableOrderer, shuffled
from reorderlib.training import Batch

TOKEN_BUDGET = 2048


class TextToText(TrainableOrderer):
    """An orderer on any sequence-to-sequence model. Its embeddings stay frozen, as Re-BART's do by default."""

    KIND = "text-to-text"

    @adapters.with_own_settings
    def __init__(
        self,
        backbone: str | Path,
        *,
        max_tokens: int = 1000,
        dropout: float | None = 0.0,
        adapter_rank: int | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__()
        start = adapters.Start(backbone, adapter_rank)
        self.settings = {"max_tokens": max_tokens, "dropout": dropout, "adapter_rank": start.rank}
        self.trainings = start.trainings
        self.tokenizer, self.max_tokens = pretrained.load_tokenizer(start.backbone), max_tokens
        self.backbone = pretrained.load_model(
            AutoModelForSeq2SeqLM, start.backbone, dropout=dropout, attention=devices.training_attention()
        )
        start.check(self.backbone)
        self.backbone.get_input_embeddings().requires_grad_(False)
        start.adapt(self.backbone, seed)
        self.opening, _ = pretrained.special_ends(self.tokenizer)
        config = self.backbone.config
        # BART's own settings for generating are for summaries: they forbid any three words to recur.
        self.backbone.generation_config = GenerationConfig(
            **{name: getattr(config, name) for name in ("decoder_start_token_id", "eos_token_id", "pad_token_id")}
        )
        self.to(devices.device()).eval()

    def _tokens(self, documents: Sequence[Sequence[str]], notice: bool = False) -> list[list[int]]:
        return pretrained.document_tokens(self.tokenizer, documents, self.max_tokens, None, notice)

    def lengths(self, documents: list[list[str]]) -> list[int]:
        return list(map(len, self._tokens(documents, notice=True)))

    def loss(self, batch: Batch) -> torch.Tensor:
        """The negative log-probability of each token of the text in its true order."""
        config, on = self.backbone.config, self.backbone.device
        ids, mask = devices.pad(self._tokens(shuffled(batch)[0]), config.pad_token_id, on)
        target, real = devices.pad(self._tokens([sentences for sentences, _ in batch]), config.pad_token_id, on)
        fed = F.pad(target[:, :-1], (1, 0), value=config.decoder_start_token_id)
        logits = self.backbone(input_ids=ids, attention_mask=mask, decoder_input_ids=fed, use_cache=False).logits
        # Padding is dropped from the losses, which is far cheaper than dropping it from the logits.
        losses = F.cross_entropy(logits.flatten(0, 1).float(), target.flatten(), reduction="none")
        return losses[real.flatten()]

    @torch.no_grad()
    def write(self, documents: Documents) -> list[str]:
        """What the model writes for each document, greedily, in at most one and a half times its length."""

        def generate(rows: list[list[int]]) -> list[str]:
            config, limits = self.backbone.config, [min(3 * len(row) // 2, self.max_tokens + 8) for row in rows]
            ids, mask = devices.pad(rows, config.pad_token_id, self.backbone.device)
            fed = ids.new_tensor([[config.decoder_start_token_id, *self.opening]] * len(rows))
            with pretrained.quiet():
                found = self.backbone.generate(
                    ids, attention_mask=mask, decoder_input_ids=fed, max_new_tokens=max(limits)
                )
            written = (tokens[:limit] for tokens, limit in zip(found[:, fed.shape[1] :], limits, strict=True))
            return [self.tokenizer.decode(tokens, skip_special_tokens=True).strip() for tokens in written]

        rows = self._tokens(sentence_lists(documents), notice=True)
        return devices.map_batches(generate, rows, len, TOKEN_BUDGET, "writing")

    def forward(self, documents: Documents) -> list[list[int]]:
        """Each document's order."""
        texts = sentence_lists(documents)
        return list(map(align, texts, self.write(texts)))

    def merge(self) -> Self:
        """Fold the adapter into the backbone, for faster prediction. It is then an ordinary fine-tuned model."""
        adapters.merge(self.backbone)
        self.settings["adapter_rank"] = None
        return self

    def save(self, folder: str | Path) -> None:
        """Write everything that `load` needs; with an adapter, all but the backbone."""
        with adapters.saving(self, self.settings, self.backbone, self.tokenizer, folder):
            pass  # it has no other file

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """A model that `save` wrote, by its folder, its hub name or its packaged name."""
        return cls(pretrained.saved_model(folder, cls.KIND))
