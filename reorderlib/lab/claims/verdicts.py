"""One rule gives every verdict, from an interval, the range that the claim names, and its margin."""

import contextlib
import json
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from scipy.stats import norm

from reorderlib.errors import Unavailable
from reorderlib.lab import tables, workspace
from reorderlib.stats import Estimate, intervals
from reorderlib.stats.intervals import ALPHA, Effect
from reorderlib.stats.units import Range

VERDICTS = ["reproduced", "inconclusive", "contradicted", "not tested", "no effect"]
DECISIVE = ["reproduced", "no effect", "contradicted"]
COLUMNS = ["paper", "claim", "published", "ours", "low", "high", "setup", "verdict", "notebook", "source", "rule", "n"]
COLUMNS += ["margin", "seeds", "gate", "figure", "theirs", "theirs_in_interval", "apart", "also"]
FEWEST_UNITS = 20
BECAUSE = "Not tested because "
EITHER_WAY: Range = (-math.inf, math.inf)  # for a claim that something matters, with no direction


def above(level: float) -> Range:
    return level, math.inf


def below(level: float) -> Range:
    return -math.inf, level


def names_an_effect(holds: Range) -> bool:
    """Whether a claim says that a quantity differs from 0, and not that it reaches some level."""
    return tuple(holds) in (above(0), below(0), EITHER_WAY)


def verdict(estimate: Estimate, holds: Range, margin: float = 0.0) -> str:
    """Reproduced if the whole interval is inside the range, contradicted if it is outside by more than the margin.

    Where the claim names an effect and the whole interval is within the margin of 0, there is no effect.
    If only the estimate is, the effect may be too small to matter, and that is inconclusive.
    """
    if names_an_effect(holds) and abs(estimate.value) < margin:
        return "no effect" if (estimate.sign(-margin), estimate.sign(margin)) == (1, -1) else "inconclusive"
    if tuple(holds) == EITHER_WAY:
        return "reproduced" if estimate.sign() else "inconclusive"
    if (estimate.sign(holds[0]), estimate.sign(holds[1])) == (1, -1):
        return "reproduced"
    outside = estimate.sign(holds[0] - margin) < 0 or estimate.sign(holds[1] + margin) > 0
    return "contradicted" if outside else "inconclusive"


def _in_words(holds: Range) -> str:
    if tuple(holds) == EITHER_WAY:
        return "not 0"
    if all(map(math.isfinite, holds)):
        return f"between {holds[0]:g} and {holds[1]:g}"
    return f"above {holds[0]:g}" if math.isfinite(holds[0]) else f"below {holds[1]:g}"


class Records:
    """Reads the records of one profile: `read("20_table", system="gpt2", dataset=["wsj", "billsum"])`."""

    def __init__(self, root: Path, profile: str) -> None:
        self.root, self.profile = root, profile
        self._parsed: dict[bytes, pd.DataFrame] = {}

    def _rows(self, file: Path) -> pd.DataFrame:
        """Many claims ask for the same file, so it is parsed again only if it has changed."""
        if (content := file.read_bytes()) not in self._parsed:
            self._parsed[content] = tables.read_records(file)
        return self._parsed[content].copy()

    def __call__(self, name: str, **wanted: Any) -> pd.DataFrame:
        if not (file := workspace.records(self.root, self.profile, name)).exists():
            raise Unavailable(f"notebook {name[:2]} has no records {name[3:]!r} of a {self.profile} run")
        rows, chosen = self._rows(file), ""
        for column, values in wanted.items():
            for value in (values := values if isinstance(values, list) else [values]):
                if column not in rows or not (rows[column] == value).any():
                    raise Unavailable(
                        f"the {self.profile} run of notebook {name[:2]} has no {column} {value!r}{chosen}"
                    )
            rows = rows[rows[column].isin(values)]
            chosen += f"{' and' if chosen else ' with'} {column} {' or '.join(map(repr, values))}"
        return rows

    def parameters(self, number: str) -> dict[str, Any]:
        """Those that a notebook ran with."""
        if not (file := self.root / "figures" / self.profile / f"{number}_settings.json").exists():
            raise Unavailable(f"notebook {number} has no {self.profile} run")
        return dict(json.loads(file.read_text(encoding="utf-8"))["parameters"])


@dataclass(frozen=True)
class Needs:
    """For a claim beyond a small budget: the effect to find, and the standard deviation of one unit."""

    effect: float
    spread: float
    units: str

    def in_words(self, alpha: float) -> str:
        count = _roughly(intervals.units_needed(self.effect, self.spread, alpha))
        return f"To find an effect of {self.effect:.2g} takes {count} {self.units}"


@dataclass(frozen=True)
class Claim:
    """`rule` says in words what `measure` computes. Without a measure, it says why the claim is not tested."""

    text: str
    published: tuple[str, str]  # the value and its source
    rule: str
    measure: Callable[[Records], Estimate] | None = None
    holds: Range = (0.0, math.inf)
    margin: float = 0.0  # the smallest effect that matters
    gate: Callable[[Records], str] | None = None  # for a claim that rests on models that we trained, or on an estimate
    figure: str = ""  # its name in the claim's notebook
    theirs: float | None = None  # what `measure` comes to in the talk
    needs: Needs | None = None
    seeded: bool = True  # false where no seed enters into what the gate checks, as with models that only count
    beyond: str = ""  # "too small" or "untestable", if no run of ours can be expected to decide it
    confound: Callable[[Records], str] | None = None  # names what in this run favours one side, if anything does
    also: Callable[[Records], str] | None = None  # what else the records show; it never changes the verdict

    def __post_init__(self) -> None:
        if not self.margin >= 0:
            raise ValueError(f"{self.text!r}: a margin is a size, so it cannot be {self.margin}")
        if not self.holds[0] <= self.holds[1]:
            raise ValueError(f"{self.text!r}: the range runs from low to high, so it cannot be {self.holds}")


