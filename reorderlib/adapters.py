"""Low-rank adapters (LoRA; Hu et al. 2021), for every model that fine-tunes a transformer.

A linear layer's weights W stay frozen, and it computes W x + 2 B A x, where A has only `rank` rows.
Training skips the gradient of W, and a saved adapter is megabytes where its backbone is gigabytes.
"""

import contextlib
import copy
import functools
import hashlib
import inspect
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, cast

import torch
from safetensors.torch import load_file, save_file
from transformers.pytorch_utils import Conv1D

from reorderlib import pretrained, seeds, storage
from reorderlib.models import backbones, cards, hub

WEIGHTS_FILE = "adapter_model.safetensors"
_FORMAT_2_WEIGHTS_FILE = "adapter.safetensors"
_PREFIX = "base_model.model."  # of every name in PEFT's files
Constructor = TypeVar("Constructor", bound=Callable[..., None])


def digest(network: torch.nn.Module) -> str:
    """A checksum of the weights, whatever they are named and whichever file format they came in."""
    # Many checkpoints lack the pooler, which is then random. We never use it.
    weights = (p.detach().cpu().contiguous() for name, p in network.named_parameters() if "pooler" not in name)
    parts = sorted({hashlib.sha256(p.numpy().data).digest() for p in weights})
    return hashlib.sha256(b"".join(parts)).hexdigest()


def with_own_settings(constructor: Constructor) -> Constructor:
    """For a model's `__init__`: when it goes on from a saved model of its `KIND`, those settings are the defaults."""

    @functools.wraps(constructor)
    def construct(*args: Any, **given: Any) -> None:
        model, name, *_ = inspect.signature(constructor).bind(*args, **given).arguments.values()
        constructor(*args, **pretrained.own_settings(pretrained.locate(name), model.KIND) | given)

    return cast(Constructor, construct)


class Start:
    """Where a model starts: from a pretrained network or a saved adapter, with an adapter of `rank` or with none.

    Build the network from the folder `.backbone`, `check` it, freeze what shall not learn, and `adapt` it.
    A saved adapter keeps its own rank.
    """

    def __init__(self, name: str | Path, rank: int | None) -> None:
        if rank is not None and (not isinstance(rank, int) or rank < 1):
            raise ValueError(f"adapter_rank must be a whole number of at least 1, or None, not {rank!r}")
        self.folder = self.backbone = pretrained.locate(name)
        self.name, self.rank, self.saved = name, rank, backbones.read(self.folder)
        self.trainings = cards.history(self.folder)
        if self.saved:
            self.rank = storage.read_object(self.folder / storage.MODEL_FILE, needs=["adapter_rank"])["adapter_rank"]
            if rank not in (None, self.rank):
                raise ValueError(f"{name} is an adapter of rank {self.rank}, not {rank}: leave adapter_rank out")
            self.name, self.backbone = self.saved.name, pretrained.locate_backbone(self.folder, self.saved)
        elif not self.rank and (origin := hub.origin(self.folder)):  # nothing else records where whole weights began
            self.trainings = self.trainings or [f"It started as `{origin[0]}`, at revision `{origin[1]}`."]
        if self.rank:
            self.found = backbones.Backbone.of(self.name, self.backbone)
        if self.saved and (changed := self.saved.changed_files(self.found)):
            raise ValueError(
                f"the adapter in {self.folder} was trained with another {' and '.join(changed)} than {self.name} has "
                f"here: restore the backbone, or name a copy of the earlier one as {backbones.where_named(self.folder)}"
            )

    def check(self, network: torch.nn.Module) -> None:
        """Refuse any network but the one that the saved adapter was trained on."""
        if self.saved and self.saved.weights and self.saved.weights == self.found.weights:
            self.found = replace(self.found, digest=self.saved.digest)  # the same files hold the same weights
        elif self.rank:
            self.found = replace(self.found, digest=digest(network))
        if self.saved and self.found.digest != self.saved.digest:
            raise ValueError(
                f"the adapter in {self.folder} was trained on other weights than those of {self.name} here. If the "
                f"backbone has changed, name a copy of the earlier one as {backbones.where_named(self.folder)}; "
                "otherwise the settings keep other layers of it"
            )

    def adapt(self, network: Any, seed: int) -> None:
        """Freeze every linear layer that would have been trained, and give it an adapter instead."""
        if not self.rank:
            return
        from peft import LoraConfig, inject_adapter_in_model  # slow to import

        from reorderlib import lora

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
            r=self.rank,
            lora_alpha=2 * self.rank,
            target_modules=list(layers),
            fan_in_fan_out=transposed,
            base_model_name_or_path=self.found.name if self.found.revision else str(self.backbone.resolve()),
            revision=self.found.revision,
        )
        torch.manual_seed(seed)
        with warnings.catch_warnings():  # Colab has an old torchao, which we do not use
            warnings.filterwarnings("ignore", "Found an incompatible version of torchao")
            inject_adapter_in_model(config, network)
        embeddings.requires_grad_(embeddings_learn)  # PEFT has frozen everything else
        for layer in _adapted_layers(network).values():
            layer.__class__ = lora.Layer  # PEFT has no public way to choose the class
        network.adapter = self.found
        network.adapter_names = [name for name, p in network.named_parameters() if p.requires_grad]
        if self.saved:
            _restore(network, self.folder)


