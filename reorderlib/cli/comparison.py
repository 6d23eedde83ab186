"""`reorderlib compare`: what differs between two runs, in their settings and in their results."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from reorderlib import metrics, stats, storage, words
from reorderlib.errors import Unavailable
from reorderlib.lab import parameters, tables
from reorderlib.stats import units

METRICS = ("tau", "pmr", "correct")
#: The columns of the library's own records that name an example, or say how it was answered.
_EXAMPLE = ["id", "pair"]
_RESULTS = {*metrics.ORDER_METRICS, "valid", "correct", "outcome", "exact", "pos_system", "neg_system"}
#: As in `scores.csv`, these always tell results apart.
_HEADINGS = ("task", "dataset", "system")


def _settings(root: Path, run: str) -> dict[str, dict[str, Any]]:
    """By notebook number."""
    files = sorted((root / "figures" / run).glob("[0-9][0-9]_settings.json"))
    if not files:
        runs = sorted({file.parent.name for file in root.glob("figures/*/[0-9][0-9]_settings.json")})
        raise Unavailable(f"there is no run {run!r}; there are {', '.join(runs) or 'none'}")
    return {file.name[:2]: json.loads(file.read_bytes()) for file in files}


def _is_model(value: Any) -> bool:
    return isinstance(value, str) and any(Path(value, file).is_file() for file in (storage.MODEL_FILE, "config.json"))


def _other_texts(a: dict[str, Any], b: dict[str, Any]) -> list[str]:
    """The parameters that named different files of the user's in two runs of a notebook. A model holds no examples."""
    before, after = a.get("files", {}), b.get("files", {})
    changed = [name for name in before if name in after and before[name] != after[name]]
    return [name for name in changed if not _is_model(b["parameters"].get(name))]


def _may_be_condition(column: pd.Series) -> bool:
    """A condition is set beforehand, for many examples. Lists, and scores or texts that seldom repeat, are results."""
    known = column.dropna()
    if column.name in _RESULTS or not known[:1].map(pd.api.types.is_scalar).all():
        return False
    return column.name in _HEADINGS or known.dtype.kind in "bi" or 2 * known.nunique() <= len(known)


def conditions(a: pd.DataFrame, b: pd.DataFrame) -> list[str]:
    """The columns that say under which condition a row was measured, found from the records themselves.

    Any text is a label. A number is a condition if it tells apart rows of one example, as a beam size or a seed does.
    A column is left out if the others already say as much, as a system's name does for its model's folder.
    """
    shared = [name for name in a if name in b]
    both = pd.concat([a[shared], b[shared]], keys=[0, 1])
    example = [name for name in _EXAMPLE if name in shared]
    keys = [name for name in shared if name not in example and _may_be_condition(both[name])]
    codes = pd.DataFrame({name: pd.factorize(both[name])[0] for name in example + keys})
    runs = both.index.get_level_values(0)

    def count(names: list[str]) -> int:
        return int(codes.groupby([runs, *names], sort=False).ngroups)

    optional = [name for name in reversed(keys) if name not in _HEADINGS]
    labels = [name for name in optional if isinstance(next(iter(both[name].dropna()), ""), str)]
    # A number with many values is more likely a result than a setting, so those go first.
    numbers = sorted((name for name in optional if name not in labels), key=lambda name: -codes[name].nunique())
    for names, within in (numbers, example), (labels, []):
        distinct = count(within + keys)
        for name in names:
            if count(within + (others := [key for key in keys if key != name])) == distinct:
                keys = others
    return keys


def _paired(a: pd.DataFrame, b: pd.DataFrame) -> Iterator[tuple[str, float, float, stats.Estimate]]:
    """For each metric, both values and b minus a, on the examples that both runs saw."""
    a, b = a[a["id"].isin(b["id"])], b[b["id"].isin(a["id"])]
    if len(a) and "matched_1" in a:
        a, b = (rows.sort_values("id").reset_index(drop=True) for rows in (a, b))
        yield "bleu", words.bleu(a).value, words.bleu(b).value, words.bleu_difference(b, a)
    for metric in METRICS:
        if len(a) and metric in a and metric in b:
            before, after = (rows[metric].astype(float).groupby(rows["id"]).mean() for rows in (a, b))
            sources = units.unit_numbers(before.index.to_frame(), by_source=True)
            yield metric, before.mean(), after.mean(), stats.paired_difference(after, before, groups=sources)


def _results(name: str, a: pd.DataFrame, b: pd.DataFrame) -> Iterator[dict[str, Any]]:
    keys = conditions(a, b)

    def by_condition(rows: pd.DataFrame) -> dict[Any, pd.DataFrame]:
        return dict(list(rows.groupby([rows[key].map(str) for key in keys], sort=False))) if keys else {(): rows}

    others = by_condition(b)
    for values, rows in by_condition(a).items():
        named = (value if key in _HEADINGS else f"{key} {value}" for key, value in zip(keys, values, strict=True))
        condition = {"records": name, "condition": ", ".join(named)}
        found = list(_paired(rows, others[values])) if values in others else []
        for metric, before, after, change in found:
            yield condition | {"metric": metric, "a": before, "b": after, **change._asdict()}
        if not found:
            yield condition | {"metric": "no shared example", "n": 0}


def differences(root: Path, a: str, b: str) -> tuple[list[str], pd.DataFrame]:
    """The settings that differ, in words; and a row for each condition and metric, whose `value` is b minus a."""
    first, second = _settings(root, a), _settings(root, b)
    if not (shared := sorted(first.keys() & second.keys())):
        raise Unavailable(f"{a} has run notebooks {', '.join(first)}, and {b} only {', '.join(second)}")
    changes = [
        f"{n}.{change}"
        for n in shared
        for change in parameters.changes(first[n]["parameters"], second[n]["parameters"])
    ]
    # An id may be a mere row number, and later notebooks read the same texts, so nothing of such runs is paired.
    texts = [f"{n}.{name}" for n in shared for name in _other_texts(first[n], second[n])]
    changes += [f"{name}: the files' contents differ, so the runs share no examples" for name in texts]
    rows: list[dict[str, Any]] = []
    for file in sorted((root / "figures" / a / "records").glob("[0-9][0-9]_*.parquet")):
        if file.name[:2] in shared and (other := root / "figures" / b / "records" / file.name).exists():
            records = tables.read_records(file)
            if "id" not in records or not {*METRICS, "matched_1"} & set(records):
                continue
            if texts:
                rows.append({"records": file.stem, "condition": "", "metric": "no shared example", "n": 0})
            else:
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
