"""`reorderlib order`: put the sentences of a user's documents in order."""

import argparse
import difflib
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reorderlib import permutations, terminal
from reorderlib.cli import common, streaming
from reorderlib.cli.streaming import Item
from reorderlib.own_text import answers, loading

if TYPE_CHECKING:
    from reorderlib.data.readers.drafts import Draft

Answer = dict[str, Any]  # a line of `--json`


def _is_exported(item: Item) -> bool:
    """Whether the document comes with the order that restores it, as from `export`. Then it was shuffled."""
    gold = item.entry.row.get("gold")
    return isinstance(gold, list) and sorted(map(str, gold)) == sorted(map(str, range(len(item.plain))))


class Orderer:
    """Answers a chunk of documents, and counts those that the model cannot take."""

    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.beam_size = args, max(args.beam_size, args.best)
        self.model = loading.orderer(common.model(args, kept_as="rebart"), args.precision)
        self.n_refused, self.longest_noted = 0, self.model.longest_trained or math.inf

    def _opening(self, item: Item) -> Answer:
        """What passes through from the input, and the `error` if the document is refused."""
        row, n = item.entry.row, len(item.plain)
        answer = {"id": item.plain.id} | ({"gold": row["gold"]} if "gold" in row else {})
        try:
            self.model.check(item.plain, self.beam_size * self.args.votes**2)
        except ValueError as error:
            self.n_refused += 1
            terminal.tell(f"reorderlib: refused {error}")
            return answer | {"error": str(error)}
        if n > self.longest_noted:
            self.longest_noted, trained = n, self.model.longest_trained
            terminal.tell(
                f"Note: document {item.plain.id} has {n} sentences, and the model was trained on at most {trained}."
            )
        return answer

    def __call__(self, chunk: list[Item]) -> list[Answer]:
        found = [self._opening(item) for item in chunk]
        accepted = [k for k, answer in enumerate(found) if "error" not in answer]
        for shuffled in (False, True):
            group = [k for k in accepted if (self.args.shuffled or _is_exported(chunk[k])) == shuffled]
            documents = [chunk[k].plain for k in group]
            options = {"shuffled": shuffled, "votes": self.args.votes, "beam_size": self.beam_size}
            for k, choices in zip(group, answers.orders(self.model, documents, **options), strict=True):
                own = chunk[k].entry.document.sentences
                best, *others = (
                    {"order": order, "confidence": confidence, "sentences": permutations.apply(order, own)}
                    for order, confidence in choices[: self.args.best]
                )
                changed = choices[0].order != sorted(choices[0].order)
                found[k] |= best | {"changed": changed, "chance": 1 / math.factorial(len(own)), "alternatives": others}
        return found


def _printed(answer: Answer) -> str:
    from reorderlib.own_text.results import probability

    if "error" in answer:
        return ""
    lines = []
    for place, choice in enumerate([answer, *answer["alternatives"]], 1):
        name = common.label(answer["id"]) if place == 1 else f"{common.label(answer['id'])}, choice {place}"
        odds = f"confidence {probability(choice['confidence'])} (a guess: {probability(answer['chance'])})"
        verdict = f"order {choice['order']}, {odds}" if len(choice["order"]) > 1 else "nothing to order"
        lines += [f"# {name}: {verdict}", *choice["sentences"], ""]
    return terminal.printable("\n".join(lines)) + "\n"


def _diff(before: str, after: str, name: str) -> str:
    from reorderlib.data.readers.decoding import split_lines

    shown = []
    for line in difflib.unified_diff(list(split_lines(before)), list(split_lines(after)), name, name):
        text = line.rstrip("\r\n")
        shown.append(terminal.printable(text) + (line[len(text) :] or "\n\\ No newline at end of file\n"))
    return "".join(shown)


def _rewrite(draft: "Draft", job: streaming.Job, args: argparse.Namespace) -> int:
    """Give the file back. A passage that was refused, or not reached before Ctrl-C, stays as it was."""
    orders, interruption = [list(range(len(passage.units))) for passage in draft.passages], None
    with streaming.output(args.output) as file:
        orderer = Orderer(args)

        def note_orders(chunk: list[Item]) -> str:
            for k, answer in enumerate(orderer(chunk), job.done):
                orders[k] = answer.get("order", orders[k])
            return ""

        try:
            job.run(note_orders, "ordering")
        except KeyboardInterrupt as stop:
            interruption = KeyboardInterrupt(f"{stop} The others stand as they were.")
        if file:
            file.write(draft.to_bytes(orders))
    if args.diff:
        sys.stdout.write(_diff(draft.source, draft.to_text(orders), common.label(common.name_of(args.file))))
    terminal.tell(f"Changed {sum(order != sorted(order) for order in orders)} of {len(orders)} passages.")
    if interruption:
        raise interruption
    return 2 if orderer.n_refused else 0


@streaming.only_first_speaks
def run(args: argparse.Namespace) -> int:
    """Answer every document that the model can take. The status is 2 if it refused any."""
    answers.check_counts(best=args.best, beam_size=args.beam_size, votes=args.votes)
    rewrites = args.diff or (args.output and not args.json)
    if rewrites and (args.json or args.best > 1):
        raise ValueError("a file can be rewritten in only one order, so leave out --json and --best")
    if args.json and args.output and streaming.is_input(args):
        raise ValueError("the JSON lines would replace the input; give --output another name")
    if rewrites or args.unit == "paragraph":
        draft, items = streaming.read_draft(args, streaming.content_of(args.file), args.unit)
    else:
        items = streaming.items(args)
    with streaming.Job(items, args.file) as job:
        if args.unit == "sentence":
            job.note_short("so there is nothing to order")
        if rewrites:
            return _rewrite(draft, job, args)
        if not args.shuffled and any(map(_is_exported, job)):
            terminal.tell("Note: documents with a `gold` order were shuffled, so they are ordered as with --shuffled.")
        show = common.json_line if args.json else _printed
        with streaming.output(args.output) as file:
            orderer = Orderer(args)
            job.run(lambda chunk: "".join(map(show, orderer(chunk))), "ordering", file)
    return 2 if orderer.n_refused else 0


def add_parser(commands: common.Commands) -> None:
    parser = common.add_command(
        commands, "order", run, "put each document's sentences in order, with the model's confidence"
    )
    common.add_input(parser)
    common.add_model(parser, "a packaged, saved or hub Re-BART", loading.ORDERER)
    parser.add_argument("--shuffled", action="store_true", help="the input's own order counts for nothing")
    parser.add_argument("--votes", type=int, default=1, metavar="K", help="read K shuffles of each text (default: 1)")
    parser.add_argument("--unit", choices=["sentence", "paragraph"], default="sentence", help="default: sentence")
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FILE",
        help="write the text or Markdown in its new order; with --json, the lines",
    )
    parser.add_argument("--diff", action="store_true", help="show the changes to a text or Markdown file")
    parser.add_argument("--beam-size", type=int, default=answers.BEAM_SIZE, metavar="K", help="default: 4")
    parser.add_argument("--best", type=int, default=1, metavar="K", help="give the K best orders (default: 1)")
