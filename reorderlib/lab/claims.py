"""The claims ledger. One rule gives every verdict, from an interval and the range that the claim names."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from reorderlib.errors import Unavailable
from reorderlib.lab import tables, workspace
from reorderlib.stats import Estimate

VERDICTS = ["reproduced", "inconclusive", "contradicted", "not tested"]
COLUMNS = ["paper", "claim", "published", "ours", "low", "high", "setup", "verdict", "notebook", "source", "rule", "n"]
Range = tuple[float, float]


def above(level: float) -> Range:
    return level, math.inf


def below(level: float) -> Range:
    return -math.inf, level


def verdict(estimate: Estimate, holds: Range) -> str:
    """Reproduced if the whole interval is inside the range, contradicted if it is wholly outside."""
    sides = estimate.sign(holds[0]), estimate.sign(holds[1])
    if sides == (1, -1):
        return "reproduced"
    return "contradicted" if sides[0] < 0 or sides[1] > 0 else "inconclusive"


def _in_words(holds: Range) -> str:
    if all(map(math.isfinite, holds)):
        return f"between {holds[0]:g} and {holds[1]:g}"
    return f"above {holds[0]:g}" if math.isfinite(holds[0]) else f"below {holds[1]:g}"


class Records:
    """Reads the records of one profile: `read("20_table", system="gpt2", dataset=["wsj", "billsum"])`."""

    def __init__(self, root: Path, profile: str) -> None:
        self.root, self.profile = root, profile

    def __call__(self, name: str, **wanted: Any) -> pd.DataFrame:
        if not (file := workspace.records(self.root, self.profile, name)).exists():
            raise Unavailable(f"notebook {name[:2]} has no records of a {self.profile} run")
        rows = tables.read_records(file)
        for column, values in wanted.items():
            for value in (values := values if isinstance(values, list) else [values]):
                if value not in set(rows[column]):
                    raise Unavailable(f"the {self.profile} run of notebook {name[:2]} has no {column} {value!r}")
            rows = rows[rows[column].isin(values)]
        return rows


@dataclass(frozen=True)
class Claim:
    """`rule` says in words what `measure` computes. Without a measure, it says why the claim is not tested."""

    text: str
    published: tuple[str, str]  # the value and its source
    rule: str
    measure: Callable[[Records], Estimate] | None = None
    holds: Range = (0.0, math.inf)


def judge(claim: Claim, read: Records) -> dict[str, Any]:
    """A claim's estimate, rule and verdict."""
    if claim.measure is None:
        return {"verdict": "not tested", "rule": claim.rule}
    rule = f"{claim.rule}: {_in_words(claim.holds)}"
    try:
        found = claim.measure(read)
    except Unavailable as reason:
        return {"verdict": "not tested", "rule": f"{rule}. Not tested because {reason}"}
    numbers = dict(zip(["ours", "low", "high", "n"], found, strict=True))
    return {**numbers, "verdict": verdict(found, claim.holds), "rule": rule}


def ledger(paper: str, claims: Mapping[str, Iterable[Claim]], setups: Mapping[str, str], read: Records) -> pd.DataFrame:
    """A row per claim. Claims and set-ups are listed by notebook number."""
    rows = [
        {"claim": claim.text, "published": claim.published[0], "source": claim.published[1], **judge(claim, read)}
        | {"paper": paper, "notebook": number, "setup": setups[number]}
        for number, listed in claims.items()
        for claim in listed
    ]
    return pd.DataFrame(rows, columns=COLUMNS).astype({"ours": float, "low": float, "high": float, "n": "Int64"})
