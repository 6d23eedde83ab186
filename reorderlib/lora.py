"""The forward pass of one adapted layer, W x + 2 B A x. It computes what PEFT's does, in less time."""

from typing import Any, cast

import torch
from peft.tuners.lora import Linear

from reorderlib import devices

FEWEST_WEIGHTS = 2**16  # oneDNN compiles a kernel for each new shape, which a smaller layer would not repay


class _FrozenProduct(torch.autograd.Function):
    """W x + b, where only x needs a gradient. In float32 on AMD, oneDNN is twice as fast as torch's default, MKL."""

    @staticmethod
    def forward(context: Any, rows: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
        context.save_for_backward(weight)
        return devices.onednn_linear(rows, weight, bias)

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        [gradient], [weight] = gradients, context.saved_tensors
        return devices.onednn_linear(gradient, weight.T), None, None


def _base_product(layer: Any, rows: torch.Tensor) -> torch.Tensor:
    base = layer.get_base_layer()
    is_frozen = not any(weights.requires_grad for weights in base.parameters())
    gains = rows.is_cpu and rows.dtype == torch.float32 and base.weight.numel() >= FEWEST_WEIGHTS
    if is_frozen and gains and devices.has_onednn(torch.float32):
        return _FrozenProduct.apply(rows, base.weight.T if layer.fan_in_fan_out else base.weight, base.bias)
    return base(rows)


class Layer(Linear):
    """PEFT's LoRA layer, with a faster forward pass."""

    def forward(self, x: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
        rows = x.reshape(-1, x.shape[-1])
        if torch.is_autocast_enabled(x.device.type):
            rows = rows.to(torch.get_autocast_dtype(x.device.type))  # once, where autocast does it for each product
        a, b = self.lora_A["default"], cast(torch.nn.Linear, self.lora_B["default"])
        narrow = a(rows) * self.scaling["default"]  # A x has few numbers, so it is cheap to scale
        total = torch.addmm(_base_product(self, rows), narrow, b.weight.T)
        return total.view(*x.shape[:-1], total.shape[1])
