"""Making a frozen transformer fast on a CPU without changing what it computes."""

from typing import Any

import numpy as np
import torch
from transformers.pytorch_utils import Conv1D

from reorderlib import adapters, devices

VOCABULARY_CHUNK = 2048  # so that a chunk's logits stay in the processor's cache
Ids = list[int] | np.ndarray


class FrozenLinear(torch.nn.Module):
    """A linear layer for inference. On x86 its weight is packed once for oneDNN, which on AMD beats MKL by far."""

    weight = None  # T5 asks for it, to convert its input

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None, dtype: torch.dtype) -> None:
        super().__init__()
        self.dtype, self.onednn = dtype, devices.has_onednn(dtype)
        self.matrix = weight.detach().to(devices.device(), dtype).contiguous()
        self.offset = None if bias is None else bias.detach().to(devices.device(), dtype)
        if self.onednn:
            self.matrix = torch.ops.mkldnn._reorder_linear_weight(self.matrix, None)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = x.to(self.dtype)
        if self.onednn:
            return devices.onednn_linear(x, self.matrix, self.offset).float()
        return torch.nn.functional.linear(x, self.matrix, self.offset).float()


class OutputLayer:
    """Log-probabilities of chosen words, without ever holding all the logits."""

    def __init__(self, layer: Any, dtype: torch.dtype) -> None:
        # The softmax ignores a shift. Without one, GPT-2's logits are near -100, where bfloat16 has steps of 0.5.
        self.weight = (layer.weight - layer.weight.mean(0)).detach().to(devices.device())
        self.bias = (torch.zeros(len(self.weight)) if layer.bias is None else layer.bias.detach()).to(devices.device())
        parts = zip(self.weight.split(VOCABULARY_CHUNK), self.bias.split(VOCABULARY_CHUNK), strict=True)
        self.chunks = [FrozenLinear(weight, bias, dtype) for weight, bias in parts]

    def normalizer(self, states: torch.Tensor) -> torch.Tensor:
        """The logarithm of the softmax's denominator, for each state."""
        states = states.to(self.chunks[0].dtype)
        return torch.stack([chunk(states).logsumexp(-1) for chunk in self.chunks]).logsumexp(0)

    def logits(self, states: torch.Tensor, words: torch.Tensor) -> torch.Tensor:
        """The logit of `words[i]` after `states[i]`."""
        return (states * self.weight[words]).sum(-1) + self.bias[words]

    def pairs(self, states: torch.Tensor, normalizer: torch.Tensor, rows: Ids, words: Ids) -> list[float]:
        """The log-probability of `words[i]` after `states[rows[i]]`, where few distinct words recur often."""
        distinct, columns = torch.from_numpy(np.array(words)).to(states.device).unique(return_inverse=True)
        table = states @ self.weight[distinct].T + self.bias[distinct] - normalizer[:, None]
        return table[torch.from_numpy(np.array(rows)).to(states.device), columns].tolist()


def dtype_of(precision: str) -> torch.dtype:
    """The type that matrix products use."""
    return torch.bfloat16 if devices.resolve_precision(precision) == "bfloat16" else torch.float32


def freeze(module: torch.nn.Module, dtype: torch.dtype) -> None:
    """Swap in the fast layers, in place."""
    for name, child in module.named_children():
        if type(child) is torch.nn.Linear:
            setattr(module, name, FrozenLinear(child.weight, child.bias, dtype))
        elif isinstance(child, Conv1D):
            setattr(module, name, FrozenLinear(child.weight.T, child.bias, dtype))
        elif hasattr(child, "lora_A"):  # merged on the way, so that the whole network is never copied in float32
            setattr(module, name, FrozenLinear(*adapters.merged(child), dtype))
        else:
            freeze(child, dtype)
