"""An LSTM language model over words, a sentence at a time."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import torch
from safetensors.torch import load_file, save_file
from torch.nn import functional as F

from reorderlib import devices, pretrained, seeds, storage, training
from reorderlib.lm import inference
from reorderlib.lm.incremental import Pending, check_token_lists, perplexity
from reorderlib.lm.kneser_ney import BEGIN, END
from reorderlib.lm.vocabulary import Vocabulary
from reorderlib.models import cards

TOKEN_BUDGET = 512
_WEIGHTS_FILE = "model.safetensors"


class LstmLM(training.Trainable):
    """An incremental language model whose input and output embeddings are one matrix. The paper's has 2 x 650 units."""

    def __init__(
        self, vocabulary: Vocabulary, size: int = 256, layers: int = 1, dropout: float = 0.3, seed: int = 0
    ) -> None:
        super().__init__()
        self.trainings: list[str] = []  # for its card
        torch.manual_seed(seed)
        self.vocabulary, self.settings = vocabulary, {"size": size, "layers": layers, "dropout": dropout}
        self.origin = seeds.derive(*vocabulary.words)  # for checkpoints
        self.embedding = torch.nn.Embedding(len(vocabulary), size)
        torch.nn.init.normal_(self.embedding.weight, std=0.05)
        self.lstm = torch.nn.LSTM(size, size, layers, batch_first=True, dropout=dropout * (layers > 1))
        self.dropout, self.output = torch.nn.Dropout(dropout), torch.nn.Linear(size, len(vocabulary))
        self._unigrams = np.asarray(vocabulary.log_frequencies())
        self.output.weight = self.embedding.weight
        self.output.bias.data = torch.tensor(self._unigrams, dtype=torch.float32)  # start as a unigram model
        self.precision = "float32"  # of `extend`
        self._fast_output: inference.OutputLayer | None = None
        self.to(devices.device()).eval()

    def _token_losses(self, sentences: Sequence[Sequence[str]]) -> torch.Tensor:
        ids, real = devices.pad([self.vocabulary.sentence(words) for words in sentences], 0, devices.device())
        states, _ = self.lstm(self.dropout(self.embedding(ids[:, :-1])))
        logits = self.output(self.dropout(states[real[:, 1:]]))
        return F.cross_entropy(logits, ids[:, 1:][real[:, 1:]], reduction="none")

    def loss(self, batch: training.Batch) -> torch.Tensor:
        """The negative log-probability of each word and each sentence end."""
        self._fast_output = None  # a copy of weights that are about to change
        return self._token_losses([words for words, _ in batch])

    @torch.no_grad()
    def log_probabilities(self, token_lists: Sequence[Sequence[str]]) -> list[float]:
        """The log-probability of each sentence, its end included."""
        check_token_lists(token_lists)

        def score(batch: list[Sequence[str]]) -> list[float]:
            return [-part.sum().item() for part in self._token_losses(batch).split([len(s) + 1 for s in batch])]

        return devices.map_batches(score, token_lists, lambda words: len(words) + 1, TOKEN_BUDGET, "scoring")

    def perplexity(self, token_lists: Sequence[Sequence[str]]) -> float:
        """Per token, counting sentence ends and unknown words."""
        return perplexity(self.log_probabilities(token_lists), token_lists)

    def fit(
        self,
        token_lists: Sequence[Sequence[str]],
        recipe: training.Recipe,
        *,
        dev: Sequence[Sequence[str]] = (),
        checkpoint: str | Path | None = None,
    ) -> pd.DataFrame:
        """Train, and return the learning curve."""

        def dev_scores() -> dict[str, float]:
            return {"log_probability": -np.log(found := self.perplexity(dev)), "perplexity": found}

        check_token_lists(token_lists)
        check_token_lists(dev)
        evaluate = dev_scores if len(dev) else None
        return training.train(self, token_lists, recipe, length=len, evaluate=evaluate, checkpoint=checkpoint)

    def start(self) -> Pending:
        return Pending(None, BEGIN)

    def unigram(self, word: str) -> float:
        return float(self._unigrams[self.vocabulary.id(word)])

    def _compute(self, states: list[Pending], output: inference.OutputLayer) -> None:
        """A state's value is one row: the hidden states, the cells, and the softmax's normaliser."""
        layers, size = self.lstm.num_layers, self.lstm.hidden_size
        rows = [state.parent.value if state.parent else np.zeros(2 * layers * size + 1, np.float32) for state in states]
        before = torch.from_numpy(np.stack(rows)[:, :-1]).to(devices.device()).view(len(states), 2, layers, size)
        tokens = torch.tensor([[state.token] for state in states], device=devices.device())
        top, after = self.lstm(self.embedding(tokens), tuple(before.permute(1, 2, 0, 3).contiguous()))
        values = torch.cat([torch.stack(after).permute(2, 0, 1, 3).flatten(1), output.normalizer(top)], 1)
        for state, value in zip(states, values.cpu().numpy(), strict=True):
            state.value, state.parent = value, None

    @torch.no_grad()
    def _log_probs(self, states: Sequence[Pending], tokens: list[int]) -> list[float]:
        self._fast_output = self._fast_output or inference.OutputLayer(self.output, inference.dtype_of(self.precision))
        rows = {state: k for k, state in enumerate(dict.fromkeys(states))}
        if waiting := [state for state in rows if state.value is None]:
            self._compute(waiting, self._fast_output)
        values = torch.from_numpy(np.stack([state.value for state in rows])).to(devices.device())
        top = values[:, :-1].view(len(rows), 2, self.lstm.num_layers, -1)[:, 0, -1]
        return self._fast_output.pairs(top, values[:, -1], [rows[state] for state in states], tokens)

    def extend(self, states: Sequence[Pending], words: Sequence[str]) -> tuple[list[float], list[Pending]]:
        tokens = self.vocabulary.ids(words)
        return self._log_probs(states, tokens), Pending.children(states, tokens)

    def end(self, states: Sequence[Pending]) -> list[float]:
        return self._log_probs(states, [END] * len(states))

    def save(self, folder: str | Path) -> None:
        """Write everything that `load` needs."""
        words = {"words": self.vocabulary.words, "counts": np.asarray(self.vocabulary.counts).tolist()}
        with storage.saving_model(folder, "LSTM", {**self.settings, **words}) as files:
            # Copies, because on a GPU cuDNN packs the LSTM's weights into one buffer, which safetensors refuses.
            save_file({name: p.detach().cpu().clone() for name, p in self.named_parameters()}, files / _WEIGHTS_FILE)
            cards.write_first(files, self.trainings)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """A model that `save` wrote, by its folder or its hub name."""
        folder = pretrained.saved_model(folder, "LSTM")
        settings = storage.model_settings(folder, "LSTM")
        model = cls(Vocabulary(settings.pop("words"), np.array(settings.pop("counts"))), **settings)
        weights = load_file(folder / _WEIGHTS_FILE)
        model.load_state_dict(weights | {"output.weight": weights["embedding.weight"]})  # one matrix, stored once
        model.trainings = cards.history(folder)
        return model
