"""`reorderlib compare`: what differs between two runs, in their settings and in their results."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from reorderlib import stats, words
from reorderlib.errors import Unavailable
from reorderlib.lab import parameters, tables

METRICS = ("tau", "pmr", "correct")
#: Columns of records that say under which condition a row was measured.
CONDITIONS = ("dataset", "task", "system", "model", "backbone", "format", "source", "layout", "text", "domain", "kind")
SWEPT = ("beam", "future_cost", "block_size", "swaps", "given", "setting", "level")


def _parameters(root: Path, run: str) -> dict[str, dict[str, Any]]:
    """By notebook number."""
    files = sorted((root / "figures" / run).glob("[0-9][0-9]_settings.json"))
    if not files:
        runs = sorted({file.parent.name for file in root.glob("figures/*/[0-9][0-9]_settings.json")})
        raise Unavailable(f"there is no run {run!r}; there are {', '.join(runs) or 'none'}")
    return {file.name[:2]: json.loads(file.read_bytes())["parameters"] for file in files}


def _paired(a: pd.DataFrame, b: pd.DataFrame) -> Iterator[tuple[str, float, float, stats.Estimate]]:
    """For each metric, both values and b minus a, on the examples that both runs saw."""
    a, b = a[a["id"].isin(b["id"])], b[b["id"].isin(a["id"])]
    if len(a) and "matched_1" in a:
        a, b = (rows.sort_values("id").reset_index(drop=True) for rows in (a, b))
        yield "bleu", words.bleu(a).value, words.bleu(b).value, words.bleu_difference(b, a)
    for metric in METRICS:
        if len(a) and metric in a and metric in b:
            before, after = (rows[metric].astype(float).groupby(rows["id"]).mean() for rows in (a, b))
            yield metric, before.mean(), after.mean(), stats.paired_difference(after, before)


def _results(name: str, a: pd.DataFrame, b: pd.DataFrame) -> Iterator[dict[str, Any]]:
    keys = [key for key in (*CONDITIONS, *SWEPT) if key in a and key in b]
    if "system" in keys and "model" in keys:  # then `model` only names the system's folder
        keys.remove("model")

    def by_condition(rows: pd.DataFrame) -> dict[Any, pd.DataFrame]:
        return dict(list(rows.groupby([rows[key].map(str) for key in keys], sort=False))) if keys else {(): rows}

    others = by_condition(b)
    for values, rows in by_condition(a).items():
        named = (f"{key} {value}" if key in SWEPT else value for key, value in zip(keys, values, strict=True))
        condition = {"records": name, "condition": ", ".join(named)}
        found = list(_paired(rows, others[values])) if values in others else []
        for metric, before, after, change in found:
            yield condition | {"metric": metric, "a": before, "b": after, **change._asdict()}
        if not found:
            yield condition | {"metric": "no shared example", "n": 0}


def differences(root: Path, a: str, b: str) -> tuple[list[str], pd.DataFrame]:
    """The settings that differ, in words; and a row for each condition and metric, whose `value` is b minus a."""
    first, second = _parameters(root, a), _parameters(root, b)
    if not (shared := sorted(first.keys() & second.keys())):
        raise Unavailable(f"{a} has run notebooks {', '.join(first)}, and {b} only {', '.join(second)}")
    changes = [f"{n}.{change}" for n in shared for change in parameters.changes(first[n], second[n])]
    rows: list[dict[str, Any]] = []
    for file in sorted((root / "figures" / a / "records").glob("[0-9][0-9]_*.parquet")):
        if file.name[:2] in shared and (other := root / "figures" / b / "records" / file.name).exists():
            records = tables.read_records(file)
            if "id" in records and {*METRICS, "matched_1"} & set(records):
                rows += _results(file.stem, records, tables.read_records(other))
    return changes, pd.DataFrame(rows, columns=["records", "condition", "metric", "a", "b", *stats.Estimate._fields])


def report(root: Path, a: str, b: str) -> str:
    """Both, to be read in a terminal."""
    changes, results = differences(root, a, b)
    lines = [f"Settings, from {a} to {b}:", *(f"  {change}" for change in changes or ["the same"]), ""]
    lines.append(f"Results on the n examples that both saw. The change is {b} minus {a}, with a 95% interval.")
    lines.append("The intervals cover the choice of examples, and not the luck of training.")
    shown = results.rename(columns={"a": a, "b": b, "value": "change"})
    lines.append(shown.to_string(index=False, na_rep="", float_format="{:.3f}".format) if len(shown) else "  none")
    return "\n".join(lines)
