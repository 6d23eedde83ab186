"""`reorderlib score`: give each of a user's documents a coherence score."""

import argparse
import csv
import io
import itertools
import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from reorderlib import terminal
from reorderlib.cli import common, streaming
from reorderlib.cli.streaming import Item
from reorderlib.documents import Document, render
from reorderlib.own_text import answers, loading

UNEVEN = 1.25  # a text with this many times the words of another is no longer of about its length
ENDINGS = (".csv", ".tsv", ".jsonl")


def uneven_lengths(documents: Iterable[Document]) -> str | None:
    """A caution, if the documents' raw scores are unsafe to compare."""
    sizes = {(len(d), len(render(d.sentences).split())) for d in documents if len(d) > 1}
    counts, words = {count for count, _ in sizes}, {n_words for _, n_words in sizes}
    if not sizes or (len(counts) == 1 and max(words) <= UNEVEN * min(words)):
        return None
    return (
        f"the documents differ in length, from {min(counts)} to {max(counts)} sentences and from {min(words)} to "
        f"{max(words)} words. Length alone moves a raw score, so compare only those of about one length."
    )


def _number(value: float) -> float | None:
    return None if math.isnan(value) else value  # JSON has no NaN


def _rows(item: Item) -> list[dict[tuple[str, int], Any]]:
    """A document's own rows. A table can have two columns of one name, so each key also counts its namesakes."""
    entry = item.entry
    if not entry.columns:
        return [{("id", 0): entry.document.id, ("text", 0): " ".join(entry.document.sentences)}]
    keys = [(name, entry.columns[:k].count(name)) for k, name in enumerate(entry.columns)]
    return [dict(zip(keys, row, strict=True)) for row in entry.rows]


class Table:
    """For `--output`: the input's rows, each with its document's score and weakest sentence."""

    def __init__(self, job: streaming.Job, args: argparse.Namespace) -> None:
        first, self.ending = next(iter(job)).entry, args.output.suffix.lower()
        if streaming.is_input(args) and not first.columns:
            raise ValueError(
                "the input has no named columns, so the table would replace it; give --output another name"
            )
        self.columns = list(dict.fromkeys(key for item in job for key in _rows(item)[0]))
        if self.ending == ".jsonl" and any(namesakes for _, namesakes in self.columns):
            raise ValueError("two columns have the same name, which JSON cannot hold; write a .csv")
        self.added = [self._unused(name) for name in ("score", "weakest_sentence")]
        self.delimiter = first.delimiter if first.delimiter in (";", "|") else ","
        self.header = [[*(name for name, _ in self.columns), *self.added]]

    def _unused(self, wanted: str) -> str:
        """The user's own column of that name is kept."""
        names = itertools.chain([wanted], (f"{wanted}_{k}" for k in itertools.count(2)))
        name = next(name for name in names if (name, 0) not in self.columns)
        if name != wanted:
            terminal.tell(f"Note: the input has a column {wanted!r}, so the new one is {name!r}.")
        return name

    def text(self, chunk: list[Item], scores: list[answers.Score], weakest: list[int | None]) -> str:
        rows = []
        for item, found, k in zip(chunk, scores, weakest, strict=True):
            values = (_number(found.score), None if k is None else item.entry.document.sentences[k])
            added = {(name, 0): value for name, value in zip(self.added, values, strict=True)}
            rows += [row | added for row in _rows(item)]
        if self.ending == ".jsonl":
            return "".join(common.json_line({name: value for (name, _), value in row.items()}) for row in rows)
        keys, text = [*self.columns, *((name, 0) for name in self.added)], io.StringIO()
        writer = csv.writer(text, delimiter="\t" if self.ending == ".tsv" else self.delimiter)
        writer.writerows([*self.header, *([_cell(row.get(key)) for key in keys] for row in rows)])
        self.header = []
        return text.getvalue()


