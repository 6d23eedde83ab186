"""`reorderlib check`: find the sentence that should move, or that does not belong."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from reorderlib import terminal
from reorderlib.cli import common, streaming
from reorderlib.cli.streaming import Item
from reorderlib.own_text import loading


def _items(args: argparse.Namespace) -> Iterator[Item]:
    """Running text is read as a draft, in which each sentence knows its line. Any other has its document's line."""
    from reorderlib.data import readers
    from reorderlib.data.readers import drafts, layouts

    by_name = readers.sniff("", args.file, layouts.Options(**common.reading(args)))
    if by_name not in ("text", "markdown") or Path(args.file).is_dir():
        return streaming.items(args)
    content = streaming.content_of(args.file)
    try:
        return streaming.read_draft(args, content, "sentence")[1]
    except drafts.NotADraft:
        return streaming.items(args, content)


def _file_of(item: Item, file: str) -> str:
    """In a folder, a document's id begins with its file."""
    return str(Path(file, item.plain.id.partition(":")[0])) if Path(file).is_dir() else common.name_of(file)


@streaming.only_first_speaks
def run(args: argparse.Namespace) -> int:
    """Print a line for each finding. The status is 1 if there is any."""
    with streaming.Job(_items(args), args.file) as job:
        job.note_short("so there is nothing to check")
        orderer = common.model(args, kept_as="rebart")
        models = loading.orderer(orderer, args.precision), loading.scorer(args.scorer, args.precision)
        from reorderlib.own_text import checking, results

        if args.model or args.profile or not loading.is_calibrated(args.scorer):
            terminal.tell("Note: the rule was fitted to the default models. Others may raise more false alarms.")
        n_findings = 0

        def report(chunk: list[Item]) -> str:
            nonlocal n_findings
            lines = []
            for item, diagnosis in zip(chunk, checking.diagnose(*models, [i.plain for i in chunk]), strict=True):
                for fault in diagnosis.faults:
                    file = _file_of(item, args.file)
                    finding = results.Finding.of(fault, item.entry.document.sentences, item.lines)
                    row = {"file": file, "id": item.plain.id} | finding._asdict()
                    lines.append(common.json_line(row) if args.json else f"{common.label(file)}:{finding}\n")
            n_findings += len(lines)
            return "".join(lines)

        job.run(report, "checking")
    terminal.tell(f"Passages checked: {job.total}. Findings: {n_findings}.")
    return 1 if n_findings else 0


def add_parser(commands: common.Commands) -> None:
    parser = common.add_command(commands, "check", run, "find sentences that should move, or that do not belong")
    common.add_input(parser)
    common.add_model(parser, "a packaged, saved or hub Re-BART", loading.ORDERER)
    parser.add_argument("--scorer", help=f"a packaged, saved or hub coherence model (default: {loading.SCORER})")
