"""Low-rank adapters (LoRA; Hu et al. 2021), for every model that fine-tunes a transformer.

A linear layer's weights W stay frozen, and it computes W x + 2 B A x, where A has only `rank` rows.
Training skips the gradient of W, and a saved adapter is megabytes where its backbone is gigabytes.
"""

import contextlib
import hashlib
import json
import warnings
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from transformers.pytorch_utils import Conv1D

from reorderlib import packaged, pretrained, storage

WEIGHTS_FILE = "adapter.safetensors"


@dataclass(frozen=True)
class Adapter:
    """What an adapter needs to be of any use: the very weights that it was trained on."""

    backbone: str  # a hub name or a folder
    digest: str
    rank: int


def digest(network: torch.nn.Module) -> str:
    """A checksum of the weights, whatever they are named and whichever file format they came in."""
    # Many checkpoints lack the pooler, which is then random. We never use it.
    weights = (p.detach().cpu().contiguous() for name, p in network.named_parameters() if "pooler" not in name)
    parts = sorted({hashlib.sha256(p.numpy().data).digest() for p in weights})
    return hashlib.sha256(b"".join(parts)).hexdigest()


class Start:
    """Where a model starts: from a pretrained network or a saved adapter, with an adapter of `rank` or with none.

    Build the network from `.backbone`, `check` it, freeze what shall not learn, and `adapt` it.
    """

    def __init__(self, name: str | Path, rank: int | None) -> None:
        if rank is not None and (not isinstance(rank, int) or rank < 1):
            raise ValueError(f"adapter_rank must be a whole number of at least 1, or None, not {rank!r}")
        self.folder, self.rank, self.digest = packaged.folder(name), rank, ""
        recorded = pretrained.adapter_record(self.folder)
        self.saved = Adapter(**recorded) if recorded else None
        if self.saved and self.saved.rank != rank:
            raise ValueError(f"{name} is an adapter of rank {self.saved.rank}: set adapter_rank to that, not to {rank}")
        self.backbone = (
            self.saved.backbone if self.saved else str(self.folder.resolve() if self.folder.is_dir() else name)
        )

    def check(self, network: torch.nn.Module) -> None:
        """Refuse any network but the one that the saved adapter was trained on."""
        self.digest = digest(network) if self.rank else ""
        if self.saved and self.digest != self.saved.digest:
            raise ValueError(
                f"the adapter in {self.folder} was trained on other weights than those of {self.backbone} here: "
                "the backbone has changed, or the settings keep other layers of it"
            )

    def adapt(self, network: Any, seed: int) -> None:
        """Freeze every linear layer that would have been trained, and give it an adapter instead."""
        if not self.rank:
            return
        from peft import LoraConfig, inject_adapter_in_model  # slow to import

        embeddings = network.get_input_embeddings().weight
        embeddings_learn = embeddings.requires_grad
        layers = {
            name: layer
            for name, layer in network.named_modules()
            if isinstance(layer, torch.nn.Linear | Conv1D) and layer.weight.requires_grad
            if layer is not network.get_output_embeddings() and "pooler" not in name
        }
        transposed = any(isinstance(layer, Conv1D) for layer in layers.values())  # as in GPT-2
        config = LoraConfig(
            r=self.rank, lora_alpha=2 * self.rank, target_modules=list(layers), fan_in_fan_out=transposed
        )
        torch.manual_seed(seed)
        with warnings.catch_warnings():  # Colab has an old torchao, which we do not use
            warnings.filterwarnings("ignore", "Found an incompatible version of torchao")
            inject_adapter_in_model(config, network)
        embeddings.requires_grad_(embeddings_learn)  # PEFT has frozen everything else
        network.adapter = Adapter(self.backbone, self.digest, self.rank)
        network.adapter_names = [name for name, p in network.named_parameters() if p.requires_grad]
        if self.saved:
            _restore(network, self.folder / WEIGHTS_FILE)


def _learned(network: Any) -> dict[str, torch.Tensor]:
    return {name: network.get_parameter(name) for name in network.adapter_names}


@torch.no_grad()
def _restore(network: Any, file: Path) -> None:
    stored, learned = load_file(file), _learned(network)
    if differing := sorted(stored.keys() ^ learned.keys()):
        raise ValueError(f"{file} was trained with other layers frozen: only one side has {differing[0]}")
    for name, weights in learned.items():
        weights.copy_(stored[name])


def save(network: Any, tokenizer: Any, folder: Path) -> None:
    """Write a network's adapter alone or, if it has none, the whole network and its tokenizer."""
    if not hasattr(network, "adapter"):
        with pretrained.quiet():
            network.save_pretrained(folder)
            tokenizer.save_pretrained(folder)
        return
    save_file({name: p.detach().contiguous() for name, p in _learned(network).items()}, folder / WEIGHTS_FILE)
    storage.write_text(folder / pretrained.ADAPTER_FILE, json.dumps(asdict(network.adapter), indent=1))


def _adapted_layers(model: torch.nn.Module) -> dict[str, Any]:
    return {name: layer for name, layer in model.named_modules() if hasattr(layer, "lora_A")}


def merge(network: Any) -> None:
    """Add 2 B A to each W for good. The network computes the same, in one product a layer instead of three."""
    if not hasattr(network, "adapter"):
        return
    for name, layer in _adapted_layers(network).items():
        layer.merge()
        network.set_submodule(name, layer.get_base_layer().requires_grad_(True))
    del network.adapter, network.adapter_names, network.peft_config


def unchanging(model: torch.nn.Module) -> set[int]:
    """The `id`s of the weights that lie frozen under adapters. A checkpoint need not hold them."""
    networks = [module for module in model.modules() if hasattr(module, "adapter")]
    learned = {id(p) for network in networks for p in _learned(network).values()}
    return {id(p) for network in networks for p in network.parameters()} - learned


def frozen_in(model: torch.nn.Module, dtype: torch.dtype) -> Callable[[], contextlib.AbstractContextManager[None]]:
    """Makes contexts in which each frozen W is a copy in `dtype`. Autocast would convert it anew at every use."""
    weights = [layer.get_base_layer().weight for layer in _adapted_layers(model).values()]
    exact, copies = [w.data for w in weights], [w.data.to(dtype) for w in weights]

    def use(values: list[torch.Tensor]) -> None:
        for weight, value in zip(weights, values, strict=True):
            weight.data = value

    @contextlib.contextmanager
    def context() -> Iterator[None]:
        use(copies)
        try:
            yield
        finally:
            use(exact)

    return context
