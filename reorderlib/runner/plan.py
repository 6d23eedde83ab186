"""Which notebooks a run executes, and with which parameters."""

import re
from collections.abc import Sequence
from pathlib import Path

from reorderlib.lab import workspace
from reorderlib.lab.parameters import Job, hint, is_private, read_job, read_profile, read_yaml
from reorderlib.runner.overrides import absolute, parse, receivers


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


def plan(
    root: Path, profile: str, numbers: Sequence[str] = (), overrides: Sequence[str] = (), run_name: str | None = None
) -> list[Job]:
    """The notebooks asked for (all, if none is) and those that they need, in order.

    A needed notebook is left out if its records are stored, and nothing but its records is needed.
    So is one whose model another stands in for, unless it is given an override or the user's own files.
    An override is `name=value` for every notebook that has the parameter, or `10.name=value` for one.
    `name.key=value` changes one key of a mapping.
    """
    file = _find_profile(root, profile, run_name)
    jobs: dict[str, Job] = {}
    for job in map(read_job, sorted((root / "notebooks").glob("[0-9][0-9]_*.ipynb"))):
        if jobs.setdefault(job.number, job) is not job:
            raise ValueError(f"{job.path.name} and {jobs[job.number].path.name} have the same number; renumber one")
        job.profile = file.stem
        job.set("profile", run_name or file.stem, "every notebook needs it")

    def find(number: object, where: str) -> Job:
        if (key := str(number).zfill(2)) not in jobs:
            raise ValueError(f"{where}: there is no notebook {number}; there are {', '.join(jobs)}")
        return jobs[key]

    for number, parameters in read_profile(file).items():
        for name, value in parameters.items():
            find(number, file.name).set(name, value, file.name)

    asked = {find(number, "reorderlib run").number for number in numbers} or set(jobs)
    wanted = set(asked)
    parsed = [parse(override) for override in overrides]
    takers: dict[str, list[Job]] = {override: [] for override in overrides}
    for job in (job for job in reversed(jobs.values()) if job.number in wanted):
        for override, (number, name, keys, text) in zip(overrides, parsed, strict=True):
            if find(number, "--set") is job if number else job.number in receivers(jobs, asked, name):
                value = text if isinstance(job.defaults.get(name), str) else read_yaml(text, f"--set {override}")
                if keys:
                    job.set_key(name, keys.split(".")[1:], absolute(value), f"--set {override}")
                else:
                    job.set(name, absolute(value), f"--set {override}")
                takers[override].append(job)
        if not job.idle:  # stored records need no other notebook's models
            wanted |= {find(number, job.path.name).number for number in job.needs}
    chosen = [job for job in jobs.values() if job.number in wanted]

    for override, (_, name, *_) in zip(overrides, parsed, strict=True):
        if not takers[override]:
            known = {name for job in chosen for name in job.defaults}
            raise ValueError(f"--set {override}: no notebook of this run takes it{hint(name, known)}")
        if all(name in job.idle for job in takers[override]):
            raise ValueError(f"--set {override} does nothing while stored records are read: add --set stored=false")

    changed = {job.number for taking in takers.values() for job in taking}
    changed |= {job.number for job in chosen if is_private(job.values)}
    chosen = [job for job in chosen if job.number in asked | changed or not _is_stood_in_for(job.number, chosen)]
    asked |= {number for job in chosen if not job.records_suffice for number in job.needs}
    return [job for job in chosen if job.number in asked or not job.is_stored(root)]


def _is_stood_in_for(number: str, jobs: list[Job]) -> bool:
    """Whether every notebook that needs this one has been given another model in place of its model."""
    needing = [job for job in jobs if number in (str(needed).zfill(2) for needed in job.needs)]
    return all(number in job.needs_unless and job.values[job.needs_unless[number]] for job in needing)
