"""What the report says that we found: the rows of `claims.csv`, and the first page's headlines."""

import csv
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from reorderlib.lab import readings

#: A row of `claims.csv`, as text.
Row = dict[str, str]


@dataclass(frozen=True)
class Ledger:
    """The claims, and the profile whose records gave their verdicts."""

    rows: list[Row]
    judged: str
    outdated: list[str]  # the notebooks that have run since it was written


def _rows(file: Path) -> list[Row]:
    if not file.exists():
        return []
    with file.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines))


def read(root: Path, profile: str) -> Ledger:
    """This profile's ledger or, if notebook 90 has not run under it, the committed one. It may have no rows."""
    for name in (profile, "full"):
        if (file := root / "figures" / name / "claims.csv").exists():
            rows = _rows(file)
            if unknown := set(map(readings.label, rows)) - set(readings.MEANINGS):
                raise ValueError(f"{file} has the unknown verdict {unknown.pop()!r}: run notebook 90 again")
            ran = (root / "runs" / name).glob("[0-9][0-9]_*.ipynb")
            since = {notebook.name[:2] for notebook in ran if notebook.stat().st_mtime > file.stat().st_mtime}
            return Ledger(rows, readings.judged_profile(name), sorted(since & {row["notebook"] for row in rows}))
    return Ledger([], readings.judged_profile(profile), [])


def tally(rows: list[Row]) -> dict[str, int]:
    """How many claims have each label that occurs."""
    counts = Counter(map(readings.label, rows))
    return {verdict: counts[verdict] for verdict in readings.MEANINGS if counts[verdict]}


def surprises(rows: list[Row]) -> list[Row]:
    """Every claim that the run speaks against."""
    return [row for row in rows if row["verdict"] in ("contradicted", "no effect")]


def scale(reading: readings.Reading) -> dict[str, Any]:
    """Where a claim's values stand on its little axis, in percent."""
    values = [reading.low, reading.high, *reading.thresholds, *([] if reading.theirs is None else [reading.theirs])]

    def at(value: float) -> float:
        return round(100 * (value - min(values)) / (max(values) - min(values) or 1), 1)

    return {"at": at, "least": min(values), "most": max(values)}


def _bar(wanted: dict[str, str], rows: list[Row], top: float) -> dict[str, Any] | None:
    conditions = {name: value for name, value in wanted.items() if name != "label"}
    for row in rows:
        if all(row.get(name) == value for name, value in conditions.items()):
            numbers = {name: float(row[name]) for name in ("value", "low", "high") if name in row}
            shown = {name: f"{round(x, 2) + 0.0:.2f}" if top == 1 else f"{x:.1f}" for name, x in numbers.items()}
            widths = {name: max(100 * x / top, 0) for name, x in numbers.items()}
            return {"label": wanted["label"], "n": int(float(row.get("n", 0))), "shown": shown, "widths": widths}
    return None


def headlines(root: Path, run: str) -> dict[str, dict[str, Any]]:
    """By paper, a finding of `headlines.yml` with its numbers. One is left out if the run lacks any of them."""
    rows = _rows(root / "figures" / run / "scores.csv") + _rows(root / "notebooks/published.csv")
    found = {}
    for paper, finding in yaml.safe_load(Path(__file__).with_name("headlines.yml").read_bytes()).items():
        bars = [bar for wanted in finding["bars"] if (bar := _bar(wanted, rows, finding["top"]))]
        if len(bars) == len(finding["bars"]):
            sentence = finding["sentence"].format(*(bar["shown"]["value"] for bar in bars))
            found[paper] = finding | {"sentence": sentence, "bars": bars}
    return found
