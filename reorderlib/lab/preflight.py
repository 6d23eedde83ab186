"""Mistakes in a run's parameters that would otherwise show only when their notebook is reached, hours later."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from reorderlib.lab import orderers
from reorderlib.lab.profiles import Job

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
