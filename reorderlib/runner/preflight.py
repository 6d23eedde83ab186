"""Mistakes in a run's parameters that would otherwise show only when their notebook is reached, hours later."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from reorderlib import data, pretrained
from reorderlib.errors import Unavailable
from reorderlib.lab import orderers
from reorderlib.lab.parameters import Job

_RECIPE_PARAMETER = re.compile(r"(^|_)recipes?$|^carry_on$")
_READ_BY_KEY = ("table", "domains")  # mappings of which a notebook needs every key
_OPTIONAL_KEYS = {"blocks", "shorter", "agreement", "n_layout_models"}  # but these, which the first release lacks


def _recipes(name: str, value: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """A parameter's recipes, each with the name that `--set` knows it by."""
    if name.endswith("recipes"):
        yield from ((f"{name}.{system}", recipe) for system, recipe in value.items())
    else:
        yield name, value


def _recipe_problems(job: Job, name: str, value: dict[str, Any], processes: int) -> Iterator[str]:
    from reorderlib.training import Recipe

    # Some notebooks add the number of steps themselves.
    has_length = name.endswith("recipes") or any(key in job.defaults[name] for key in ("steps", "epochs"))
    added: dict[str, Any] = {} if has_length else {"steps": 1}
    for where, fields in _recipes(name, value):
        try:
            recipe = Recipe.of(["any example"], **added | fields)
        except (TypeError, ValueError) as error:
            yield f"{where} is no training.Recipe ({error}); `--set {where}.KEY=VALUE` changes one key"
            continue
        if recipe.batch_size < recipe.accumulation * processes:
            parts = f"{recipe.accumulation} passes on each of {processes} processes"
            yield f"{where}.batch_size is {recipe.batch_size}, too few for {parts}"


def _problems(job: Job, processes: int) -> Iterator[str]:
    values = {name: value for name, value in (job.defaults | job.parameters).items() if name not in job.idle}
    if values.get("orderer"):
        try:
            orderers.find(values["orderer"], job.path.parents[1])
        except ValueError as error:
            yield str(error)
    for name, value in values.items():
        if not isinstance(value, dict):
            continue
        if _RECIPE_PARAMETER.search(name):
            yield from _recipe_problems(job, name, value, processes)
        if name in _READ_BY_KEY and (missing := job.defaults[name].keys() - value.keys() - _OPTIONAL_KEYS):
            yield f"{name} lacks {', '.join(sorted(missing))}; `--set {name}.KEY=VALUE` changes one key"
        if name in ("recipes", "second_recipes") and "settings" in values:
            for head in sorted(value.keys() - values["settings"].keys()):
                yield f"{name} trains the {head} head, for which `settings` has no entry"


def check_parameters(jobs: Sequence[Job], processes: int = 1) -> None:
    """Report every incomplete mapping and impossible recipe at once."""
    if problems := [f"{job.path.name}: {problem}" for job in jobs for problem in _problems(job, processes)]:
        raise ValueError("\n".join(problems))


def check_inputs(jobs: Sequence[Job]) -> None:
    """Fetch every corpus and model that the run names, and report all that are missing at once."""
    wanted: dict[str, Callable[[], object]] = {}  # each distinct check once
    for job in jobs:
        corpora, pair_sets, models = job.inputs()
        for name in corpora:
            layout = {"layout": job.values["layout"]} if job.values.get("layout") else {}
            reading = {} if name in data.CORPORA else job.values.get("reading", {}) | layout
            wanted[f"corpus {name} {reading}"] = functools.partial(data.check, name, **reading)
        wanted |= {f"pairs {name}": functools.partial(data.load_pairs, name) for name in pair_sets}
        wanted |= {f"model {name}": functools.partial(pretrained.locate, name) for name in models}
    problems = []
    for check in wanted.values():
        try:
            check()
        except (Unavailable, ValueError, TypeError) as error:  # TypeError: `reading` has an unknown option
            problems.append(str(error))
    if problems:
        raise Unavailable("\n".join(dict.fromkeys(problems)))


def check_devices(processes: int) -> str:
    """Say where models will run, and refuse more processes than there are GPUs."""
    import torch

    from reorderlib import devices

    if devices.kind() == "cuda" and processes > (gpus := torch.cuda.device_count()):
        raise ValueError(f"--processes {processes} takes as many GPUs, and there are {gpus}")
    return devices.describe()
