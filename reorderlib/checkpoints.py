"""The state of a training run, in one safetensors file."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from reorderlib import adapters, seeds
from reorderlib.storage import replacing


@dataclass
class Progress:
    """How far a run has come."""

    step: int = 0
    seconds: float = 0.0
    losses: list[float] = field(default_factory=list)  # since the last row of the history
    history: list[dict[str, float]] = field(default_factory=list)
    best_score: float | None = None
    best_weights: dict[str, torch.Tensor] = field(default_factory=dict)
    evaluations_since_gain: int = 0  # a tie with the best score is no gain


def _tensors(model: torch.nn.Module) -> dict[str, torch.Tensor]:
    # Unlike state_dict, these list tied weights once.
    tensors, unchanging = [*model.named_parameters(), *model.named_buffers()], adapters.unchanging(model)
    return {name: tensor for name, tensor in tensors if id(tensor) not in unchanging}


def identity(model: torch.nn.Module) -> int:
    """What a model is, apart from what it has learned: its shapes, and every part's `settings` and `origin`."""
    shapes = [(name, tuple(tensor.shape)) for name, tensor in _tensors(model).items()]
    parts = [(getattr(part, "settings", None), getattr(part, "origin", None)) for part in model.modules()]
    return seeds.derive(shapes, parts)


def save(file: Path, run: str, model: torch.nn.Module, optimizer: torch.optim.Optimizer, progress: Progress) -> None:
    """Store all that the next step depends on. `run` identifies the settings and the data."""
    tensors = {f"model/{name}": tensor for name, tensor in _tensors(model).items()}
    tensors |= {f"best/{name}": tensor for name, tensor in progress.best_weights.items()}
    for index, state in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{index}/{name}": tensor for name, tensor in state.items()}
    numbers = json.dumps({**vars(progress), "best_weights": {}})
    with replacing(file) as temporary:
        save_file(
            {k: v.detach().contiguous() for k, v in tensors.items()}, temporary, {"run": run, "progress": numbers}
        )


def restore(file: Path, run: str, model: torch.nn.Module, optimizer: torch.optim.Optimizer) -> Progress:
    """Put a stored state back into the model and the optimizer."""
    try:
        stored = safe_open(file, "pt")
    except SafetensorError as error:
        raise ValueError(f"the checkpoint {file} is damaged ({error}); delete it to train afresh") from error
    with stored, torch.no_grad():
        if (stored.metadata() or {}).get("run") != run:
            raise ValueError(
                f"the checkpoint {file} is from a run with another model, or other settings or data; "
                "delete it to train afresh"
            )
        progress, tensors = Progress(**json.loads(stored.metadata()["progress"])), _tensors(model)
        moments: dict[int, dict[str, torch.Tensor]] = {}
        for key in stored.keys():  # noqa: SIM118 (not a dict)
            part, _, name = key.partition("/")
            if part == "model":
                tensors[name].copy_(stored.get_tensor(key))
            elif part == "best":
                progress.best_weights[name] = stored.get_tensor(key).clone()
            else:
                index, _, name = name.partition("/")
                moments.setdefault(int(index), {})[name] = stored.get_tensor(key).clone()
    optimizer.load_state_dict({**optimizer.state_dict(), "state": moments})
    return progress
