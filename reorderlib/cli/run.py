"""`reorderlib run`: execute the notebooks."""

import argparse
import shlex
from pathlib import Path

from reorderlib.cli import common
from reorderlib.lab import workspace


def run(args: argparse.Namespace) -> int:
    from reorderlib.runner import plan, preflight, process, schedule
    from reorderlib.runner.run import execute

    if args.publish and (args.profile != "quick" or args.set or args.solutions or args.name):
        raise ValueError(
            "--publish commits what Run All would show: profile quick, without --set, --name or --solutions"
        )
    for option in ("processes", "jobs"):
        if (count := getattr(args, option)) is not None and count < 1:
            raise ValueError(f"--{option} must be at least 1, not {count}")
    launch = shlex.split(args.launch)
    if args.processes > 1:  # despite its name, --multi_gpu is also what starts several CPU processes
        launch = ["--multi_gpu", f"--num_processes={args.processes}", *launch]
    if launch and (args.jobs or 1) > 1:
        raise ValueError("with --processes or --launch, the notebooks run one at a time: leave out --jobs")

    root = workspace.root(args.workspace)
    jobs = plan.plan(root, args.profile, args.numbers, args.set, args.name)
    preflight.check_parameters(root, jobs, args.processes)
    preflight.check_users_results(root, jobs)
    print(preflight.check_devices(args.processes))
    print(f"Profile {args.profile}: checking data and models for {' '.join(job.number for job in jobs)}", flush=True)
    for note in preflight.check_inputs(jobs):
        print(note, flush=True)
    if args.check:
        print(f"Profile {args.profile} is ready to run.")
        return 0

    at_once = min(args.jobs or (1 if launch else schedule.default_jobs()), len(jobs))
    threads = max(schedule.cores() // at_once, 1) if at_once > 1 else None
    options = process.Options(args.publish, args.solutions, launch, threads)
    return 0 if execute(root, jobs, options, at_once) else 1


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
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="run N notebooks at once (default: what the cores and the memory allow)"
    )
    parser.add_argument("--launch", default="", metavar="ARGS", help="further arguments for `accelerate launch`")
    parser.add_argument("--workspace", type=Path, metavar="DIR", help="the folder with notebooks/ (default: this one)")