def _roughly(count: int) -> str:
    return f"about {float(f'{count:.2g}'):,.0f}"


def _what_it_would_take(claim: Claim, found: Estimate, alpha: float) -> list[str]:
    """The sample that would confirm the talk's value or, where it gives none, an effect of the margin's size."""
    ends = [end for end in claim.holds if math.isfinite(end)] or [0]
    effect = claim.margin if claim.theirs is None else min(abs(claim.theirs - end) for end in ends)
    spread = (found.high - found.low) / 2 / norm.isf(alpha / 2) * math.sqrt(found.n)
    if not math.isfinite(spread):
        return []
    count = intervals.units_needed(effect or claim.margin, spread, alpha)
    what = "an effect of the margin's size" if claim.theirs is None else "the published value"
    return [f"To confirm {what} would take an n of {_roughly(count)}"] if count > found.n else []


def _measured(claim: Claim, found: Estimate, alpha: float) -> tuple[dict[str, Any], list[str]]:
    """The numbers and the verdict, and what a reader should know about them. A plain estimate is taken as it is."""
    row, notes = dict[str, Any](), list[str]()
    if isinstance(found, Effect):
        if found.fewest < FEWEST_UNITS:
            raise Unavailable(f"a sample has {found.fewest} independent units, and a verdict takes {FEWEST_UNITS}")
        if claim.gate and claim.seeded:
            row["seeds"] = found.seeds
            if found.seeds == 1:
                notes.append("One seed: the interval leaves out the luck of training")
        found = found.at(alpha)
    row |= dict(zip(["ours", "low", "high", "n"], found, strict=True))
    row["verdict"] = verdict(found, claim.holds, claim.margin)
    if claim.theirs is not None:
        row["theirs_in_interval"] = "yes" if found.low <= claim.theirs <= found.high else "no"
    if row["verdict"] == "inconclusive" and claim.margin and not claim.needs:
        notes += _what_it_would_take(claim, found, alpha)
    return row, notes


def _by_the_rule(claim: Claim, read: Records, alpha: float) -> dict[str, Any]:
    if claim.measure is None:
        return {"verdict": "not tested", "rule": claim.rule}
    row: dict[str, Any] = {"verdict": "not tested", "margin": claim.margin}
    row["gate"] = "not reached" if claim.gate else "none: we train nothing"
    try:
        found = claim.measure(read)
        if claim.gate:
            row["gate"] = "not passed"  # until the next line is through
            row["gate"] = f"passed: {claim.gate(read)}"
        numbers, notes = _measured(claim, found, alpha)
        row |= numbers
    except Unavailable as reason:
        cause = "the gate is not passed: " if row["gate"] == "not passed" else ""
        notes = [f"{BECAUSE}{cause}{reason}"]
    if claim.needs and row["verdict"] not in DECISIVE:
        notes.append(claim.needs.in_words(alpha))
    return row | {"rule": ". ".join([f"{claim.rule}: {_in_words(claim.holds)}", *notes])}


def judge(claim: Claim, read: Records, alpha: float = ALPHA) -> dict[str, Any]:
    """A claim's gate, estimate, rule and verdict. Its interval misses with a chance of `alpha`."""
    row = _by_the_rule(claim, read, alpha)
    if claim.beyond and row["verdict"] not in DECISIVE:
        row["apart"] = claim.beyond
    if claim.confound and "ours" in row and (confound := claim.confound(read)):
        row["claim"] = f"{claim.text} ({confound})"
        if row["verdict"] in DECISIVE:  # whichever way it points, it says nothing sure about the paper
            row["apart"] = "holds here" if row["verdict"] == "reproduced" else "fails here"
            row["verdict"] = "inconclusive"
    if claim.also:
        with contextlib.suppress(Unavailable):
            row["also"] = claim.also(read)
    return row


def corrected_alpha(claims: Mapping[str, Iterable[Claim]]) -> float:
    """Bonferroni's: a paper's 5% is shared among all its measurable claims, whether or not they have been run."""
    return ALPHA / max(sum(claim.measure is not None for listed in claims.values() for claim in listed), 1)


def ledger(
    paper: str, claims: Mapping[str, Iterable[Claim]], setups: Mapping[str, str], read: Records, alpha: float = ALPHA
) -> pd.DataFrame:
    """A row per claim. Claims and set-ups are listed by notebook number."""
    rows = [
        {"claim": claim.text, "published": claim.published[0], "source": claim.published[1]}
        | {"paper": paper, "notebook": number, "setup": setups[number], "theirs": claim.theirs}
        | {"figure": f"{number}_{claim.figure}.png" if claim.figure else None}
        | judge(claim, read, alpha)
        for number, listed in claims.items()
        for claim in listed
    ]
    kinds = dict.fromkeys(["ours", "low", "high", "margin", "theirs"], "float") | {"n": "Int64", "seeds": "Int64"}
    kinds |= dict.fromkeys(["theirs_in_interval", "apart", "also"], "object")  # also where they are empty
    return pd.DataFrame(rows, columns=COLUMNS).astype(kinds)
