"""The commands for one's own text: `order`, `score` and `evaluate`."""

import argparse
import contextlib
import dataclasses
import json
import math
import sys
from pathlib import Path
from typing import Any, BinaryIO

from reorderlib import metrics
from reorderlib.documents import Document
from reorderlib.lab import ordering, workspace

_READING = {
    "format": "text, csv or json (default: from the name or the content)",
    "encoding": "such as cp1251 (default: UTF-8, UTF-16 or cp1252, as found)",
    "layout": "lines (a sentence a line) or prose",
    "column": "the column or key with the text; '*' if there is no header and every cell is a sentence",
    "id-column": "the column or key with the ids; '' to number the documents",
    "delimiter": "between the cells of a table",
    "language": "for splitting prose into sentences (default: en)",
}


def _open(file: str) -> contextlib.AbstractContextManager[BinaryIO]:
    return contextlib.nullcontext(sys.stdin.buffer) if file == "-" else Path(file).open("rb")


def _name(file: str) -> str:
    return "standard input" if file == "-" else file


def _documents(args: argparse.Namespace) -> list[Document]:
    from reorderlib.data import layouts, readers

    given = {field.name: getattr(args, field.name) for field in dataclasses.fields(layouts.Options)}
    options = layouts.Options(**{name: value for name, value in given.items() if value is not None})
    if args.file == "-":
        documents = readers.read_stream(sys.stdin.buffer, _name(args.file), options)
    else:
        documents = readers.read(Path(args.file), options)
    if not documents:
        raise ValueError(f"{_name(args.file)} holds no documents")
    return documents


def _score(args: argparse.Namespace) -> int:
    documents, model = _documents(args), args.model or workspace.trained("coherence", "40", args.profile)
    from reorderlib import lm, pretrained, storage

    if (Path(model) / storage.MODEL_FILE).exists():
        from reorderlib.coherence import CoherenceModel

        scorer = CoherenceModel.load(model)
    else:
        masked = pretrained.load_tokenizer(model).mask_token_id is not None
        scorer = (lm.MaskedScorer if masked else lm.CausalScorer)(model)
    print("Higher is more coherent. Scores only compare versions of one text under one model.", file=sys.stderr)
    for document, score in zip(documents, scorer(documents), strict=True):
        row = {"id": document.id, "score": None if math.isnan(score) else score}
        print(json.dumps(row) if args.json else f"{score:.4f}\t{document.id}")
    return 0


def _slots(value: Any) -> list[Any]:
    """An order as a list, or as Re-BART's string of slots. What is no numeral stays as it is, and is invalid."""
    items = value.split() if isinstance(value, str) else value if isinstance(value, list) else [value]
    return [int(item) if str(item).isdecimal() else repr(item) for item in items]


def _evaluate(args: argparse.Namespace) -> int:
    import pandas as pd

    from reorderlib import stats
    from reorderlib.data import decoding, readers

    name, rows, invalid = _name(args.file), [], []
    with _open(args.file) as stream:
        values = list(readers.json_values(decoding.read_text(stream, name, args.encoding), name))
    if len(values) == 1 and isinstance(values[0][1], list):
        values = list(enumerate(values[0][1], 1))
    for line, row in values:
        if not (isinstance(row, dict) and "gold" in row and ("predicted" in row or "predictions" in row)):
            raise ValueError(f"{name}, line {line}: expected an object with `gold` and `predicted` (or `predictions`)")
        answer = row["predicted"] if "predicted" in row else row["predictions"]
        if "predicted" not in row and isinstance(answer, list):
            answer = answer[0] if answer else ""  # Re-BART lists its beams, best first
        gold, predicted = _slots(row["gold"]), _slots(answer)
        if len(set(gold)) != len(gold) or not all(isinstance(slot, int) for slot in gold):
            raise ValueError(f"{name}, line {line}: `gold` must name each slot once, but is {row['gold']!r}")
        if len(predicted) == len(gold) and set(predicted) == set(gold):
            rows.append({"n_sentences": len(gold), **{k: f(predicted, gold) for k, f in metrics.ORDER_METRICS.items()}})
        else:
            invalid.append(line)
    if not values:
        raise ValueError(f"{name} holds no predictions")
    summary = stats.summarize(pd.DataFrame(rows), list(metrics.ORDER_METRICS) if rows else []).set_index("metric")
    if args.json:
        counts = {"documents": len(values), "valid": len(rows), "invalid": len(invalid), "invalid_lines": invalid}
        print(json.dumps({**counts, "metrics": summary.to_dict("index")}))
        return 0
    where = f" (line {', '.join(map(str, invalid[:10]))}{', ...' * (len(invalid) > 10)})" if invalid else ""
    print(f"{len(values)} documents: {len(rows)} valid, {len(invalid)} invalid and not scored{where}")
    for metric, estimate in summary.iterrows():
        print(f"{metric:9}{estimate['value']:6.3f}  95% interval [{estimate['low']:.3f}, {estimate['high']:.3f}]")
    return 0


def add_commands(commands: Any) -> None:
    """Add the subcommands to the command line's parser."""

    def add(name: str, function: Any, summary: str, reading: list[str]) -> Any:
        command = commands.add_parser(name, help=summary, description=summary)
        command.add_argument("file", nargs="?", default="-", metavar="FILE", help="default: standard input")
        command.add_argument("--json", action="store_true", help="write JSON lines")
        for option in reading:
            command.add_argument(f"--{option}", help=_READING[option])
        command.set_defaults(command=function)
        return command

    summary = "put each document's sentences in order, with the model's confidence"
    ordering.add_options(add("order", lambda args: ordering.run(args, _documents(args)), summary, list(_READING)))
    score = add("score", _score, "give each document a coherence score; scores only compare", list(_READING))
    score.add_argument("--model", help="a saved CoherenceModel (default: notebook 40's), or a language model")
    score.add_argument("--profile", help="whose default model to use")
    add("evaluate", _evaluate, "score predicted orders against gold ones (JSON lines)", ["encoding"])
