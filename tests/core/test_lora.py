import gc
import weakref

import peft
import pytest
import torch
from transformers.pytorch_utils import Conv1D

from reorderlib import lora
from reorderlib.lm import inference
from reorderlib.sentences import ReBart, Settings

LAYERS = {
    "linear": lambda: torch.nn.Linear(256, 384),
    "no bias": lambda: torch.nn.Linear(256, 384, bias=False),
    "transposed": lambda: Conv1D(384, 256),
    "too small for oneDNN": lambda: torch.nn.Linear(256, 8),
}


def output_and_gradients(forward, layer, x, precision):
    with torch.autocast("cpu", enabled=precision == "bfloat16"):
        output = forward(x)
    learned = [x, *(weights for weights in layer.parameters() if weights.requires_grad)]
    return output, *torch.autograd.grad(output.float().square().mean(), learned)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("frozen", [True, False])
@pytest.mark.parametrize("kind", LAYERS)
def test_outputs_and_gradients_are_those_of_peft(kind, frozen, precision):
    torch.manual_seed(0)
    network = torch.nn.ModuleDict({"layer": LAYERS[kind]()})
    settings = {"target_modules": ["layer"], "fan_in_fan_out": kind == "transposed", "init_lora_weights": False}
    layer = peft.inject_adapter_in_model(peft.LoraConfig(r=4, lora_alpha=8, **settings), network)["layer"]
    layer.get_base_layer().requires_grad_(not frozen)
    x = torch.randn(5, 3, 256, requires_grad=True).transpose(0, 1)  # not contiguous

    theirs = output_and_gradients(lambda x: layer(x.contiguous()), layer, x, precision)
    layer.__class__ = lora.Layer
    ours = output_and_gradients(layer, layer, x, precision)
    for found, expected in zip(ours, theirs, strict=True):
        assert found.dtype == expected.dtype
        assert (found - expected).norm() / expected.norm() < (1e-5 if precision == "float32" else 0.02)


def test_a_layer_that_is_swapped_for_a_fast_one_frees_its_weights_at_once():
    network = ReBart("tiny:bart", Settings(adapter_rank=2)).backbone
    layer = weakref.ref(next(module for module in network.modules() if isinstance(module, lora.Layer)))
    gc.disable()  # as it is while a command loads its model
    try:
        inference.freeze(network, torch.float32)
        assert layer() is None
    finally:
        gc.enable()
