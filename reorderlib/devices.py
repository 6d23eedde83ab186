"""Where models run, in what precision, and how work is shared between processes."""

import os
import platform
import shutil
from collections.abc import Callable, Sequence
from typing import TypeVar

import torch
from accelerate import PartialState
from accelerate.utils import gather_object

from reorderlib.errors import Unavailable
from reorderlib.progress import track

T = TypeVar("T")
R = TypeVar("R")
PRECISIONS = ("auto", "float32", "bfloat16")


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "").lower() in ("1", "true")


def kind() -> str:
    """CUDA where torch finds it, else the CPU. Apple's MPS is untested, so it is used only on request."""
    if _is_set("ACCELERATE_USE_CPU"):
        return "cpu"
    if torch.cuda.is_available():
        return "cuda"
    alone = int(os.environ.get("WORLD_SIZE", "1")) == 1  # processes on MPS cannot form a group
    return "mps" if _is_set("REORDERLIB_MPS") and torch.backends.mps.is_available() and alone else "cpu"


def _check_gpu() -> None:
    """torch also calls a GPU available if it has no code for it, as for a V100 or a P100. So try a small product."""
    try:
        ones = torch.ones(2, 2, device="cuda")
        (ones @ ones).sum().item()
    except RuntimeError as error:
        cause = str(error).strip().partition("\n")[0]
        raise Unavailable(
            f"this torch cannot compute on the GPU ({cause}). "
            "Install a torch that is built for your card, or set ACCELERATE_USE_CPU=true"
        ) from error


def describe() -> str:
    """The device and precision that models will use, and any GPU that they will not. Refuses one that fails."""
    if kind() == "cuda":
        _check_gpu()
    said = f'Device: {kind()}, where precision "auto" is {resolve_precision("auto")}.'
    if kind() != "cpu" or _is_set("ACCELERATE_USE_CPU"):
        return said
    if shutil.which("nvidia-smi"):
        cause = "finds no usable GPU" if torch.version.cuda else "was built without CUDA"
        return f"{said} NVIDIA's driver is installed, but this torch {cause}: see docs/profiles.md."
    if torch.backends.mps.is_available():
        return f"{said} Apple's GPU is untested; set REORDERLIB_MPS=1 to try it."
    return said


def processes() -> PartialState:
    """This process among those that Accelerate's launcher started. `ACCELERATE_USE_CPU=true` keeps off the GPU."""
    return PartialState(cpu=kind() == "cpu")


def device() -> torch.device:
    """This process's device, of that `kind`."""
    return torch.device(processes().device)


def resolve_precision(precision: str) -> str:
    """What "auto" means here: bfloat16 where the hardware multiplies it natively, since emulating it is slow."""
    if precision not in PRECISIONS:
        raise ValueError(f"precision must be one of {PRECISIONS}, not {precision!r}")
    if precision != "auto":
        return precision
    if kind() == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = kind() == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return "bfloat16" if native else "float32"


def autocast(precision: str) -> torch.autocast:
    """A context in which matrix products use `precision`. Weights stay in float32."""
    return torch.autocast(device().type, torch.bfloat16, enabled=resolve_precision(precision) == "bfloat16")


def has_onednn(dtype: torch.dtype) -> bool:
    """Whether models run on an x86 processor on which torch's oneDNN can multiply numbers of this type."""
    x86 = platform.machine().lower() in ("x86_64", "amd64")
    usable = torch.backends.mkldnn.enabled and hasattr(torch.ops.mkldnn, "_reorder_linear_weight")
    if not (x86 and usable and kind() == "cpu"):
        return False
    return dtype != torch.bfloat16 or torch.ops.mkldnn._is_mkldnn_bf16_supported()  # older processors lack it


def onednn_linear(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    """W x + b by oneDNN, where `has_onednn` allows it. It computes no gradient."""
    return torch.ops.mkldnn._linear_pointwise(x.contiguous(), weight, bias, "none", [], "")


def training_attention() -> str | None:
    """transformers' name for the attention to train with. On a CPU the fused kernel's backward pass is slower."""
    return "eager" if device().type == "cpu" else None


def pad(rows: Sequence[Sequence[int]], value: int, on: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    """The rows padded on the right, and a mask that is true on the real entries."""
    width = max(map(len, rows))
    padded = torch.tensor([[*row, *[value] * (width - len(row))] for row in rows], dtype=torch.long, device=on)
    return padded, torch.arange(width, device=on) < torch.tensor([len(row) for row in rows], device=on)[:, None]


def map_batches(
    function: Callable[[list[T]], Sequence[R]],
    items: Sequence[T],
    length: Callable[[T], int],
    token_budget: int,
    description: str,
) -> list[R]:
    """One result per item, computed on batches of similar length that hold at most `token_budget` padded tokens.

    Under Accelerate's launcher each process takes its share of the batches, and all get every result.
    """
    batches: list[list[int]] = []
    lengths = [length(item) for item in items]
    for i in sorted(range(len(items)), key=lambda i: -lengths[i]):
        if not batches or (len(batches[-1]) + 1) * lengths[batches[-1][0]] > token_budget:
            batches.append([])
        batches[-1].append(i)
    here = processes()
    results: list[tuple[int, R]] = []
    for batch in track(batches[here.process_index :: here.num_processes], description):
        results += zip(batch, function([items[i] for i in batch]), strict=True)
    found = dict(gather_object(results))
    return [found[i] for i in range(len(items))]
