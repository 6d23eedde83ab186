"""A trained LSTM as the batched search uses it: a token at a time, for hundreds of hypotheses."""

import math
from typing import NamedTuple

import numpy as np
import torch

from reorderlib import devices
from reorderlib.lm import inference
from reorderlib.lm.lstm import LstmLM

ROWS, WORDS = 512, 1024  # scored at a time, so that their logits stay in the processor's cache
HIDDEN, CELL = 0, 1


class Layer(NamedTuple):
    """The two products whose sum is a layer's gates."""

    from_below: inference.FrozenLinear
    from_before: inference.FrozenLinear


def _layer(lstm: torch.nn.LSTM, k: int) -> Layer:
    def product(name: str) -> inference.FrozenLinear:
        weight, bias = (lstm.get_parameter(f"{part}_{name}_l{k}") for part in ("weight", "bias"))
        return inference.FrozenLinear(weight, bias, torch.float32)

    return Layer(product("ih"), product("hh"))


def _tanh(x: torch.Tensor) -> torch.Tensor:
    """On AMD's processors this is faster than `torch.tanh`."""
    return (2 * x).sigmoid_().mul_(2).sub_(1)


class LstmReader:
    """It computes what `LstmLM.extend` does. States are one tensor: [states, layers, hidden and cell, size]."""

    def __init__(self, lm: LstmLM) -> None:
        self.embedding = lm.embedding.weight.detach()
        self.layers = [_layer(lm.lstm, k) for k in range(lm.lstm.num_layers)]
        dtype = inference.dtype_of(lm.precision)
        self.output = inference.OutputLayer(lm.output, dtype)
        # Powers of 2 are faster than those of e. So the softmax's sum gets logits that are scaled to suit.
        parts = zip(self.output.weight.split(WORDS), self.output.bias.split(WORDS), strict=True)
        self.in_bits = [inference.FrozenLinear(w / math.log(2), b / math.log(2), dtype) for w, b in parts]
        self.blank = self.embedding.new_zeros(1, len(self.layers), 2, lm.lstm.hidden_size)

    def _step(self, states: torch.Tensor, rows: torch.Tensor, tokens: torch.Tensor, after: torch.Tensor) -> None:
        # Hypotheses have few different parents and last tokens. Each of those is multiplied once.
        parents, parent_of = rows.unique(return_inverse=True)
        words, word_of = tokens.unique(return_inverse=True)
        for k, layer in enumerate(self.layers):
            gates = layer.from_before(states[:, k, HIDDEN].index_select(0, parents)).index_select(0, parent_of)
            if k == 0:
                gates += layer.from_below(self.embedding[words]).index_select(0, word_of)
            else:
                gates += layer.from_below(after[:, k - 1, HIDDEN])
            let_in, keep, new, let_out = gates.chunk(4, 1)
            cell = torch.mul(keep.sigmoid_(), states[:, k, CELL].index_select(0, rows), out=after[:, k, CELL])
            cell.addcmul_(let_in.sigmoid_(), _tanh(new))
            torch.mul(let_out.sigmoid_(), _tanh(cell), out=after[:, k, HIDDEN])

    def _normalizer(self, top: torch.Tensor) -> torch.Tensor:
        """Over the whole vocabulary. An LSTM's logits are small, so a guard against overflow is seldom needed."""
        top = top.contiguous()
        found = torch.stack([chunk(top).exp2_().sum(1) for chunk in self.in_bits]).sum(0).log()
        return found if found.abs().max() < 60 else self.output.normalizer(top)

    def read(self, states: torch.Tensor, rows: np.ndarray, tokens: np.ndarray) -> torch.Tensor:
        """The state after `states[rows[i]]` and `tokens[i]`."""
        after, n_parts = states.new_empty(len(rows), *states.shape[1:]), math.ceil(len(rows) / ROWS)
        columns = (torch.as_tensor(rows, device=devices.device()), torch.as_tensor(tokens, device=devices.device()))
        for part in zip(*(column.tensor_split(n_parts) for column in (*columns, after)), strict=True):
            self._step(states, *part)
        return after

    def log_probs(self, states: torch.Tensor, rows: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        """The log-probability of `tokens[i]` after `states[rows[i]]`."""
        top = states[:, -1, HIDDEN]
        normalizer = torch.cat([self._normalizer(part) for part in top.tensor_split(math.ceil(len(top) / ROWS))])
        return np.array(self.output.pairs(top, normalizer, rows, tokens))