def _cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def _line(item: Item, found: answers.Score, as_json: bool) -> str:
    if as_json:
        return common.json_line({"id": item.plain.id, "score": _number(found.score), "raw": _number(found.raw)})
    return f"{found.score:.4f}\t{common.label(item.plain.id)}\n"


def _print_means(groups: dict[str, list[float]], args: argparse.Namespace) -> None:
    """Each group's mean score, with a 95% interval over its documents."""
    from reorderlib import stats

    if not args.json:
        print(f"mean\tlow\thigh\tn\t{common.label(args.by)}")
    for group, scores in groups.items():
        scored = [score for score in scores if not math.isnan(score)]
        numbers = {"mean": scored[0] if scored else math.nan, "low": math.nan, "high": math.nan}
        if len(scored) > 1:
            mean = stats.bootstrap(scored)
            numbers = {"mean": mean.value, "low": mean.low, "high": mean.high}
        if args.json:
            print(json.dumps({"group": group} | {k: _number(v) for k, v in numbers.items()} | {"n": len(scored)}))
        else:
            print(*(f"{value:.4f}" for value in numbers.values()), len(scored), common.label(group), sep="\t")


def _explain(job: streaming.Job, scorer: object) -> None:
    """What a reader of raw scores should know."""
    from reorderlib.lm.scoring import LanguageModelScorer

    terminal.tell(f"Higher is more coherent. {answers.RAW}")
    if caution := uneven_lengths(item.plain for item in job):
        terminal.tell(f"Note: {caution}")
    if isinstance(scorer, LanguageModelScorer):
        terminal.tell(
            "Note: a language model rewards repetition: a text that says one thing twice can beat a good one."
        )


def _score(job: streaming.Job, groups: dict[str, list[float]], args: argparse.Namespace) -> None:
    table, name = Table(job, args) if args.output else None, common.model(args, kept_as="coherence")
    with streaming.output(args.output) as file:
        scorer, calibrated = loading.scorer(name, args.precision), loading.is_calibrated(name)
        from reorderlib.own_text import scoring

        if not calibrated:
            _explain(job, scorer)

        def answer(chunk: list[Item]) -> str:
            scores, text = answers.scores(scorer, [item.plain for item in chunk], calibrated=calibrated), ""
            if table:
                text = table.text(chunk, scores, scoring.weakest(scorer, [item.plain.sentences for item in chunk]))
            for item, found in zip(chunk, scores, strict=True):
                if args.by:
                    groups.setdefault(str(item.entry.row.get(args.by, "")).strip(), []).append(found.score)
                elif not table:
                    text += _line(item, found, args.json)
            return text

        job.run(answer, "scoring", file)


@streaming.only_first_speaks
def run(args: argparse.Namespace) -> int:
    """Print a score for every document, or write them into the table, or sum them up by a column."""
    if args.output and args.output.suffix.lower() not in ENDINGS:
        raise ValueError(f"--output writes a table, so its name must end in one of {', '.join(ENDINGS)}")
    groups: dict[str, list[float]] = {}
    with streaming.Job(streaming.items(args), args.file) as job:
        if args.by and args.by not in (columns := list(dict.fromkeys(c for item in job for c in item.entry.columns))):
            raise ValueError(f"--by needs one of the file's columns {columns}, not {args.by!r}")
        job.note_short("and so no score")
        try:
            _score(job, groups, args)
        finally:
            if groups:  # after Ctrl-C, those of the documents that were reached
                _print_means(groups, args)
    return 0


def add_parser(commands: common.Commands) -> None:
    parser = common.add_command(commands, "score", run, "give each document a coherence score, from 0 to 1")
    common.add_input(parser)
    common.add_model(parser, "a CoherenceModel or a language model, which gives raw scores", loading.SCORER)
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help="write the table with each score and weakest sentence added"
    )
    parser.add_argument("--by", metavar="COLUMN", help="print the mean score for each value of this column")
