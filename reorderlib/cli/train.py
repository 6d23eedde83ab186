"""`reorderlib train`: fine-tune an orderer or a scorer on a user's corpus, and test it against its start."""

import argparse
import logging
import math
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reorderlib import storage, terminal
from reorderlib.cli import common, export
from reorderlib.documents import Document

if TYPE_CHECKING:
    import pandas as pd

    from reorderlib.cli.tasks import Task
    from reorderlib.training import Recipe

STARTS = {"order": "packaged:rebart", "score": "packaged:scorer"}
SPLITS = ("train", "dev", "test")
MOST_DEV = 300  # documents
FEWEST = 2  # documents in a split: one gives no interval
EVALUATIONS, PATIENCE = 8, 4


def _splits(args: argparse.Namespace) -> dict[str, list[Document]]:
    """Train, dev and test: a named corpus's own, or 75%, 10% and 15% of a user's documents."""
    from reorderlib import data

    reading = export.reading(args.corpus, args)
    if args.corpus in data.CORPORA:
        parts = {split: data.load(args.corpus, split) for split in SPLITS}
    else:
        parts = data.split(data.load(args.corpus, **reading))
    usable = {split: [d for d in parts[split] if len(set(d.sentences)) > 1] for split in SPLITS}
    if left_out := sum(len(parts[split]) - len(usable[split]) for split in SPLITS):
        terminal.tell(f"Note: {left_out} documents have fewer than two different sentences, and are left out.")
    if min(map(len, usable.values())) < FEWEST:
        sizes = ", ".join(f"{len(usable[split])} for {split}" for split in SPLITS)
        raise ValueError(f"{args.corpus} has too few documents: {sizes}. It takes about 20, and hundreds to learn much")
    usable["dev"] = usable["dev"][:MOST_DEV]
    return {split: documents[: args.limit] for split, documents in usable.items()}


