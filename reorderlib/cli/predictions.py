"""`reorderlib evaluate`: score a file of predicted orders against the gold ones."""

import json
import re
from typing import Any

import pandas as pd

from reorderlib import metrics, stats
from reorderlib.data import json_files


def _slots(value: Any) -> list[Any]:
    """An order as a list, or as Re-BART writes it: "2 0 1 <eos>" or "<S2> <S0> <S1>". Other items become strings."""
    text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
    text = re.sub(r"<S(\d+)>", r" \1 ", text.partition("<eos>")[0])
    items = re.findall(r"[^\s,\[\]]+", text)
    return [int(found[1]) if (found := re.fullmatch(r"(\d{1,18})(\.0+)?", item)) else item for item in items]


def _orders(row: Any, where: str) -> tuple[list[int], list[Any]]:
    """A row's gold order and its answer."""
    if not (isinstance(row, dict) and "gold" in row and ("predicted" in row or "predictions" in row)):
        raise ValueError(f"{where}: expected an object with `gold` and `predicted` (or `predictions`)")
    gold, answer = _slots(row["gold"]), row.get("predicted", row.get("predictions"))
    if len(set(gold)) != len(gold) or not all(isinstance(slot, int) for slot in gold):
        raise ValueError(f"{where}: `gold` must name each slot once, but is {row['gold']!r}")
    if len(gold) == 1 and not isinstance(row["gold"], list) and re.search(r"\d\d", str(row["gold"])):
        raise ValueError(f"{where}: `gold` is {row['gold']!r}; put spaces between the slots, or write a list")
    if "predicted" not in row and isinstance(answer, list) and answer:
        is_flat = len(gold) > 1 and not any(isinstance(item, list) or len(_slots(item)) != 1 for item in answer)
        answer = answer if is_flat else answer[0]  # Re-BART lists its beams, best first
    return gold, _slots(answer)


def score(answer: list[Any], gold: list[int]) -> dict[str, Any]:
    """Whether an answer is `valid`, and its five metrics."""
    if len(answer) != len(gold) or set(answer) != set(gold):
        return {"valid": False, **metrics.WORST_SCORES}
    return {"valid": True} | {key: metric(answer, gold) for key, metric in metrics.ORDER_METRICS.items()}


def read(text: str, name: str) -> pd.DataFrame:
    """A record per document: `line, n_sentences, gold, valid`, the five metrics, and any `id` and `sentences`."""
    values = list(json_files.json_values(text, name))
    if len(values) == 1 and isinstance(values[0][1], list):
        values = list(enumerate(values[0][1], 1))
    if not values:
        raise ValueError(f"{name} holds no predictions")
    rows = []
    for line, row in values:
        gold, answer = _orders(row, f"{name}, line {line}")
        given = {"id": None if row.get("id") is None else str(row["id"]), "sentences": row.get("sentences")}
        rows.append({"line": line, **given, "n_sentences": len(gold), "gold": gold, **score(answer, gold)})
    return pd.DataFrame(rows)


def _summary(records: pd.DataFrame) -> dict[Any, Any]:
    records = records.drop(columns="id")  # each line is a document, whatever its id
    summary = stats.summarize(records, list(metrics.ORDER_METRICS) if len(records) else [])
    return dict(summary.set_index("metric").to_dict("index"))


def count_invalid(lines: list[int]) -> str:
    """How many answers are invalid, and where the first ten are."""
    shown = [*map(str, lines[:10]), "..."] if len(lines) > 10 else map(str, lines)
    return f"{len(lines)} invalid (line {', '.join(shown)})" if lines else "0 invalid"


def report(records: pd.DataFrame, as_json: bool) -> str:
    """The counts, and the metrics over the valid answers and over all. Empty documents are in neither."""
    scored = records[records["n_sentences"] > 0]
    invalid, empty = scored["line"][~scored["valid"]].tolist(), len(records) - len(scored)
    of_valid = _summary(scored[scored["valid"]])
    of_all = _summary(scored) if invalid else of_valid
    counts = {"documents": len(records), "valid": len(scored) - len(invalid), "invalid": len(invalid), "empty": empty}
    if as_json:
        return json.dumps({**counts, "invalid_lines": invalid, "metrics": of_valid, "metrics_over_all": of_all})
    lines = [f"{len(records)} documents: {counts['valid']} valid, {count_invalid(invalid)}"]
    lines[0] += f", {empty} empty and not scored" * bool(empty)
    parts = {"Over the valid answers:": of_valid, "Over all answers, with the worst score for invalid ones:": of_all}
    for title, summary in parts.items() if invalid else [("", of_valid)]:
        lines += [title] * bool(title and summary)
        for metric, found in summary.items():
            lines.append(f"{metric:9}{found['value']:6.3f}  95% interval [{found['low']:.3f}, {found['high']:.3f}]")
    return "\n".join(lines)
