"""Vectors from a pretrained model that is not trained further: what the older baselines are built on."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel

from reorderlib import checks, devices, pretrained

TOKEN_BUDGET = 2048


class _FrozenReader:
    """Reads each sentence once, and remembers it. It is no torch module, so checkpoints leave its weights out.

    With `contextual`, a subword's vector is the model's last state; without, its input embedding alone.
    """

    def __init__(self, name: str | Path, *, contextual: bool, max_sentence_tokens: int = 128) -> None:
        self.tokenizer = pretrained.load_tokenizer(name)
        self.model = pretrained.load_model(AutoModel, name).to(devices.device()).eval().requires_grad_(False)
        self.contextual, self.longest = contextual, max_sentence_tokens
        self.origin = self.model.origin, contextual, max_sentence_tokens  # for checkpoints
        self.embedding = self.model.get_input_embeddings()
        self.size: int = self.embedding.embedding_dim
        self._known: dict[str, torch.Tensor] = {}

    def tokens(self, sentences: Sequence[str]) -> list[list[int]]:
        """Each sentence's first subwords. An empty sentence gets one, so that it has a vector too."""
        checks.is_list(sentences, "the sentences")
        rows = pretrained.tokenize(self.tokenizer, [f" {sentence}" for sentence in sentences])
        return [row[: self.longest] or [self.tokenizer.unk_token_id or 0] for row in rows]

    def report_shortened(self, documents: Sequence[Sequence[str]]) -> None:
        """Give notice of the documents that have a sentence too long to be read whole."""
        rows = (pretrained.tokenize(self.tokenizer, [f" {s}" for s in sentences]) for sentences in documents)
        count = sum(any(len(row) > self.longest for row in document) for document in rows)
        pretrained.report_shortened(count, len(documents), None, self.longest)

    def _keep(self, vectors: torch.Tensor) -> torch.Tensor:
        """What to remember of one sentence's vectors."""
        raise NotImplementedError

    def _encode(self, rows: list[list[int]]) -> list[torch.Tensor]:
        opening, closing = pretrained.special_ends(self.tokenizer) if self.contextual else ([], [])
        ids, real = devices.pad([[*opening, *row, *closing] for row in rows], 0, devices.device())
        if self.contextual:
            states = self.model(input_ids=ids, attention_mask=real.long()).last_hidden_state.float()
        else:
            states = self.embedding(ids)
        return [self._keep(vectors[is_real]).cpu() for vectors, is_real in zip(states, real, strict=True)]

    @torch.no_grad()
    def learn(self, sentences: Sequence[str]) -> None:
        """Compute, once, what is kept of each sentence."""
        new = [sentence for sentence in dict.fromkeys(sentences) if sentence not in self._known]
        found = devices.map_batches(self._encode, self.tokens(new), len, TOKEN_BUDGET, "encoding")
        self._known.update(zip(new, found, strict=True))

    def read(self, documents: Sequence[Sequence[str]]) -> list[str]:
        """Learn the documents' sentences, with a notice of any that is too long, and return them in one list."""
        self.report_shortened(documents)
        self.learn(sentences := [sentence for document in documents for sentence in document])
        return sentences


class FrozenVectors(_FrozenReader):
    """One vector for each sentence: the mean of its subwords' vectors."""

    def _keep(self, vectors: torch.Tensor) -> torch.Tensor:
        return vectors.mean(0)

    def __call__(self, sentences: Sequence[str]) -> torch.Tensor:
        """The vectors of sentences that `learn` has seen."""
        rows = [self._known[sentence] for sentence in sentences]
        return (torch.stack(rows) if rows else torch.zeros(0, self.size)).to(devices.device())


class FrozenStates(_FrozenReader):
    """The model's last state at every subword, for a network that reads whole sentences."""

    def __init__(self, name: str | Path, max_sentence_tokens: int = 128) -> None:
        super().__init__(name, contextual=True, max_sentence_tokens=max_sentence_tokens)

    def _keep(self, vectors: torch.Tensor) -> torch.Tensor:
        opening, closing = pretrained.special_ends(self.tokenizer)
        return vectors[len(opening) : len(vectors) - len(closing)].bfloat16()  # a corpus takes gigabytes even so

    def length(self, sentence: str) -> int:
        """The number of subwords that are kept of a sentence that `learn` has seen."""
        return len(self._known[sentence])

    def padded(self, sentences: Sequence[str]) -> tuple[torch.Tensor, torch.Tensor]:
        """[sentences, subwords, size] for sentences that `learn` has seen, and a mask that is true on real subwords."""
        rows, on = [self._known[sentence] for sentence in sentences], devices.device()
        _, real = devices.pad([range(len(row)) for row in rows], 0, on)
        return pad_sequence(rows, batch_first=True).to(on, torch.float32), real
