"""Training a model in stages, each of which goes on from the adapter of the last."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

import reorderlib as rl
from reorderlib import lab, packaged, storage

from .plans import Stage

#: `fit(folder, start, stage, train, dev, precision, seed)` saves a model in `folder`, and returns its curve's rows.
#: `start` is the folder of the last stage's model, or None.
Fit = Callable[..., list[dict[str, float]]]
#: From a stage's number, counted from 0, to its training examples and its dev examples.
Examples = Callable[[int], tuple[list[Any], list[Any]]]


def train_stage(
    folder: Path, fit: Fit, start: Path | None, stage: Stage, train: list[Any], dev: list[Any], precision: str
) -> pd.DataFrame:
    """Train one stage, and add it to the model's list of the stages that it has had."""
    earlier = packaged.stages(start) if start else []
    curve = fit(folder, start, stage, train, dev, precision, seed=len(earlier))
    done = {"plan": stage, "precision": rl.devices.resolve_precision(precision), "curve": curve}
    storage.write_text(folder / packaged.STAGES_FILE, json.dumps([*earlier, done], indent=1))
    return pd.DataFrame(curve)


def train(nb: lab.Notebook, name: str, stages: list[Stage], examples: Examples, fit: Fit, precision: str) -> Path:
    """The folder of a model that has had these stages. Only those are trained that no saved model has had."""
    trained_here = nb.root / "runs" / nb.profile / "models/packaged"
    folder = packaged.furthest(stages, trained_here)
    n_done = len(packaged.stages(folder)) if folder else 0
    for k in range(n_done, len(stages)):
        folder = nb.step(train_stage)(fit, folder, stages[k], *examples(k), precision).folder
        nb.keep_model(folder, f"packaged/{name}")  # after every stage, so that an interrupted run loses little
    if n_done == len(stages):
        nb.keep_model(folder, f"packaged/{name}")
    return nb.model(f"packaged/{name}", nb.number).folder
