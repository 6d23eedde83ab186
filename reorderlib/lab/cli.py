"""The `reorderlib` command. Each subcommand imports what it needs, so that the others start at once."""

import argparse
import io
import logging
import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from reorderlib import __version__
from reorderlib.errors import Unavailable
from reorderlib.lab import own_text, terminal, word_command, workspace


def _run(args: argparse.Namespace) -> int:
    from reorderlib.lab import preflight, profiles, runner

    if args.publish and (args.profile != "quick" or args.set or args.solutions or args.name):
        raise ValueError(
            "--publish commits what Run All would show: profile quick, without --set, --name or --solutions"
        )
    if args.processes < 1:
        raise ValueError(f"--processes must be at least 1, not {args.processes}")
    launch = shlex.split(args.launch)
    if args.processes > 1:  # despite its name, --multi_gpu is also what starts several CPU processes
        launch = ["--multi_gpu", f"--num_processes={args.processes}", *launch]
    root = workspace.root(args.workspace)
    jobs = profiles.plan(root, args.profile, args.numbers, args.set, args.name)
    preflight.check_parameters(jobs, args.processes)
    runner.check_devices(args.processes)
    if args.check:
        runner.check_inputs(jobs)
        print(f"Profile {args.profile} is ready to run.")
        return 0
    return 0 if runner.run(root, jobs, publish=args.publish, solutions=args.solutions, launch=launch) else 1


def _compare(args: argparse.Namespace) -> int:
    from reorderlib.lab import comparison

    print(terminal.printable(comparison.report(workspace.root(args.workspace), args.a, args.b)))
    return 0


def _init(args: argparse.Namespace) -> int:
    workspace.init(args.folder, student=args.student)
    print(
        f"The notebooks are in {args.folder / 'notebooks'}. Next: cd {shlex.quote(str(args.folder))} && reorderlib run"
    )
    return 0


def _fetch(args: argparse.Namespace) -> int:
    from reorderlib import data
    from reorderlib.data import downloads

    for name in () if args.corpora else downloads.NLTK_CORPORA:
        downloads.nltk_corpus(name)
    for name in args.corpora:
        (data.load_pairs if name in data.pairs.PAIR_SETS else data.check)(name)
    print("The corpora are ready.")
    return 0


def parser() -> argparse.ArgumentParser:
    """Every subcommand and its options."""
    top = argparse.ArgumentParser("reorderlib", description="Order and coherence in text: four papers, reproduced.")
    top.add_argument("--version", action="version", version=f"reorderlib {__version__}")
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser("run", help="execute the notebooks with papermill")
    run.add_argument("numbers", nargs="*", metavar="NUMBER", help="these notebooks and what they need (default: all)")
    run.add_argument("--profile", default="quick", help="smoke, quick (default), full, paper, or a file of your own")
    run.add_argument(
        "--set", action="append", default=[], metavar="[NN.]NAME[.KEY]=VALUE", help="override a parameter (YAML)"
    )
    run.add_argument("--name", help="keep this run apart, in figures/NAME and runs/NAME")
    run.add_argument("--check", action="store_true", help="check parameters, fetch data and models, and stop")
    run.add_argument("--publish", action="store_true", help="write the outputs back into notebooks/")
    run.add_argument("--solutions", action="store_true", help="also run and check the exercises' solutions")
    run.add_argument("--processes", type=int, default=1, metavar="N", help="train and predict on N GPUs or processes")
    run.add_argument("--launch", default="", metavar="ARGS", help="further arguments for `accelerate launch`")
    run.add_argument("--workspace", type=Path, metavar="DIR", help="the folder with notebooks/ (default: this one)")
    run.set_defaults(command=_run)

    compare = commands.add_parser("compare", help="show what differs between two runs, in settings and results")
    compare.add_argument("a", metavar="A", help="a profile, or a run's --name")
    compare.add_argument("b", metavar="B")
    compare.add_argument("--workspace", type=Path, metavar="DIR", help="the folder with notebooks/ (default: this one)")
    compare.set_defaults(command=_compare)

    init = commands.add_parser("init", help="copy the notebooks into a new folder")
    init.add_argument("folder", type=Path, metavar="DIR")
    init.add_argument("--student", action="store_true", help="leave out the exercises' solutions")
    init.set_defaults(command=_init)

    fetch = commands.add_parser("fetch", help="download corpora ahead of use")
    fetch.add_argument("corpora", nargs="*", metavar="NAME", help="default: the five that `quick` uses")
    fetch.set_defaults(command=_fetch)

    own_text.add_commands(commands)
    word_command.add_command(commands)
    return top


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand. What the user can mend is reported without a traceback."""
    args = parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal's encoding may lack the user's script
    if logging.lastResort:  # what prints the library's notices
        logging.lastResort.setFormatter(terminal.Formatter())
    try:
        return int(args.command(args))
    except BrokenPipeError:  # as in `reorderlib order FILE | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (Unavailable, ValueError, OSError) as error:
        print(terminal.printable(f"reorderlib: {error}"), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nInterrupted. The same command goes on from the last checkpoint.", file=sys.stderr)
        return 130
