"""Where models run, in what precision, and how work is shared between processes."""

import os
from collections.abc import Callable, Sequence
from typing import TypeVar

import torch
from accelerate import PartialState
from accelerate.utils import gather_object

from reorderlib.progress import track

T = TypeVar("T")
R = TypeVar("R")
PRECISIONS = ("auto", "float32", "bfloat16")


def processes() -> PartialState:
    """This process among those that Accelerate's launcher started. `ACCELERATE_USE_CPU=true` keeps off the GPU."""
    accelerated = torch.cuda.is_available() or torch.backends.mps.is_available()
    return PartialState(cpu=not accelerated or os.environ.get("ACCELERATE_USE_CPU", "").lower() in ("1", "true"))


def device() -> torch.device:
    """CUDA, else Apple's MPS, else the CPU."""
    return torch.device(processes().device)


def resolve_precision(precision: str) -> str:
    """What "auto" means here: bfloat16 where the hardware multiplies it natively, since emulating it is slow."""
    if precision not in PRECISIONS:
        raise ValueError(f"precision must be one of {PRECISIONS}, not {precision!r}")
    if precision != "auto":
        return precision
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device().type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return "bfloat16" if native else "float32"


def autocast(precision: str) -> torch.autocast:
    """A context in which matrix products use `precision`. Weights stay in float32."""
    return torch.autocast(device().type, torch.bfloat16, enabled=resolve_precision(precision) == "bfloat16")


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
