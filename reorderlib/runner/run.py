"""`reorderlib run`: execute the notebooks in order, show progress, and say how it went."""

import contextlib
import datetime
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nbformat
from filelock import FileLock, Timeout
from rich.console import Console
from rich.table import Table
from rich.text import Text

from reorderlib import progress, storage, terminal
from reorderlib.lab import exercises, parameters, settings, workspace
from reorderlib.lab.parameters import Job
from reorderlib.lab.report import gallery, site
from reorderlib.runner import outputs, preflight

console = Console(markup=False, highlight=False, soft_wrap=True)
LOG_SECONDS = 30  # between progress lines, when the output is not a terminal


def _say_what_is_replaced(root: Path, jobs: Sequence[Job]) -> None:
    pasted = tuple(f"{name}:" for name in parameters.PASTED)  # the settings keep only their length
    for job in jobs:
        before = settings.read(workspace.figures(root, job.values["profile"], job.number), job.number).get(
            "parameters", {}
        )
        changes = [change for change in parameters.changes(before, job.values) if not change.startswith(pasted)]
        if before and changes:
            said = f"This replaces notebook {job.number}'s results and models of {job.values['profile']}"
            console.print(terminal.printable(f"{said} ({'; '.join(changes)}). With --name, both are kept."))


def _clock(seconds: float) -> str:
    return str(datetime.timedelta(seconds=round(seconds)))


def _watch(process: subprocess.Popen[bytes], name: str, status_file: Path, expected: float, later: float) -> None:
    """Show the current step and the time left until the process ends."""
    start = logged = time.monotonic()
    with console.status(Text(name)) as spinner:
        while process.poll() is None:
            time.sleep(0.2)
            status: dict[str, Any] = {}
            with contextlib.suppress(OSError, ValueError):  # between loops, or half written
                status = json.loads(status_file.read_text())
            elapsed, step_left = time.monotonic() - start, status.get("seconds_left", 0)
            step = f", {status['step']} ({_clock(step_left)} to go)" if status else ""
            left = max(expected - elapsed, step_left) + later
            line = f"{name} {_clock(elapsed)}{step}; about {_clock(left)} left in all"
            spinner.update(Text(line))
            if not console.is_terminal and time.monotonic() - logged > LOG_SECONDS:
                console.print(line)
                logged = time.monotonic()


def _execute_one(job: Job, output: Path, later: float, launch: Sequence[str], solutions: bool) -> str | None:
    """Run one notebook, save it as `output`, and return why it failed, if it did."""
    notebook = nbformat.read(job.path, as_version=4)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    notebook.metadata.pop("widgets", None)
    if solutions:
        exercises.fill_in(notebook)
    with tempfile.TemporaryDirectory() as name, output.with_suffix(".log").open("wb") as log:
        scratch = Path(name)
        nbformat.write(notebook, scratch / "input.ipynb")
        (scratch / "parameters.json").write_text(json.dumps(job.parameters))
        launcher = ["-m", "accelerate.commands.launch", *launch] if launch else []
        command = [sys.executable, *launcher, "-m", "reorderlib.runner.kernel", name]
        environment = {**os.environ, progress.STATUS_VARIABLE: str(scratch / "status.json")}
        environment[parameters.PROFILE_VARIABLE] = job.profile
        for variable in filter(environment.get, ("REORDERLIB_DATA", "REORDERLIB_CACHE")):
            environment[variable] = str(
                Path(environment[variable]).expanduser().resolve()
            )  # the notebook runs elsewhere
        # In a session of its own, Ctrl-C reaches only us. Leaving the block closes its stdin, which ends it.
        with subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            cwd=job.path.parent,
            env=environment,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same on Windows
        ) as process:
            expected = 60 * job.minutes.get(job.profile, 0.2)
            _watch(process, job.path.stem, scratch / "status.json", expected, later)
        for saved in sorted(scratch.glob("process*/output.ipynb"))[:1]:
            notebook = nbformat.read(saved, as_version=4)
    storage.write_text(output, nbformat.writes(notebook))
    ended = f"papermill ended with status {process.returncode}" if process.returncode else None
    return outputs.failure(notebook, solutions) or ended


def _publish(job: Job, output: Path) -> None:
    source, result = (nbformat.read(file, as_version=4) for file in (job.path, output))
    storage.write_text(job.path, nbformat.writes(outputs.with_outputs(source, result)) + "\n")


def execute(
    root: Path, jobs: Sequence[Job], *, publish: bool = False, solutions: bool = False, launch: Sequence[str] = ()
) -> bool:
    """Execute the jobs until one fails, and return whether none did."""
    profile = jobs[0].parameters["profile"]
    folder = root / "runs" / profile
    folder.mkdir(parents=True, exist_ok=True)
    console.print(f"Profile {profile}: checking data and models for {' '.join(job.number for job in jobs)}")
    preflight.check_inputs(jobs)
    _say_what_is_replaced(root, jobs)
    lock, results = FileLock(folder / "run.lock"), list[dict[str, Any]]()
    try:
        lock.acquire(timeout=0).lock.release()
    except Timeout:
        console.print(f"Waiting for another run of profile {profile} in this folder to end")
    with lock:
        for k, job in enumerate(jobs):
            start, output = time.monotonic(), folder / job.path.name
            later = sum(60 * other.minutes.get(other.profile, 0.2) for other in jobs[k + 1 :])
            problem = _execute_one(job, output, later, launch, solutions)
            status, seconds = "failed" if problem else "ok", round(time.monotonic() - start, 1)
            results.append({"name": job.path.stem, "status": status, "seconds": seconds})
            storage.write_text(folder / "run.json", json.dumps({"profile": profile, "notebooks": results}, indent=1))
            console.print(f"[{k + 1}/{len(jobs)}] {job.path.stem}: {status}")
            if problem:
                break
            if publish:
                _publish(job, output)
        index = site.build(root, profile)
        if profile == "full":
            gallery.write_readme(root)

    table = Table("notebook", "status", "time", box=None)
    for result in results:
        table.add_row(result["name"], result["status"], _clock(result["seconds"]))
    table.add_row("all", "", _clock(sum(result["seconds"] for result in results)))
    console.print(table, soft_wrap=False)
    figures = dict.fromkeys(str(workspace.figures(root, profile, job.number)) for job in jobs)
    console.print(f"Figures and tables: {' and '.join(figures)}\nExecuted notebooks and models: {folder}")
    console.print(f"Report: {index}")
    if problem:
        print(terminal.printable(f"{job.path.name} failed in {problem}"), file=sys.stderr)
        print(f"See {output} and {output.with_suffix('.log')}", file=sys.stderr)
    return not problem
