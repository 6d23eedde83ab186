"""One notebook, executed in a process of its own."""

import contextlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import nbformat

from reorderlib import progress, storage
from reorderlib.lab import exercises, parameters
from reorderlib.lab.parameters import Job
from reorderlib.runner import outputs, overrides


class Options(NamedTuple):
    """How every notebook of a run is executed."""

    publish: bool = False
    solutions: bool = False
    launch: Sequence[str] = ()  # arguments for Accelerate's launcher
    threads: int | None = None  # None leaves the choice to torch


class Outcome(NamedTuple):
    """How a notebook's run went. `tally` counts its results by source: "stored", "cached" or "computed"."""

    job: Job
    seconds: float
    problem: str | None
    tally: Counter[str]


def command(job: Job, jobs: Sequence[Job]) -> str:
    """The command that runs this notebook again as it runs now."""
    words = ["reorderlib", "run", "--profile", job.profile_as_given]
    if job.values["profile"] != job.profile:
        words += ["--name", job.values["profile"]]
    words.append(job.number)
    for taker in [*(other for other in jobs if other.number in job.needs), job]:
        for override in map(overrides.parse, taker.overrides):
            typed = override.without_text
            words += ["--set", typed if override.number else f"{taker.number}.{typed}"]
    return shlex.join(words)


def _read_json(file: Path) -> dict[str, Any]:
    with contextlib.suppress(OSError, ValueError):  # it is not there yet, or half written
        return dict(json.loads(file.read_text()))
    return {}


class Process:
    """Starts at once. When `stack` is closed the process ends, if it has not yet."""

    def __init__(self, job: Job, output: Path, options: Options, again: str, stack: contextlib.ExitStack) -> None:
        self.job, self.output, self.options, self.started = job, output, options, time.monotonic()
        self.scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self._write_input()
        log = stack.enter_context(output.with_suffix(".log").open("wb"))
        launcher = ["-m", "accelerate.commands.launch", *options.launch] if options.launch else []
        # In a session of its own, Ctrl-C reaches only us. Closing its stdin ends it.
        process = subprocess.Popen(
            [sys.executable, *launcher, "-m", "reorderlib.runner.kernel", str(self.scratch)],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            cwd=job.path.parent,
            env=self._environment(again),
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same on Windows
        )
        self.process = stack.enter_context(process)

    def _write_input(self) -> None:
        notebook = nbformat.read(self.job.path, as_version=4)
        for cell in notebook.cells:
            if cell.cell_type == "code":
                cell.outputs, cell.execution_count = [], None
        notebook.metadata.pop("widgets", None)
        if self.options.solutions:
            exercises.fill_in(notebook)
        nbformat.write(notebook, self.scratch / "input.ipynb")
        (self.scratch / "parameters.json").write_text(json.dumps(self.job.parameters))

    def _environment(self, again: str) -> dict[str, str]:
        environment = dict(os.environ)
        environment[progress.STATUS_VARIABLE] = str(self.scratch / "status.json")
        environment[parameters.TALLY_VARIABLE] = str(self.scratch / "tally.json")
        environment[parameters.PROFILE_VARIABLE] = self.job.profile
        environment[parameters.COMMAND_VARIABLE] = again
        for variable in filter(environment.get, ("REORDERLIB_DATA", "REORDERLIB_CACHE")):
            folder = Path(environment[variable]).expanduser()
            environment[variable] = str(folder.resolve())  # the notebook runs in another folder
        if self.options.threads:
            for variable in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"):
                environment.setdefault(variable, str(self.options.threads))
        return environment

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    def status(self) -> dict[str, Any]:
        """The long loop that it is in, if any: its `step` and `seconds_left`."""
        return _read_json(self.scratch / "status.json")

    def finish(self) -> Outcome:
        """Once the process has ended, save the executed notebook and find out whether it succeeded."""
        saved = [*sorted(self.scratch.glob("process*/output.ipynb")), self.scratch / "input.ipynb"][0]
        notebook = nbformat.read(saved, as_version=4)
        storage.write_text(self.output, nbformat.writes(notebook))
        problem = outputs.failure(notebook, self.options.solutions)
        if not problem and self.process.returncode:
            problem = f"papermill ended with status {self.process.returncode}"
        if self.options.publish and not problem:
            published = outputs.with_outputs(nbformat.read(self.job.path, as_version=4), notebook)
            storage.write_text(self.job.path, nbformat.writes(published) + "\n")
        return Outcome(self.job, round(self.seconds, 1), problem, Counter(_read_json(self.scratch / "tally.json")))
