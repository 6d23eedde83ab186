"""One training loop for every model. It knows no task.

Batches, shuffles and dropout are functions of the seed and the step, so a resumed run
continues exactly where an uninterrupted one would be.
"""

import contextlib
import functools
import inspect
import logging
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, cast

import pandas as pd
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs

from reorderlib import adapters, checkpoints, checks, devices, seeds, storage
from reorderlib.models import cards
from reorderlib.progress import track

log = logging.getLogger(__name__)
#: Examples, each with the seed for whatever is random about it in this draw (its shuffle, its negatives).
Batch = list[tuple[Any, int]]
POOL = 16  # batches whose examples are sorted by length together, so that little is padding


@dataclass(frozen=True)
class Recipe:
    """How to train: AdamW, with a linear warm-up and then a linear decay."""

    steps: int
    batch_size: int = 8  # examples per update, over all processes and accumulated passes
    learning_rate: float = 1e-4
    final_learning_rate: float = 0.0
    warmup: float = 0.05  # share of the steps
    weight_decay: float = 0.0
    clip: float = 1.0
    accumulation: int = 1  # passes per update: more passes need less memory and give the same update
    evaluations: int = 4  # on the dev split, evenly spaced, the last at the end
    precision: str = "auto"
    seed: int = 0
    #: The step at which the rate reaches `final_learning_rate`, and stays there. None is the end of training.
    decay_steps: int | None = None
    #: Stop once this many evaluations in a row have not beaten the best dev score. `steps` is then only a limit.
    patience: int | None = None

    @classmethod
    def of(cls, examples: Sequence[Any], *, epochs: float | None = None, **fields: Any) -> Self:
        """A recipe whose length is given in `steps`, or else in `epochs`: passes over these examples."""
        if epochs is not None:
            if fields.get("steps") is not None:
                raise ValueError("a recipe takes steps or epochs, not both; set the other to null")
            if isinstance(epochs, str) or not epochs > 0:
                raise ValueError(f"epochs must be a positive number, not {epochs!r}")
            batch_size = fields.get("batch_size", cls.batch_size)
            cls(1, batch_size)  # refuses a size that cannot be divided by
            fields["steps"] = math.ceil(epochs * math.ceil(len(examples) / batch_size))
        return cls(**fields)

    def __post_init__(self) -> None:
        for name in ("steps", "batch_size", "accumulation", "evaluations"):
            if not isinstance(value := getattr(self, name), int) or value < 1:
                raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}")
        if isinstance(self.learning_rate, str) or not self.learning_rate > 0:
            raise ValueError(f"learning_rate must be a positive number, not {self.learning_rate!r}")
        if self.decay_steps is not None and self.decay_steps <= self.warmup * self.steps:
            raise ValueError(f"decay_steps must come after the warm-up, but is {self.decay_steps}")
        if self.patience is not None and (not isinstance(self.patience, int) or self.patience < 1):
            raise ValueError(f"patience must be a whole number of at least 1, or None, not {self.patience!r}")
        if self.patience and self.patience >= (most := min(self.evaluations, self.steps)):
            raise ValueError(f"a patience of {self.patience} cannot run out in {most} evaluations; raise evaluations")

    def rate_at(self, step: int) -> float:
        """The learning rate of update number `step`, counted from 0."""
        warm = int(self.warmup * self.steps)
        if step < warm:
            return self.learning_rate * (step + 1) / warm
        done = min(1, (step - warm) / ((self.decay_steps or self.steps) - warm))
        return self.learning_rate + done * (self.final_learning_rate - self.learning_rate)


class Trainable(torch.nn.Module):
    """What the loop needs of a model. A checkpoint fits only the same `settings` and `origin`, where it has them.

    Each training adds a sentence to `trainings`, where a model has that list, for its card.
    """

    def __repr__(self) -> str:
        """One line. `print(*model.children())` shows the layers."""
        kinds = [cast(Any, part).config.model_type for part in self.modules() if hasattr(part, "config")]
        size = f"{sum(weights.numel() for weights in self.parameters()):,} parameters"
        return f"{type(self).__name__}({', '.join([*kinds[:1], size])})"

    def loss(self, batch: Batch) -> torch.Tensor:
        """The terms of the loss, one per token or per example. The loop minimises their mean."""
        raise NotImplementedError

    def before_step(self, step: int, batch_at: Callable[[int], Batch]) -> None:
        """A chance to look at coming batches. Keep any state in buffers, which are checkpointed."""

    def after_step(self) -> None:
        """Called after each update of the weights."""


