"""Reading a plan from its YAML file, and spelling out each stage in full, as a model's `stages.json` records it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from reorderlib.lab import parameters

Plan = dict[str, Any]
Stage = dict[str, Any]


def read(name: str, changes: Plan) -> Plan:
    """The plan in the file `name`.yml, with `changes` in place of its entries."""
    file = Path(__file__).with_name(f"{name}.yml")
    plan = parameters.read_yaml(file.read_text(encoding="utf-8"), file.name)
    for entry in changes.keys() - plan.keys():
        raise ValueError(f"changes: {file.name} has no entry {entry!r}{parameters.hint(entry, plan)}")
    return plan | changes


def check_listed(needed: Iterable[str], corpora: list[str]) -> None:
    """The runner reads no plan. It learns from the parameter `corpora` what to fetch, and what is missing."""
    if unlisted := sorted(set(needed) - set(corpora)):
        raise ValueError(f"the plan tests on {', '.join(unlisted)}, which the parameter `corpora` must name too")


def _recipe(stage: Stage) -> dict[str, Any]:
    return {field: value for field, value in stage.items() if field not in ("mix", "total")}


def orderer_stages(plan: Plan, name: str) -> list[Stage]:
    orderer, stages = plan["orderers"][name], []
    for stage in orderer["stages"]:
        mix = dict(plan["mixes"][stage["mix"]])
        shares = mix.pop("shares")
        if plan["reserved"].keys() & {*shares, *mix["unlike_corpora"]}:
            mix["reserved"] = plan["reserved"]
        mix["counts"] = {corpus: round(share * stage["total"]) for corpus, share in shares.items()}
        model = {"backbone": orderer["backbone"], "settings": orderer["settings"]}
        stages.append(model | {"mix": mix, "recipe": _recipe(stage), "n_dev": plan["n_dev"]})
    return stages


def scorer_stages(plan: Plan, name: str) -> list[Stage]:
    scorer = plan["scorers"][name]
    model = {"backbone": scorer["backbone"], "settings": scorer["settings"]}
    return [
        model | plan["mixes"][stage["mix"]] | {"total": stage["total"], "recipe": _recipe(stage)}
        for stage in scorer["stages"]
    ]


def bag_stages(plan: Plan, backbone: str, settings: dict[str, Any], corpus: str) -> list[Stage]:
    shared = {"backbone": backbone, "settings": settings, "corpus": corpus, "most_words": plan["most_words"]}
    return [shared | {"mix": stage.get("mix", plan["mix"]), "recipe": _recipe(stage)} for stage in plan["stages"]]