def _recipe(args: argparse.Namespace, examples: list[Document], processes: int) -> "Recipe":
    from reorderlib.training import Recipe

    batch_size = args.batch_size or max(8, processes)
    steps = Recipe.of(examples, epochs=args.epochs, batch_size=batch_size).steps
    return Recipe(
        steps,
        batch_size,
        args.learning_rate,
        accumulation=max(1, batch_size // (2 * processes)),  # two documents a pass keep the memory small
        evaluations=EVALUATIONS,
        patience=PATIENCE if steps > PATIENCE else None,
        seed=args.seed,
    )


def _results(task: "Task", before: "pd.DataFrame", after: "pd.DataFrame") -> "pd.DataFrame":
    """A row for each metric. The shuffles and passages of one document are resampled together."""
    import pandas as pd

    from reorderlib import stats
    from reorderlib.stats import units

    rows, sources = [], units.unit_numbers(before, by_source=True)
    for metric, chance in task.chance(before).items():
        start, trained = (f"{stats.bootstrap(records[metric], groups=sources):.3f}" for records in (before, after))
        gain = stats.paired_difference(after[metric], before[metric], groups=sources)
        rows.append([metric.replace("correct", "accuracy"), gain.n, f"{chance:.3f}", start, trained, f"{gain:+.3f}"])
    return pd.DataFrame(rows, columns=["metric", "documents", "guessing", "start", "trained", "difference"])


def _fit(task: "Task", model: Any, examples: dict[str, list[Document]], recipe: "Recipe", checkpoint: Path) -> None:
    """Train, with a line for each evaluation on dev."""
    from tqdm.contrib.logging import logging_redirect_tqdm

    from reorderlib import devices, training

    training.log.setLevel(logging.INFO if devices.processes().is_main_process else logging.WARNING)
    try:
        with logging_redirect_tqdm([training.log]):
            task.fit(model, examples["train"], recipe, examples["dev"], checkpoint)
    except FloatingPointError as error:
        raise ValueError("the loss is no longer finite; try a lower --learning-rate") from error
    finally:
        training.log.setLevel(logging.NOTSET)


def _train(args: argparse.Namespace, output: Path, checkpoint: Path) -> None:
    splits = _splits(args)
    from reorderlib import devices
    from reorderlib.cli import tasks
    from reorderlib.models import cards

    here, task, start = devices.processes(), tasks.TASKS[args.task], args.start or STARTS[args.task]
    tell = here.on_main_process(terminal.tell)
    examples = tasks.examples(splits, args.longest or task.longest)
    recipe = _recipe(args, examples["train"], here.num_processes)
    sizes = ", ".join(f"{len(splits[split])} for {split}" for split in SPLITS)
    tell(f"Documents: {sizes}. Training {start} for up to {recipe.steps} steps. {devices.describe()}")

    def on_dev(model: Any) -> float:
        return float(task.test(model, examples["dev"], args.seed)[task.metric].mean())

    model = task.start(start, args.seed)
    dev_before, before = on_dev(model), task.test(model, examples["test"], args.seed)
    tell(f"The start scores {dev_before:.3f} on dev.")
    if checkpoint.exists():
        tell(f"Going on from {checkpoint}.")
    _fit(task, model, examples, recipe, checkpoint)
    if (dev_after := on_dev(model)) > dev_before:
        verdict = f"Training took the dev score from {dev_before:.3f} to {dev_after:.3f}."
        after = task.test(model, examples["test"], args.seed)
    else:
        verdict = f"Training did not beat the start's dev score of {dev_before:.3f}, so the start's weights are kept."
        del model  # two need not fit in memory
        model, after = task.start(start, args.seed), before
    if not here.is_main_process:
        return

    results = _results(task, before, after)
    caption = "On the test split, with 95% intervals. The difference is paired."
    model.save(output)
    corpus = f"The corpus was `{Path(args.corpus).name}`, with these numbers of documents: {sizes}."
    cards.write(output, output.name, {"Results": [f"{corpus} {verdict}", caption, results]})
    storage.remove(checkpoint)
    print(verdict, caption, results.to_string(index=False), terminal.printable(f"Saved in {output}"), sep="\n")


def run(args: argparse.Namespace) -> int:
    """Train and save. Under Accelerate's launcher every process runs this, and the first one writes."""
    for option, least in {"limit": FEWEST, "longest": 2, "batch_size": 1}.items():
        if (value := getattr(args, option)) is not None and value < least:
            raise ValueError(f"--{option.replace('_', '-')} must be at least {least}, not {value}")
    if not (0 < args.epochs < math.inf and 0 < args.learning_rate < math.inf):
        raise ValueError("--epochs and --learning-rate must be positive numbers")
    output = Path(args.output).expanduser().resolve()
    if output.is_file() or any(output.glob("*")):
        raise FileExistsError(f"{output} already holds something; choose a new or empty folder for --output")
    checkpoint = output.with_name(f"{output.name}.checkpoint")
    output.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(output.parent, os.W_OK):  # said now, not after the work
        raise PermissionError(f"{output.parent} is not writable; choose another --output")
    try:
        _train(args, output, checkpoint)
    except KeyboardInterrupt:
        outlook = f"goes on from {checkpoint}" if checkpoint.exists() else "starts afresh: there is no checkpoint yet"
        terminal.tell(f"\nInterrupted. The same command {outlook}.")
        return 130
    return 0


def add_parser(commands: common.Commands) -> None:
    parser = common.add_command(commands, "train", run, "fine-tune an orderer or a scorer on a corpus, and test it")
    parser.add_argument("corpus", metavar="CORPUS", help="a corpus name, or a file or folder of well-ordered documents")
    parser.add_argument("--output", required=True, metavar="DIR", help="a new folder for the model and its card")
    parser.add_argument("--task", choices=list(STARTS), default="order", help="default: order")
    starts = " or ".join(STARTS.values())
    parser.add_argument(
        "--from", dest="start", metavar="MODEL", help=f"a saved model or a backbone (default: {starts})"
    )
    parser.add_argument("--epochs", type=float, default=4, help="the most passes over the documents (default: 4)")
    parser.add_argument("--learning-rate", type=float, default=3e-4, metavar="RATE", help="default: 0.0003")
    parser.add_argument("--batch-size", type=int, metavar="N", help="default: 8, or one for each process")
    parser.add_argument(
        "--longest", type=int, metavar="N", help="the most sentences in a passage (default: 20 to order, 6 to score)"
    )
    parser.add_argument("--limit", type=int, metavar="N", help="only the first N documents of each split")
    parser.add_argument("--seed", type=int, default=0, help="of the training and the shuffles (default: 0)")
    common.add_reading(parser)