class _Loss(torch.nn.Module):
    """Processes share gradients only for what `forward` computes, and our models' `forward` predicts."""

    def __init__(self, model: Trainable) -> None:
        super().__init__()
        self.model = model

    def forward(self, batch: Batch) -> torch.Tensor:
        return self.model.loss(batch)


class _SharingGradientsOnly(DistributedDataParallelKwargs):
    """Each process keeps its own buffers. torch 2.13 renamed that option, and Accelerate has only the old name."""

    def to_kwargs(self) -> dict[str, bool]:
        renamed = "forward_sync_buffers" in inspect.signature(torch.nn.parallel.DistributedDataParallel).parameters
        return {"find_unused_parameters": True, "forward_sync_buffers" if renamed else "broadcast_buffers": False}


def schedule(examples: Sequence[Any], recipe: Recipe, length: Callable[[Any], int] | None) -> Callable[[int], Batch]:
    """The function from a step to its batch. An epoch draws every example once."""
    size = recipe.batch_size
    per_epoch = math.ceil(len(examples) / size)

    @functools.lru_cache(2)
    def batches_of(epoch: int) -> list[list[int]]:
        rng = seeds.generator(recipe.seed, "epoch", epoch)
        drawn = rng.sample(range(len(examples)), len(examples))
        drawn = [drawn[k % len(drawn)] for k in range(per_epoch * size)]  # fill the last batch
        batches = []
        for start in range(0, len(drawn), POOL * size):
            pool = drawn[start : start + POOL * size]
            if length:
                pool.sort(key=lambda i: length(examples[i]))
            parts = [pool[k : k + size] for k in range(0, len(pool), size)]
            batches += rng.sample(parts, len(parts))
        return batches

    def batch_at(step: int) -> Batch:
        batch = batches_of(step // per_epoch)[step % per_epoch]
        return [(examples[i], seeds.derive(recipe.seed, step, k)) for k, i in enumerate(batch)]

    return batch_at


def _backward(accelerator: Accelerator, network: Any, batch: Batch, recipe: Recipe) -> float:
    """Leave the clipped gradient of the batch's mean loss in the parameters, and return that loss."""
    mine = batch[accelerator.process_index :: accelerator.num_processes]
    totals = torch.zeros(2, device=accelerator.device)
    for k in range(recipe.accumulation):
        last = k == recipe.accumulation - 1
        with contextlib.nullcontext() if last else accelerator.no_sync(network):
            with devices.autocast(recipe.precision):
                terms = network(mine[k :: recipe.accumulation]).float()
            accelerator.backward(terms.sum())
        totals += torch.stack([terms.detach().sum(), terms.new_tensor(terms.numel())])
    total, count = accelerator.reduce(totals, "sum").tolist()
    gradients = [p.grad for p in network.parameters() if p.grad is not None]
    to_mean = accelerator.num_processes / max(count, 1)  # the processes' gradients were averaged
    norm = torch.nn.utils.get_total_norm(gradients).item() * to_mean
    if not math.isfinite(total + norm):
        raise FloatingPointError("the loss or its gradient is not finite; try a lower learning_rate")
    torch._foreach_mul_(gradients, to_mean * min(1.0, recipe.clip / (norm + 1e-6)))
    return float(total / max(count, 1))


def _in_words(n_examples: int, recipe: Recipe, state: checkpoints.Progress) -> str:
    how = {name: getattr(recipe, name) for name in ("batch_size", "learning_rate", "seed")}
    said = f"{state.step:,} steps on {n_examples:,} examples, with {cards.in_words(how)}."
    if state.best_score is None:
        return said
    metric = next(name for name in state.history[-1] if name not in ("step", "examples", "seconds", "loss"))
    return f"{said} The weights with the best dev {metric}, {state.best_score:.3f}, were kept."


def train(
    model: Trainable,
    examples: Sequence[Any],
    recipe: Recipe,
    *,
    length: Callable[[Any], int] | None = None,
    evaluate: Callable[[], dict[str, float]] | None = None,
    checkpoint: str | Path | None = None,
    checkpoint_seconds: float = 90,
) -> pd.DataFrame:
    """Train in place, and return a row per evaluation: `step, examples, seconds, loss` and the dev scores.

    `evaluate` scores the model on the dev split; the model ends with the weights at which its
    first score was highest. `checkpoint` names a file to resume from and to keep up to date.
    """
    checks.is_list(examples, "the examples")
    if not len(examples):
        raise ValueError("there are no examples to train on")
    if recipe.patience and not evaluate:
        raise ValueError("a recipe with patience stops when the dev score stops rising, so it needs dev data")
    # The recipe sets the precision, whatever the user's `accelerate config` says.
    accelerator = Accelerator(cpu=devices.device().type == "cpu", mixed_precision="no")
    accelerator.ddp_handler = _SharingGradientsOnly()  # `kwargs_handlers` takes no subclass
    if recipe.batch_size < (parts := recipe.accumulation * accelerator.num_processes):
        raise ValueError(f"a batch of {recipe.batch_size} cannot be split into {parts} parts (passes x processes)")
    network = accelerator.prepare(_Loss(model))
    learned = {name: p for name, p in model.named_parameters() if p.requires_grad}
    optimizer = torch.optim.AdamW(learned.values(), weight_decay=recipe.weight_decay, fused=True)
    file = checkpoint and Path(checkpoint)
    if file:
        storage.recover(file.parent)
    modules: list[Any] = list(model.modules())
    backbones = [module.adapter.digest for module in modules if hasattr(module, "adapter")]
    run = str(seeds.derive(recipe, type(model).__name__, checkpoints.identity(model), *backbones, *examples))
    state = checkpoints.restore(file, run, model, optimizer) if file and file.exists() else checkpoints.Progress()
    batch_at, saved = schedule(examples, recipe, length), time.monotonic()
    stops = {math.ceil(recipe.steps * (k + 1) / recipe.evaluations) for k in range(recipe.evaluations)}
    in_training_precision = adapters.frozen_in(model, getattr(torch, devices.resolve_precision(recipe.precision)))

    for step in track(range(state.step, recipe.steps), "training"):
        if recipe.patience and state.evaluations_since_gain >= recipe.patience:
            break  # here, so that a run resumed from its last checkpoint stops too
        started = time.monotonic()
        torch.manual_seed(seeds.derive(recipe.seed, "dropout", step, accelerator.process_index))
        model.before_step(step, batch_at)
        network.train()
        with in_training_precision():
            state.losses.append(_backward(accelerator, network, batch_at(step), recipe))
        optimizer.param_groups[0]["lr"] = recipe.rate_at(step)
        optimizer.step()
        optimizer.zero_grad()
        model.after_step()
        state.step, state.seconds = step + 1, state.seconds + time.monotonic() - started

        if state.step in stops:
            model.eval()
            scores = evaluate() if evaluate else {}
            so_far = {"step": state.step, "examples": state.step * recipe.batch_size, "seconds": state.seconds}
            state.history.append({**so_far, "loss": sum(state.losses) / len(state.losses), **scores})
            state.losses.clear()
            on_dev = "".join(f", dev {name} {value:.3f}" for name, value in list(scores.items())[:1])
            log.info(f"Step {state.step} of {recipe.steps}: loss {state.history[-1]['loss']:.3f}{on_dev}")
            score = next(iter(scores.values()), None)
            if score is not None and state.best_score is not None:
                state.evaluations_since_gain = 0 if score > state.best_score else state.evaluations_since_gain + 1
            if score is not None and (state.best_score is None or score >= state.best_score):
                state.best_score = score
                state.best_weights = {name: p.detach().to("cpu", copy=True) for name, p in learned.items()}
        if file and accelerator.is_main_process and time.monotonic() - saved >= checkpoint_seconds:
            checkpoints.save(file, run, model, optimizer, state)
            saved = time.monotonic()

    with torch.no_grad():
        for name, weights in state.best_weights.items():
            learned[name].copy_(weights)
    model.eval()
    for part in modules:
        if hasattr(part, "trainings"):
            part.trainings.append(_in_words(len(examples), recipe, state))
    return pd.DataFrame(state.history)
