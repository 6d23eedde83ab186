"""`reorderlib evaluate`: score a file's orders or a model's against the gold ones, alone or against a second system."""

import argparse
import io
import re
from pathlib import Path
from typing import TYPE_CHECKING

from reorderlib import packaged, terminal
from reorderlib.cli import common, export, streaming
from reorderlib.documents import Document
from reorderlib.own_text import loading

if TYPE_CHECKING:
    import pandas as pd

_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")
_EXPORTED = re.compile(r'[\s\[]*\{.*?"gold"\s*:', re.DOTALL)


def _is_model(name: str) -> bool:
    """Whether `--against` names a model, and not a file of predictions."""
    if name == "-" or (Path(name).exists() and not Path(name).is_dir()):
        return False
    is_on_hub = _HUB_NAME.fullmatch(name) and Path(name).suffix not in (".json", ".jsonl", ".gz", ".txt")
    if not (name.startswith(packaged.PREFIX) or Path(name).is_dir() or is_on_hub):
        raise ValueError(f"--against {name} is no file, no model's folder or hub name, and none of {packaged.names()}")
    return True


def _test_set(args: argparse.Namespace) -> "pd.DataFrame":
    """The rows of FILE. For a model to answer, it may also be a corpus, which is shuffled as `export` would."""
    from reorderlib import data
    from reorderlib.cli import predictions
    from reorderlib.data.readers import decoding

    name = common.name_of(args.file)
    if Path(args.file).is_dir() or (args.file in data.CORPORA and (args.model or not Path(args.file).exists())):
        if not args.model:
            raise ValueError(f"{name} is a corpus and holds no predictions; --model names a model to order it")
        documents = export.load(args.file, args)
    else:
        content = streaming.content_of(args.file)  # once, since it may be standard input
        text = decoding.read_text(io.BytesIO(content), name, args.encoding)
        if not args.model or _EXPORTED.match(text):
            _refuse_corpus_options(args, name)
            return predictions.read(text, name, answered=not args.model)
        documents = data.readers.read_stream(io.BytesIO(content), name, data.readers.Options(**common.reading(args)))
        documents = data.split(documents)[args.split] if args.split else documents
    return predictions.table(enumerate(export.questions(documents, name, args), 1), name, answered=False)


def _refuse_corpus_options(args: argparse.Namespace, name: str) -> None:
    """Lines with `gold` are a test set already, so the options that make one would do nothing."""
    for option in ("split", "limit", "lengths", "seed", *common.reading(args)):
        if option != "encoding" and getattr(args, option) is not None:
            flag = option.replace("_", "-")
            raise ValueError(f"--{flag} applies to a corpus with --model, but {name} is read as lines with `gold`")


def _answered_by(model_name: str, rows: "pd.DataFrame", args: argparse.Namespace) -> "pd.DataFrame":
    """The rows, with the answers of a Re-BART that is given their shuffled sentences."""
    loading.announce(model_name)
    documents = []
    for row in rows.to_dict("records"):
        where, sentences = f"{common.name_of(args.file)}, line {row['line']}", row["sentences"]
        if not isinstance(sentences, list):
            raise ValueError(f"{where}: a model needs the shuffled `sentences`, as `reorderlib export` writes them")
        if sorted(row["gold"]) != list(range(len(sentences))):
            raise ValueError(f"{where}: `gold` must name the {len(sentences)} sentences by their slots, from 0")
        label = f"{row['id']} in {where}" if isinstance(row["id"], str) else f"in {where}"
        documents.append(Document(label, sentences))
    from reorderlib.sentences import ReBart  # only now, so that a faulty file is refused at once

    model, beam_size = ReBart.load(model_name).merge(), 1 if args.beam_size is None else args.beam_size
    for document in documents:
        model.check(document, beam_size)
    return rows.assign(answer=list(map(list, model(documents, beam_size))))


def _write_table(systems: list[tuple[str, "pd.DataFrame"]], stem: Path) -> None:
    """A row for each system, and one for the difference between two."""
    import pandas as pd

    from reorderlib.cli import against, predictions
    from reorderlib.lab import tables

    systems = [(name, predictions.orderable(records)) for name, records in systems]
    if systems[0][1].empty:
        raise ValueError("no document has two sentences, so there is no table to write")
    parts = [predictions.summary(records).assign(system=name) for name, records in systems]
    if len(systems) == 2:
        found = pd.DataFrame(against.differences(systems[0][1], systems[1][1]).values())
        parts.append(found.assign(metric=parts[0]["metric"], system="difference"))
    table = pd.concat([tables.with_intervals(part, ["system", "n"], "metric") for part in parts], ignore_index=True)
    tables.write_table(table, stem, "Ordering n documents, with 95% intervals. An invalid answer has the worst score.")
    terminal.tell(f"Wrote {stem}.tex, {stem}.md and {stem}.csv")


def _table_stem(args: argparse.Namespace) -> Path:
    """The table is three files, and none of them may replace an input."""
    stem: Path = args.table.with_suffix("") if args.table.suffix in (".tex", ".md", ".csv") else args.table
    written = {Path(f"{stem}{suffix}").resolve() for suffix in (".tex", ".md", ".csv")}
    for name in filter(None, (args.file, args.against)):
        if Path(name).resolve() in written:
            raise ValueError(f"--table {args.table} would write over {name}; choose another name")
    return stem


def run(args: argparse.Namespace) -> int:
    from reorderlib.cli import against, predictions
    from reorderlib.data.readers import decoding

    is_against_model = args.against is not None and _is_model(args.against)
    if args.beam_size is not None and not (args.model or is_against_model):
        raise ValueError("--beam-size applies only when --model or --against names a model")
    stem = _table_stem(args) if args.table else None
    file, other = common.name_of(args.file), common.name_of(args.against)
    rows, others = _test_set(args), None
    if is_against_model:
        others = _answered_by(args.against, rows, args)
    elif args.against is not None:
        with common.open_file(args.against) as stream:
            others = predictions.read(decoding.read_text(stream, other, args.encoding), other)
        others = against.matched(rows, others, file, other)
        # Either file's sentences serve both, so that equal sentences count alike on the two sides.
        rows["sentences"] = others["sentences"] = rows["sentences"].combine_first(others["sentences"])
    name = args.model or file
    records = predictions.scored(_answered_by(args.model, rows, args) if args.model else rows, name)
    systems = [(name, records)]
    if others is None:
        print(predictions.report(records, args.json))
    else:
        systems.append((other, predictions.scored(others, other)))
        print(against.report(records, systems[1][1], name, other, args.json))
    if stem:
        _write_table(systems, stem)
    return 0


def add_parser(commands: common.Commands) -> None:
    parser = common.add_command(commands, "evaluate", run, "score predicted orders, or a model's, against gold ones")
    common.add_input(parser)
    parser.add_argument(
        "--model", help="a packaged, saved or hub Re-BART, to order FILE: a corpus, a corpus's name or exported lines"
    )
    parser.add_argument("--against", metavar="MODEL_OR_FILE", help="compare with such a model, or other predictions")
    parser.add_argument("--beam-size", type=int, metavar="K", help="of the models (default: 1, as in the paper)")
    parser.add_argument("--table", type=Path, metavar="NAME", help="also write NAME.tex, NAME.md and NAME.csv")
    export.add_choosing(parser)
