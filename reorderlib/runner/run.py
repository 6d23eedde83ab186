"""Executing a plan: start the notebooks, show their progress, and say how it went."""

import contextlib
import json
import sys
import time
from collections.abc import Generator, Sequence
from pathlib import Path

from filelock import FileLock, Timeout
from rich.console import Console
from rich.text import Text

from reorderlib import storage, terminal
from reorderlib.lab import parameters, settings, workspace
from reorderlib.lab.parameters import Job
from reorderlib.lab.report import gallery, site
from reorderlib.runner import process, schedule, summary
from reorderlib.runner.process import Options, Outcome, Process

console = Console(markup=False, highlight=False, soft_wrap=True)
LOG_SECONDS = 30  # between progress lines, when the output is not a terminal


def _say_what_is_replaced(root: Path, jobs: Sequence[Job]) -> None:
    pasted = tuple(f"{name}:" for name in parameters.PASTED)  # the settings keep only their length
    for job in jobs:
        before = settings.of_last_run(root, job.values["profile"], job.number).get("parameters", {})
        changes = [change for change in parameters.changes(before, job.values) if not change.startswith(pasted)]
        is_redrawn = job.values["profile"] == "full" and job.idle
        if before and changes and not is_redrawn:
            said = f"This replaces notebook {job.number}'s results and models of {job.values['profile']}"
            console.print(terminal.printable(f"{said} ({'; '.join(changes)}). With --name, both are kept."))


def _progress(running: Sequence[Process], waiting: Sequence[Job], at_once: int) -> str:
    """Each running notebook's current step, and the time left."""
    parts, left = [], []
    for one in running:
        status = one.status()
        step = f", {status['step']} ({summary.clock(status['seconds_left'])} to go)" if status else ""
        parts.append(f"{one.job.path.stem} {summary.clock(one.seconds)}{step}")
        left.append(max(schedule.expected_seconds(one.job) - one.seconds, status.get("seconds_left", 0)))
    shared = (sum(left) + sum(map(schedule.expected_seconds, waiting))) / at_once
    return "; ".join([*parts, f"about {summary.clock(max([shared, *left]))} left in all"])


def _outcomes(jobs: Sequence[Job], folder: Path, options: Options, at_once: int) -> Generator[Outcome, None, None]:
    """Each notebook's outcome as it ends. After a failure no other starts, and those that are running finish."""
    waiting, running, logged = list(jobs), list[Process](), time.monotonic()
    with contextlib.ExitStack() as stack, console.status("") as spinner:
        while waiting or running:
            while job := schedule.next_job(waiting, [one.job for one in running], at_once):
                waiting.remove(job)
                running.append(Process(job, folder / job.path.name, options, process.command(job, jobs), stack))
            time.sleep(0.1)
            spinner.update(Text(line := _progress(running, waiting, at_once)))
            if not console.is_terminal and time.monotonic() - logged > LOG_SECONDS:
                console.print(line)
                logged = time.monotonic()
            for ended in [one for one in running if one.process.poll() is not None]:
                running.remove(ended)
                yield (outcome := ended.finish())
                if outcome.problem:
                    waiting.clear()


def _write_times(folder: Path, profile: str, outcomes: Sequence[Outcome]) -> None:
    rows = [
        {"name": o.job.path.stem, "status": "failed" if o.problem else "ok", "seconds": o.seconds} for o in outcomes
    ]
    storage.write_text(folder / "run.json", json.dumps({"profile": profile, "notebooks": rows}, indent=1))


def _say_how_it_went(root: Path, folder: Path, outcomes: Sequence[Outcome], seconds: float) -> None:
    console.print(summary.table(outcomes, seconds), soft_wrap=False)
    console.print(*summary.sources(outcomes), sep="\n")
    figures = dict.fromkeys(str(workspace.figures(root, folder.name, outcome.job.number)) for outcome in outcomes)
    console.print(f"Figures and tables: {' and '.join(figures)}\nExecuted notebooks and models: {folder}")


def execute(root: Path, jobs: Sequence[Job], options: Options, at_once: int = 1) -> bool:
    """Execute the jobs, `at_once` at a time, until one fails. Return whether none did."""
    profile, start = jobs[0].values["profile"], time.monotonic()
    folder = root / "runs" / profile
    folder.mkdir(parents=True, exist_ok=True)
    lock, outcomes = FileLock(folder / "run.lock"), list[Outcome]()
    try:
        lock.acquire(timeout=0).lock.release()
    except Timeout:
        console.print(f"Waiting for another run of profile {profile} in this folder to end")
    with lock:
        _say_what_is_replaced(root, jobs)  # only now, since the run that we waited for has left results too
        with contextlib.closing(_outcomes(jobs, folder, options, at_once)) as ending:  # Ctrl-C ends the notebooks
            for outcome in ending:
                outcomes = sorted([*outcomes, outcome], key=lambda found: found.job.number)
                _write_times(folder, profile, outcomes)
                status = "failed" if outcome.problem else "ok"
                console.print(f"[{len(outcomes)}/{len(jobs)}] {outcome.job.path.stem}: {status}")
        index = site.build(root, profile)
        if profile == "full":
            gallery.write_readme(root)

    _say_how_it_went(root, folder, outcomes, time.monotonic() - start)
    console.print(f"Report: {index}")
    for job, _, problem, _ in outcomes:
        if problem:
            output = folder / job.path.name
            print(terminal.printable(f"{job.path.name} failed in {problem}"), file=sys.stderr)
            print(f"See {output} and {output.with_suffix('.log')}", file=sys.stderr)
    return not any(outcome.problem for outcome in outcomes)
