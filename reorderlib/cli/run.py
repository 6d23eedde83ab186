"""`reorderlib run`: execute the notebooks."""

import argparse
import shlex
from pathlib import Path

from reorderlib.cli import common
from reorderlib.lab import workspace


def run(args: argparse.Namespace) -> int:
    from reorderlib.runner import plan, preflight
    from reorderlib.runner.run import execute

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
    jobs = plan.plan(root, args.profile, args.numbers, args.set, args.name)
    preflight.check_parameters(jobs, args.processes)
    print(preflight.check_devices(args.processes))
    if args.check:
        preflight.check_inputs(jobs)
        print(f"Profile {args.profile} is ready to run.")
        return 0
    return 0 if execute(root, jobs, publish=args.publish, solutions=args.solutions, launch=launch) else 1


def add_parser(commands: common.Commands) -> None:
    parser = common.add_command(commands, "run", run, "execute the notebooks with papermill")
    parser.add_argument(
        "numbers", nargs="*", metavar="NUMBER", help="these notebooks and what they need (default: all)"
    )
    parser.add_argument("--profile", default="quick", help="smoke, quick (default), full, paper, or a file of your own")
    parser.add_argument(
        "--set", action="append", default=[], metavar="[NN.]NAME[.KEY]=VALUE", help="override a parameter (YAML)"
    )
    parser.add_argument("--name", help="keep this run apart, in figures/NAME and runs/NAME")
    parser.add_argument("--check", action="store_true", help="check parameters, fetch data and models, and stop")
    parser.add_argument("--publish", action="store_true", help="write the outputs back into notebooks/")
    parser.add_argument("--solutions", action="store_true", help="also run and check the exercises' solutions")
    parser.add_argument(
        "--processes", type=int, default=1, metavar="N", help="train and predict on N GPUs or processes"
    )
    parser.add_argument("--launch", default="", metavar="ARGS", help="further arguments for `accelerate launch`")
    parser.add_argument("--workspace", type=Path, metavar="DIR", help="the folder with notebooks/ (default: this one)")
