"""The papers' claims, read from `notebooks/claims/`: judged together for the ledger, or by notebook."""

import contextlib
import csv
import html
import re
import runpy
import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from reorderlib.errors import Unavailable
from reorderlib.lab import readings
from reorderlib.lab.claims import verdicts
from reorderlib.lab.claims.verdicts import Claim, Records
from reorderlib.lab.readings import NO_FIGURE, judged_profile

FOLDER = "notebooks/claims"


class Talk:
    """Looks up what a talk published, in `published.csv`."""

    def __init__(self, authors: str, file: Path) -> None:
        self.authors, self.rows = authors, list(csv.DictReader(file.read_text(encoding="utf-8").splitlines()))

    def _find(self, table: str, wanted: Mapping[str, Any]) -> list[dict[str, str]]:
        rows = self.rows
        for column, values in {"table": table, **wanted}.items():
            values = values if isinstance(values, list) else [values]
            if missing := set(values) - {row[column] for row in rows}:
                raise ValueError(f"published.csv has no {column} {missing.pop()!r} among its rows for {table!r}")
            rows = [row for row in rows if row[column] in values]
        return rows

    def slide(self, title: str) -> tuple[str, str]:
        """For a claim that the talk makes without a number."""
        return NO_FIGURE, f"{self.authors}, talk: {title}"

    def cite(self, table: str, **wanted: Any) -> tuple[str, str]:
        """Some published values in words, and their source."""
        rows = self._find(table, wanted)
        varying = [name for name in ("system", "dataset", "setting") if len({row[name] for row in rows}) > 1]
        prefix = {"setting": {"block size": "k = ", "beam size": "beam "}.get(table, "")}
        labels = (", ".join(prefix.get(name, "") + row[name] for name in varying or ["system"]) for row in rows)
        return "; ".join(f"{label}: {row['value']}" for label, row in zip(labels, rows, strict=True)), rows[0]["source"]

    def value(self, table: str, **wanted: Any) -> float:
        """A published value, or the mean of several."""
        return statistics.fmean(float(row["value"]) for row in self._find(table, wanted))


@dataclass(frozen=True)
class Paper:
    """A paper's claims by notebook number. `setup(read, number)` says what we put in the place of its own set-up."""

    name: str
    claims: Mapping[str, list[Claim]]
    setup: Callable[[Records, str], str]

    @property
    def alpha(self) -> float:
        return verdicts.corrected_alpha(self.claims)


def load(root: Path) -> list[Paper]:
    """The `PAPER` of each file in `notebooks/claims/`, in the order of their notebooks."""
    found = []
    for file in sorted((root / FOLDER).glob("[!._]*.py")):
        if not isinstance(paper := runpy.run_path(str(file)).get("PAPER"), Paper):
            raise ValueError(f"{file} must define PAPER = papers.Paper(name, claims, setup)")
        found.append(paper)
    if not found:
        raise Unavailable(f"{root / FOLDER} has no claims: copy that folder from a new `reorderlib init DIR`")
    return sorted(found, key=lambda paper: min(paper.claims, default=""))


def looks(root: Path) -> pd.DataFrame:
    """Each look at a test split that changed a design."""
    return pd.read_csv(root / FOLDER / "looks.csv", dtype=str)


def _setup(paper: Paper, read: Records, number: str) -> str:
    try:
        setup = paper.setup(read, number)
    except Unavailable:
        return "not run"
    if number in set(looks(read.root)["notebook"]):
        setup += "; partly designed after a look at test results"
    return setup


def _own_estimate(claim: Claim, read: Records, alpha: float) -> dict[str, Any]:
    """A small run's value. It gets no verdict, so it faces no gate."""
    with contextlib.suppress(Unavailable):
        if claim.measure:
            found = claim.measure(read)
            found = found.at(alpha) if isinstance(found, verdicts.Effect) else found
            return dict(zip(["ours", "low", "high", "n"], found, strict=True))
    return {}


def ledger(root: Path, profile: str, notebook: str | None = None) -> pd.DataFrame:
    """The rows of `claims.csv`, or those of one notebook. A profile that is not judged adds its own values."""
    read, read_own, parts = Records(root, judged_profile(profile)), Records(root, profile), []
    for paper in load(root):
        if not (chosen := {number: listed for number, listed in paper.claims.items() if notebook in (None, number)}):
            continue
        setups = {number: _setup(paper, read, number) for number in chosen}
        rows = verdicts.ledger(paper.name, chosen, setups, read, paper.alpha)
        if profile != read.profile:
            own = [_own_estimate(claim, read_own, paper.alpha) for listed in chosen.values() for claim in listed]
            table = pd.DataFrame(own, columns=["ours", "low", "high", "n"], dtype=float).astype({"n": "Int64"})
            rows = rows.join(table.add_suffix(f" ({profile})"))
        parts.append(rows)
    if not parts:
        raise ValueError(f"no file in {FOLDER} lists a claim for notebook {notebook}")
    return pd.concat(parts, ignore_index=True)


def _plain(text: str) -> str:
    return re.sub(r"([\\*_`$\[\]])", r"\\\1", html.escape(text, quote=False))


def estimate(row: Mapping[Any, Any], suffix: str = "") -> str:
    """A row's value and interval in words, or nothing."""
    return str(readings.read(row, suffix) or "")


def markdown(rows: pd.DataFrame, profile: str) -> str:
    """Rows of the ledger as a list to read in a notebook."""
    judged, lines = judged_profile(profile), []
    for (number, setup), listed in rows.groupby(["notebook", "setup"], sort=False):
        stored = "stored " if judged != profile else ""
        lines += ["", f"Verdicts from the {stored}`{judged}` run of notebook {number} ({_plain(str(setup))}):", ""]
        for row in listed.to_dict("records"):
            reading = readings.read(row)
            facts = {
                "Measured": reading and reading.quantity,
                "Ours": estimate(row),
                "Published": readings.published(row),
                "The published size": readings.size(row),
                "Our test": reading and f"{reading.test}, with a margin of {row['margin']:g}",
                "This run, which gets no verdict": estimate(row, f" ({profile})"),
                "Note" if reading else "Why": readings.notes(row),
                "Also": readings.cell(row, "also"),
                "Gate": row["gate"] if str(row["gate"]).startswith("passed") else "",
            }
            said = " ".join(f"{name}: {_plain(text)}." for name, text in facts.items() if text)
            link = f" [Figure](../figures/{judged}/{row['figure']})" if pd.notna(row["figure"]) else ""
            lines.append(f"- *{_plain(row['claim'])}*: **{readings.label(row)}**. {said}{link}")
    return "\n".join(lines).strip()