def _learned(network: Any) -> dict[str, torch.Tensor]:
    return {name: network.get_parameter(name) for name in network.adapter_names}


def _state(network: Any) -> dict[str, torch.Tensor]:
    """What the network has learned, under the names that PEFT gives it in a file."""
    from peft import get_peft_model_state_dict

    matrices = get_peft_model_state_dict(network, save_embedding_layers=False)
    # PEFT would store tied embeddings twice.
    embeddings = {name: weights for name, weights in _learned(network).items() if "lora_" not in name}
    return {_PREFIX + name: weights.detach().contiguous() for name, weights in (matrices | embeddings).items()}


def _as_stored(name: str) -> str:
    return _PREFIX + name.replace(".default.", ".")


def _restore(network: Any, folder: Path) -> None:
    from peft import set_peft_model_state_dict

    if (file := folder / _FORMAT_2_WEIGHTS_FILE).is_file():
        stored = {_as_stored(name): weights for name, weights in load_file(file).items()}
    else:
        stored = load_file(file := folder / WEIGHTS_FILE)
    if differing := sorted(stored.keys() ^ map(_as_stored, network.adapter_names)):
        raise ValueError(f"{file} was trained with other layers frozen or kept: only one side has {differing[0]}")
    set_peft_model_state_dict(network, stored)
    network.origin = seeds.derive(network.origin, storage.sha256(file))  # a checkpoint fits only this start


def _write_adapter(network: Any, folder: Path) -> None:
    config = copy.copy(network.peft_config["default"])
    config.target_modules, config.inference_mode = sorted(config.target_modules), True  # sorted: the same every time
    architecture = {"base_model_class": type(network).__name__, "parent_library": type(network).__module__}
    config.save_pretrained(str(folder), auto_mapping_dict=architecture)
    save_file(_state(network), folder / WEIGHTS_FILE, {"format": "pt"})
    backbones.write(network.adapter, folder)


@contextlib.contextmanager
def saving(model: Any, settings: dict[str, Any], network: Any, tokenizer: Any, folder: str | Path) -> Iterator[Path]:
    """Save a model with its card: its network's adapter alone or, if it has none, the network and its tokenizer.

    Yields the new folder, for any other file that the model needs.
    """
    if hasattr(network, "adapter") and network.adapter.name == str(Path(folder).expanduser().resolve()):
        raise FileExistsError(f"{folder} holds this adapter's backbone; choose another folder, or merge() first")
    with storage.saving_model(folder, model.KIND, settings) as files:
        if hasattr(network, "adapter"):
            _write_adapter(network, files)
        else:
            with pretrained.quiet():
                network.save_pretrained(files)
                tokenizer.save_pretrained(files)
        cards.write_first(files, model.trainings)
        yield files


def _adapted_layers(model: torch.nn.Module) -> dict[str, Any]:
    return {name: layer for name, layer in model.named_modules() if hasattr(layer, "lora_A")}


@torch.no_grad()
def merged(layer: Any) -> tuple[torch.Tensor, torch.Tensor | None]:
    """W + 2 B A for one adapted layer, as [outputs, inputs], and the layer's bias."""
    weight, bias = layer.get_base_layer().weight, layer.get_base_layer().bias
    a, b = layer.lora_A["default"].weight, layer.lora_B["default"].weight
    return torch.addmm(weight.T if layer.fan_in_fan_out else weight, b, a, alpha=layer.scaling["default"]), bias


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
