"""The command that draws a notebook's figures again, worked out from the settings that they were saved with."""

import json
import shlex
from pathlib import Path
from typing import Any

from reorderlib.lab import parameters, workspace


def _saved_parameters(folder: Path, number: str) -> dict[str, Any]:
    file = folder / f"{number}_settings.json"
    return dict(json.loads(file.read_bytes())["parameters"]) if file.exists() else {}


def _as_typed(name: str, value: Any, default: Any) -> str:
    if name in parameters.PASTED:
        return "YOUR TEXT"  # the settings keep only its length
    return str(value) if isinstance(default, str) else json.dumps(value)


class Commands:
    """For the results in `figures/<run>/`. With `private`, runs on a user's own files count too."""

    def __init__(self, root: Path, run: str, *, private: bool) -> None:
        self.run = run
        self.jobs = {job.number: job for job in map(parameters.read_job, root.glob("notebooks/[0-9][0-9]_*.ipynb"))}
        files = sorted(root.glob("notebooks/profiles/*.yml"))
        files = [file for file in files if file.stem == run] or files  # a named run may have started from any
        self.profiles = {file.stem: parameters.read_profile(file) for file in files}
        self.saved = {}
        for number in self.jobs:
            folder = workspace.figures(root, run, number) if private else root / "figures" / run
            self.saved[number] = _saved_parameters(folder, number)

    def _overrides(self, profile: str, number: str) -> list[str]:
        """Where a notebook, and those that it needs, ran with other parameters than the profile's."""
        job, saved = self.jobs[number], self.saved[number]
        given = job.defaults | self.profiles[profile].get(number, {})
        given = json.loads(json.dumps(given, default=str))  # as the settings would hold them
        as_run = parameters.Job(job.path, job.defaults, job.needs, job.minutes, given | saved)
        found = []
        if not as_run.idle:  # stored records need no other notebook
            needs = {str(needed).zfill(2) for needed in job.needs}
            for needed in sorted(self.jobs):
                if needed in needs and needed < number:
                    found += self._overrides(profile, needed)
        for name, default in job.defaults.items():
            if name != "profile" and name not in as_run.idle and as_run.values[name] != given[name]:
                found.append(f"{number}.{name}={_as_typed(name, saved[name], default)}")
        return list(dict.fromkeys(found))

    def _distance(self, profile: str) -> tuple[int, bool]:
        """How many parameters of the whole run differ from a profile's. A tie goes to the default profile."""
        return sum(len(self._overrides(profile, number)) for number in self.jobs), profile != "quick"

    def use_own_text(self) -> bool:
        """Whether any notebook was given a user's text or files."""
        return any(map(parameters.is_private, self.saved.values()))

    def __call__(self, number: str) -> str:
        if self.run in self.profiles:
            profile, name = self.run, []
        else:  # a named run does not keep its profile's name, so start from the nearest
            profile = min(self.profiles, key=self._distance)
            name = ["--name", self.run]
        words = ["reorderlib", "run", "--profile", profile, *name, number]
        for override in self._overrides(profile, number):
            words += ["--set", override]
        return shlex.join(words)
