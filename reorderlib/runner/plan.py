"""Which notebooks a run executes, and with which parameters."""

import re
from collections.abc import Sequence
from pathlib import Path

from reorderlib.lab import settings, workspace
from reorderlib.lab.parameters import PASTED, Job, hint, is_private, read_jobs, read_profile
from reorderlib.runner.overrides import Override, parse


def _find_profile(root: Path, profile: str, run_name: str | None) -> Path:
    """A profile's file, by name or by path. Refuses a run that would write where something else belongs."""
    files = {file.stem: file for file in (root / "notebooks/profiles").glob("*.yml")}
    file = files.get(profile, Path(profile).expanduser())
    if not file.is_file():
        raise ValueError(f"there is no profile {profile!r}{hint(profile, files)}")
    if run_name is not None and not re.fullmatch(r"\w[\w.-]*", run_name):
        raise ValueError(f"--name {run_name!r}: use letters, digits, dots, dashes and underscores")
    own = run_name is None and file.stem in files and file.samefile(files[file.stem])
    if not own and (run_name or file.stem).casefold() in map(str.casefold, [*files, "cache", workspace.PRIVATE]):
        raise ValueError(f"the name {run_name or file.stem!r} is taken; give this run another with --name")
    return file


def _find(jobs: dict[str, Job], number: str, where: str) -> Job:
    if (key := number.zfill(2)) not in jobs:
        raise ValueError(f"{where}: there is no notebook {number}; there are {', '.join(jobs)}")
    return jobs[key]


def _takes(job: Job, override: Override, asked: list[Job]) -> bool:
    if override.number:
        return override.number == job.number
    # A notebook that tests on a user's text keeps its overrides, or the models that it tests would train on that text.
    keepers = [other for other in asked if override.name in other.defaults and other.defaults.keys() & set(PASTED)]
    return override.name in job.defaults and (job in asked or len(keepers) < len(asked))


def _is_stored(job: Job, root: Path) -> bool:
    """Whether running it would only redraw the records that it has left. A user's file may have changed since."""
    before = settings.of_last_run(root, job.values["profile"], job.number).get("parameters")
    return bool(job.values.get("reuse")) and before == job.values and not is_private(job.values)


def _needed_by(job: Job, jobs: dict[str, Job], asked: set[str]) -> list[str]:
    """The notebooks that must run before this one.

    A packaged model can stand in for a notebook's, unless the user has set that notebook up to train a model for it.
    """
    # Stored records need no other notebook, but the analysis of a model is never stored.
    numbers = job.needs_unless if job.idle else job.needs
    needed = []
    for other in (_find(jobs, number, job.path.name) for number in numbers):
        stand_in = job.needs_unless.get(other.number)
        is_set_up = is_private(other.values) or (other.overrides and other.number not in asked)
        if stand_in and is_set_up and not any(parse(typed).name == stand_in for typed in job.overrides):
            job.set(stand_in, "", job.path.name)
        if not (stand_in and job.values[stand_in]):
            needed.append(other.number)
    return needed


def _check_taken(override: Override, chosen: list[Job]) -> None:
    takers = [job for job in chosen if override.typed in job.overrides]
    if not takers:
        known = {name for job in chosen for name in job.defaults}
        raise ValueError(f"--set {override.typed}: no notebook of this run takes it{hint(override.name, known)}")
    if all(override.name in job.idle for job in takers):
        raise ValueError(f"--set {override.typed} does nothing while stored records are read: add --set stored=false")


def plan(
    root: Path, profile: str, numbers: Sequence[str] = (), overrides: Sequence[str] = (), run_name: str | None = None
) -> list[Job]:
    """The notebooks asked for (all, if none is) and those that they need, in order.

    In the plan, a job's `needs` are just the notebooks that it must wait for.
    """
    file, jobs = _find_profile(root, profile, run_name), read_jobs(root)
    for job in jobs.values():
        job.profile, job.profile_as_given = file.stem, profile
        job.set("profile", run_name or file.stem, "every notebook needs it")
    for number, given in read_profile(file).items():
        for name, value in given.items():
            _find(jobs, number, file.name).set(name, value, file.name)

    asked = {_find(jobs, number, "reorderlib run").number for number in numbers} or set(jobs)
    parsed = [parse(typed) for typed in overrides]
    for override in parsed:
        if override.number:
            override.apply(_find(jobs, override.number, "--set"))
        elif not any(override.name in jobs[number].defaults for number in asked):  # so it is meant for a needed one
            for number in {number for job in asked for number in jobs[job].needs} & jobs.keys():
                if override.name in jobs[number].defaults:
                    jobs[number].overrides.append(override.typed)

    wanted = set(asked)
    for job in (job for job in reversed(jobs.values()) if job.number in wanted):
        job.overrides, job.is_asked_for = [], job.number in asked
        for override in parsed:  # again and in order, so that the last one given wins
            if _takes(job, override, [jobs[number] for number in asked]):
                override.apply(job)
        job.needs = _needed_by(job, jobs, asked)
        wanted |= set(job.needs)
    chosen = [job for job in jobs.values() if job.number in wanted]
    for override in parsed:
        _check_taken(override, chosen)
    must_run = asked | {number for job in chosen if not job.records_suffice for number in job.needs}
    return [job for job in chosen if job.number in must_run or not _is_stored(job, root)]
