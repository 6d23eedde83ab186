"""`reorderlib evaluate`: reading predicted orders, scoring them against the gold ones, and reporting one system."""

import json
import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from reorderlib import metrics, permutations, stats, terminal
from reorderlib.data.readers import json_files

#: Where a line has its answer: a system's own, Re-BART's beams, `order --json`'s, and that command's refusal.
_ANSWERS = ("predicted", "predictions", "order", "error")


def _slots(value: Any) -> list[Any]:
    """An order as a list, or as Re-BART writes it: "2 0 1 <eos>" or "<S2> <S0> <S1>". Other items become strings."""
    text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
    text = re.sub(r"<S(\d+)>", r" \1 ", text.partition("<eos>")[0])
    items = re.findall(r"[^\s,\[\]]+", text)
    return [int(found[1]) if (found := re.fullmatch(r"(\d{1,18})(\.0+)?", item)) else item for item in items]


def _gold(row: Any, where: str) -> list[int]:
    if not (isinstance(row, dict) and "gold" in row):
        raise ValueError(f"{where}: expected an object with `gold` and `predicted` (or `predictions`, or `order`)")
    gold = _slots(row["gold"])
    if len(set(gold)) != len(gold) or not all(isinstance(slot, int) for slot in gold):
        raise ValueError(f"{where}: `gold` must name each slot once, but is {row['gold']!r}")
    if len(gold) == 1 and not isinstance(row["gold"], list) and re.search(r"\d\d", str(row["gold"])):
        raise ValueError(f"{where}: `gold` is {row['gold']!r}; put spaces between the slots, or write a list")
    return gold


def _answer(row: dict[str, Any], key: str, n_sentences: int) -> list[Any]:
    answer = [] if key == "error" else row[key]
    if key == "predictions" and isinstance(answer, list) and answer:
        is_flat = n_sentences > 1 and not any(isinstance(item, list) or len(_slots(item)) != 1 for item in answer)
        answer = answer if is_flat else answer[0]  # Re-BART lists its beams, best first
    return _slots(answer)


def _shuffled(row: dict[str, Any], key: str | None, answer: list[Any]) -> list[str] | None:
    """The sentences by slot, if the line has them. Beside an `order` they stand in that order."""
    sentences = row.get("sentences")
    if not (isinstance(sentences, list) and all(isinstance(sentence, str) for sentence in sentences)):
        return None
    if key != "order":
        return sentences
    if len(answer) != len(sentences) or set(answer) != set(range(len(sentences))):
        return None
    return permutations.apply(permutations.invert(answer), sentences)


def table(lines: Iterable[tuple[int, Any]], name: str, *, answered: bool) -> pd.DataFrame:
    """A row for each numbered line: `line, id, sentences, n_sentences, gold, answer`."""
    rows, seen = [], set()
    for line, row in lines:
        where = f"{name}, line {line}"
        gold = _gold(row, where)
        key = next((key for key in _ANSWERS if key in row), None)
        if answered and key is None:
            raise ValueError(
                f"{where}: there is no `predicted` (or `predictions`, or `order`); add it, or give --model"
            )
        label = None if row.get("id") is None else str(row["id"])
        if label is not None and label in seen:
            raise ValueError(f"{where}: the id {label!r} was used before, and a document must count once")
        seen.add(label)
        answer = _answer(row, key, len(gold)) if key else []
        rows.append((line, label, _shuffled(row, key, answer), len(gold), gold, answer))
    return pd.DataFrame(rows, columns=["line", "id", "sentences", "n_sentences", "gold", "answer"])


def read(text: str, name: str, *, answered: bool = True) -> pd.DataFrame:
    """The `table` of a file of JSON lines, or of one JSON list."""
    values = list(json_files.json_values(text, name))
    if len(values) == 1 and isinstance(values[0][1], list):
        values = list(enumerate(values[0][1], 1))
    if not values:
        raise ValueError(f"{name} holds no predictions")
    return table(values, name, answered=answered)


def _score(answer: list[Any], gold: list[int], sentences: list[str] | None) -> dict[str, Any]:
    valid = len(answer) == len(gold) and set(answer) == set(gold)
    if valid and isinstance(sentences, list) and len(sentences) == len(gold):
        answer = metrics.settle_equal_sentences(answer, gold, dict(zip(sorted(gold), sentences, strict=True)))
    return {"valid": valid, **metrics.order_scores(answer if valid else None, gold)}


def scored(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    """A `table` with `valid` and the five metrics."""
    for step in (1, -1):
        pairs = zip(rows["answer"], rows["gold"], strict=True)
        if off := sum(len(gold) > 1 and set(answer) == {slot + step for slot in gold} for answer, gold in pairs):
            hint = "from 1, but `gold` does from 0" if step == 1 else "from 0, but `gold` does from 1"
            terminal.tell(f"Note: {off} answers of {name} are invalid, and seem to number the slots {hint}.")
    scores = map(_score, rows["answer"], rows["gold"], rows["sentences"])
    return rows.join(pd.DataFrame(scores, index=rows.index))


def summary(records: pd.DataFrame) -> pd.DataFrame:
    """Each metric with its interval. Each line is one document, whether or not it has an id."""
    return stats.summarize(records.drop(columns="id"), list(metrics.ORDER_METRICS) if len(records) else [])


def orderable(records: pd.DataFrame) -> pd.DataFrame:
    """The documents with two sentences or more."""
    return records[records["n_sentences"] > 1]


def invalid_lines(records: pd.DataFrame) -> list[int]:
    return sorted(records["line"][~records["valid"]].tolist())


def unscored(records: pd.DataFrame) -> dict[str, int]:
    """How many documents have no order to get right or wrong."""
    return {"empty": int((records["n_sentences"] == 0).sum()), "one_sentence": int((records["n_sentences"] == 1).sum())}


def count_unscored(records: pd.DataFrame) -> str:
    """`unscored` in words, to follow another count."""
    counts = zip(unscored(records).values(), ("empty", "of one sentence"), strict=True)
    return "".join(f", {count} {kind} and not scored" for count, kind in counts if count)


def count_invalid(lines: list[int]) -> str:
    """How many answers are invalid, and where the first ten are."""
    shown = [*map(str, lines[:10]), "..."] if len(lines) > 10 else map(str, lines)
    return f"{len(lines)} invalid (line {', '.join(shown)})" if lines else "0 invalid"


def report(records: pd.DataFrame, as_json: bool) -> str:
    """The counts, and the metrics over the valid answers and over all. `unscored` documents are in neither."""
    kept = orderable(records)
    invalid = invalid_lines(kept)
    of_valid = summary(kept[kept["valid"]]).set_index("metric").to_dict("index")
    of_all = summary(kept).set_index("metric").to_dict("index") if invalid else of_valid
    counts = {"documents": len(records), "valid": len(kept) - len(invalid), "invalid": len(invalid)} | unscored(records)
    if as_json:
        return json.dumps({**counts, "invalid_lines": invalid, "metrics": of_valid, "metrics_over_all": of_all})
    lines = [f"{len(records)} documents: {counts['valid']} valid, {count_invalid(invalid)}{count_unscored(records)}"]
    parts = {"Over the valid answers:": of_valid, "Over all answers, with the worst score for invalid ones:": of_all}
    for title, estimates in parts.items() if invalid else [("", of_valid)]:
        if title and estimates:
            lines.append(title)
        for metric, found in estimates.items():
            lines.append(f"{metric:9}{found['value']:6.3f}  95% interval [{found['low']:.3f}, {found['high']:.3f}]")
    return "\n".join(lines)
