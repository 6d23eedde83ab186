"""What the notebooks' parameters may be. The runner calls `problems` for every notebook before it starts any."""

import re
from collections.abc import Iterator
from typing import Any

from reorderlib import devices, sentences
from reorderlib.lab import orderers
from reorderlib.lab.parameters import Job
from reorderlib.training import Recipe

RECIPE = re.compile(r"(^|_)recipe$")
READ_BY_KEY = ("table", "domains")  # mappings of which a notebook needs every key
COUNT = re.compile(r"^n_|beam(_size)?$|^(beams|block_sizes|longest|folds|passes|epochs|most_words|max_sentences)$")


def recipe_problems(fields: dict[str, Any], default: dict[str, Any], processes: int) -> Iterator[str]:
    has_length = "steps" in default or "epochs" in default  # some notebooks add the number of steps themselves
    length = {} if has_length or "epochs" in fields else {"steps": 1}
    try:
        recipe = Recipe.of(["any example"], **length | fields)
        devices.resolve_precision(recipe.precision)
    except (TypeError, ValueError) as error:
        yield f" is no training.Recipe ({error}); `--set NAME.KEY=VALUE` changes one key"
        return
    if recipe.batch_size < recipe.accumulation * processes:
        parts = f"{recipe.accumulation} passes on each of {processes} processes"
        yield f".batch_size is {recipe.batch_size}, too few for {parts}"


def recipes_problems(job: Job, processes: int) -> Iterator[str]:
    for name, value in job.in_use.items():
        if RECIPE.search(name) and value:
            yield from (name + problem for problem in recipe_problems(value, job.defaults[name], processes))
        if name.endswith("recipes"):
            # A head's recipe must say how long it trains. Other mappings only change some fields of another recipe.
            default = {"steps": 1} if name in ("recipes", "second_recipes") else {}
            for system, fields in value.items():
                yield from (f"{name}.{system}{problem}" for problem in recipe_problems(fields, default, processes))


def is_count(value: Any) -> bool:
    if isinstance(value, list | dict):
        return all(map(is_count, value.values() if isinstance(value, dict) else value))
    return value is None or (isinstance(value, int) and value >= 1)


def size_problems(values: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for name, value in values.items():
        if COUNT.search(str(name)) and not is_count(value) and not (name == "epochs" and prefix):
            yield f"{prefix}{name} must be a whole number of at least 1, not {value!r}"
        elif name == "lengths" and not (len(value) == 2 and is_count(value) and value[0] <= value[1]):
            yield f"{prefix}lengths is [fewest, most] sentences, such as [3, 8], not {value!r}"
        elif isinstance(value, dict):
            yield from size_problems(value, f"{prefix}{name}.")


def check_settings(job: Job) -> None:
    """Build what `settings` describes, which raises if a field is unknown or impossible."""
    settings = job.in_use.get("settings", {})
    if job.number == "10":
        for head in {*job.values["recipes"], *job.values["second_recipes"]} - settings.keys():
            raise ValueError(f"the {head} head is to be trained, for which `settings` has no entry")
        for head, fields in settings.items():
            sentences.Settings(head, **fields)
    elif job.number in ("16", "17", "18"):
        sentences.Settings(**settings)


def key_problems(job: Job) -> Iterator[str]:
    for name in job.in_use.keys() & set(READ_BY_KEY):
        if missing := job.defaults[name].keys() - job.values[name].keys():
            yield f"{name} lacks {', '.join(sorted(missing))}; `--set {name}.KEY=VALUE` changes one key"


def problems(job: Job, processes: int) -> Iterator[str]:
    """Each mistake in a notebook's parameters, in words."""
    values = job.in_use
    yield from recipes_problems(job, processes)
    yield from size_problems(values)
    yield from key_problems(job)
    checks = {
        "settings": lambda: check_settings(job),
        "precision": lambda: devices.resolve_precision(values["precision"]),
        "orderer": lambda: values["orderer"] and orderers.find(values["orderer"], job.path.parents[1]),
    }
    for name in checks.keys() & values.keys():
        try:
            checks[name]()
        except (TypeError, ValueError) as error:
            yield f"{name}: {error}"
