"""What the report says that we found: the rows of `claims.csv`, ready to be shown."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from reorderlib.lab.claims import papers, verdicts

#: The verdicts in the order in which they are shown, with what each means.
MEANINGS = {
    "reproduced": "Our whole interval lies where the claim says that it should.",
    "contradicted": "Our whole interval lies elsewhere, by more than the margin: the smallest effect that matters.",
    "no effect": "The claim is that something makes a difference, and our whole interval is within the margin of 0.",
    "inconclusive": "Our interval is too wide to tell.",
    "not tested": "The run lacks the paper's system or enough documents, or a model did not pass its training check.",
}

#: A row of `claims.csv`, with "" for an empty cell, and with `estimate` and `own_estimate` in words.
Row = dict[str, Any]


@dataclass(frozen=True)
class Ledger:
    """The claims, and the profile whose records gave their verdicts."""

    rows: list[Row]
    judged: str
    outdated: list[str]  # the notebooks that have run since it was written


def _rows(file: Path, profile: str) -> list[Row]:
    kinds: Any = {"notebook": str, "n": "Int64", f"n ({profile})": "Int64"}
    table = pd.read_csv(file, dtype=kinds, keep_default_na=False, na_values=[""])
    if unknown := set(table["verdict"]) - set(MEANINGS):
        raise ValueError(f"{file} has the unknown verdict {unknown.pop()!r}: run notebook 90 again")
    rows = []
    for row in table.to_dict("records"):
        cells = {str(name): value for name, value in row.items() if pd.notna(value)}
        estimates = {"estimate": papers.estimate(row), "own_estimate": papers.estimate(row, f" ({profile})")}
        rows.append(dict.fromkeys(verdicts.COLUMNS, "") | cells | estimates)
    return rows


def read(root: Path, profile: str) -> Ledger:
    """This profile's ledger or, if notebook 90 has not run under it, the committed one. It may have no rows."""
    for name in (profile, "full"):
        if (file := root / "figures" / name / "claims.csv").exists():
            rows = _rows(file, name)
            ran = (root / "runs" / name).glob("[0-9][0-9]_*.ipynb")
            since = {notebook.name[:2] for notebook in ran if notebook.stat().st_mtime > file.stat().st_mtime}
            return Ledger(rows, papers.judged_profile(name), sorted(since & {row["notebook"] for row in rows}))
    return Ledger([], papers.judged_profile(profile), [])


def tally(rows: list[Row]) -> dict[str, int]:
    """How many claims have each verdict that occurs."""
    counts = Counter(row["verdict"] for row in rows)
    return {verdict: counts[verdict] for verdict in MEANINGS if counts[verdict]}


def highlights(rows: list[Row], most: int = 3) -> list[Row]:
    """Every claim that the run speaks against, and the first few that it reproduces."""
    against = [row for row in rows if row["verdict"] in ("contradicted", "no effect")]
    reproduced = [row for row in rows if row["verdict"] == "reproduced"]
    return reproduced[:most] + against
