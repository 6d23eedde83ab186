"""Which notebooks a run executes, with which parameters; all checked before anything starts."""

import ast
import difflib
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from reorderlib.lab import workspace

#: Tells a notebook of a named run which profile that run started from.
PROFILE_VARIABLE = "REORDERLIB_PROFILE"
PASTED = ("text", "out_of_order")  # parameters that hold a user's text
_CORPUS_PARAMETER = re.compile(r"(^|_)(corpus|corpora)$")
_PAIRS_PARAMETER = re.compile(r"(^|_)pair_sets?$")
_MODEL_PARAMETER = re.compile(r"(^|_)(backbone|model|encoder)s?$")


class _Loader(yaml.SafeLoader):
    """Plain YAML 1.1 reads 1e-4 as a string."""


_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"^[-+]?[\d.]+[eE][-+]?\d+$"), "-+.0123456789")


@dataclass
class Job:
    """A notebook and the parameters that differ from its own."""

    path: Path
    defaults: dict[str, Any]
    needs: list[str]
    minutes: dict[str, float]  # typical time by profile, for the estimate of what is left
    parameters: dict[str, Any]
    records_suffice: bool = False  # it can do with the stored records of the notebooks that it needs
    profile: str = "quick"  # the parameter of this name is the run's name, which is where it writes
    #: For a notebook that it needs, the parameter that can name a model to use in that one's place.
    needs_unless: dict[str, str] = field(default_factory=dict)

    @property
    def number(self) -> str:
        return self.path.name.partition("_")[0]

    @property
    def idle(self) -> list[str]:
        """The parameters below `stored` set up the costly part, and do nothing while it is true."""
        names, stored = list(self.defaults), {**self.defaults, **self.parameters}.get("stored")
        return names[names.index("stored") + 1 :] if stored else []

    @property
    def values(self) -> dict[str, Any]:
        """Every parameter, as the notebook will see it."""
        return self.defaults | self.parameters

    def last_values(self, root: Path) -> dict[str, Any]:
        """The parameters of the results that it would replace. Empty if there are none."""
        file = workspace.figures(root, self.values["profile"], self.number) / f"{self.number}_settings.json"
        return dict(json.loads(file.read_bytes())["parameters"]) if file.exists() else {}

    def is_stored(self, root: Path) -> bool:
        """Whether it has `reuse`, and its records in `figures/` were made with these very parameters."""
        return bool(self.values.get("reuse")) and self.last_values(root) == self.values

    def set_key(self, name: str, keys: Sequence[str], value: Any, where: str) -> None:
        """Set one key inside a parameter that is a mapping, and keep the rest. Only the last key may be new."""
        if name not in self.defaults:
            raise ValueError(f"{where}: {self.path.name} has no parameter {name!r}{_hint(name, self.defaults)}")
        self.set(name, _with_key(self.values[name], keys, value, where), where)

    def set(self, name: str, value: Any, where: str) -> None:
        """Set a parameter, refusing a name that the notebook lacks or a value of another kind."""
        if name not in self.defaults:
            raise ValueError(f"{where}: {self.path.name} has no parameter {name!r}{_hint(name, self.defaults)}")
        default = self.defaults[name]
        fits = type(value) is type(default) or (type(default), type(value)) == (float, int)
        if not (fits or default is None or (value is None and type(default) is int)):  # None lifts a limit
            raise ValueError(f"{where}: {name} takes a {type(default).__name__} such as {default!r}, not {value!r}")
        self.parameters[name] = value

    def inputs(self) -> tuple[list[str], ...]:
        """The corpora, the sets of pairs and the models that the parameters name."""
        values = {name: value for name, value in (self.defaults | self.parameters).items() if name not in self.idle}
        return tuple(list(_named(values, kind)) for kind in (_CORPUS_PARAMETER, _PAIRS_PARAMETER, _MODEL_PARAMETER))


def _with_key(mapping: Any, keys: Sequence[str], value: Any, where: str) -> dict[str, Any]:
    first, *rest = keys
    if not isinstance(mapping, dict):
        raise ValueError(f"{where}: {mapping!r} is no mapping, so it has no key {first!r}")
    if rest and first not in mapping:
        raise ValueError(f"{where}: there is no key {first!r}{_hint(first, mapping)}")
    return mapping | {first: _with_key(mapping[first], rest, value, where) if rest else value}


def changes(before: dict[str, Any], after: dict[str, Any]) -> Iterator[str]:
    """What differs between two sets of parameters, each by the name that `--set` knows it by."""
    for name in before | after:
        old, new = before.get(name), after.get(name)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from (f"{name}.{change}" for change in changes(old, new))
        elif old != new and name != "profile":
            yield f"{name}: {old!r} -> {new!r}"


def _named(value: Any, pattern: re.Pattern[str], matched: bool = False) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _named(inner, pattern, bool(pattern.search(str(key))))
    elif isinstance(value, list):
        for inner in value:
            yield from _named(inner, pattern, matched)
    elif matched and isinstance(value, str) and value:
        yield value


def is_private(parameters: dict[str, Any]) -> bool:
    """Whether parameters hold a user's text, or name a file or folder on this computer."""
    strings = _named(parameters, re.compile(""))
    paths = [text for text in strings if re.search(r"\w[./\\]|[./\\]\w", text)]
    paths += _named(parameters, _CORPUS_PARAMETER)
    return any(map(parameters.get, PASTED)) or any(os.path.exists(os.path.expanduser(path)) for path in paths)


def _hint(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, known := sorted(known), n=1)
    return f"; did you mean {close[0]!r}?" if close else f"; choose from {', '.join(known)}"


def _yaml(text: str, where: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        raise ValueError(f"{where} is not valid YAML: {' '.join(str(error).split())}") from error


def read_job(path: Path) -> Job:
    """A notebook with its own parameters."""
    try:  # as plain JSON: every notebook comes through here, and importing nbformat takes seconds
        notebook, defaults = json.loads(path.read_bytes()), {}
        sources = [cell["source"] for cell in notebook["cells"] if "parameters" in cell["metadata"].get("tags", [])]
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path.name} is not a Jupyter notebook of format 4 ({error!r})") from error
    for source in sources:
        for statement in ast.parse("".join(source)).body:
            try:
                match statement:
                    case ast.Assign(targets=[ast.Name(id=name)], value=value):
                        defaults[name] = ast.literal_eval(value)
                    case _:
                        raise ValueError("not an assignment to one name")
            except ValueError as error:
                raise ValueError(
                    f"{path.name}: parameters are `name = literal`, not {ast.unparse(statement)}"
                ) from error
    about = notebook.get("metadata", {}).get("reorderlib", {})
    optional = {name: about[name] for name in ("records_suffice", "needs_unless") if name in about}
    return Job(path, defaults, about.get("needs", []), about.get("minutes", {}), {}, **optional)


def read_profile(file: Path) -> dict[str, dict[str, Any]]:
    """The parameters that a profile sets, by notebook number."""
    listed = _yaml(file.read_text(encoding="utf-8"), file.name) or {}
    return {str(number).zfill(2): parameters or {} for number, parameters in listed.items()}


def _find_profile(root: Path, profile: str, run_name: str | None) -> Path:
    """A profile's file, by name or by path. Refuses a run that would write where something else belongs."""
    files = {file.stem: file for file in (root / "notebooks/profiles").glob("*.yml")}
    file = files.get(profile, Path(profile).expanduser())
    if not file.is_file():
        raise ValueError(f"there is no profile {profile!r}{_hint(profile, files)}")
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
    parsed = [_parse(override) for override in overrides]
    takers: dict[str, list[Job]] = {override: [] for override in overrides}
    for job in (job for job in reversed(jobs.values()) if job.number in wanted):
        for override, (number, name, keys, text) in zip(overrides, parsed, strict=True):
            if find(number, "--set") is job if number else job.number in _receivers(jobs, asked, name):
                value = text if isinstance(job.defaults.get(name), str) else _yaml(text, f"--set {override}")
                if keys:
                    job.set_key(name, keys.split(".")[1:], _absolute(value), f"--set {override}")
                else:
                    job.set(name, _absolute(value), f"--set {override}")
                takers[override].append(job)
        if not job.idle:  # stored records need no other notebook's models
            wanted |= {find(number, job.path.name).number for number in job.needs}
    chosen = [job for job in jobs.values() if job.number in wanted]

    for override, (_, name, *_) in zip(overrides, parsed, strict=True):
        if not takers[override]:
            known = {name for job in chosen for name in job.defaults}
            raise ValueError(f"--set {override}: no notebook of this run takes it{_hint(name, known)}")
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


def _receivers(jobs: dict[str, Job], asked: set[str], name: str) -> set[str]:
    """The notebooks that take a parameter. One that tests on a user's `text` keeps it from those that train for it."""
    having = {number for number, job in jobs.items() if name in job.defaults}
    only_tests = all("text" in jobs[number].defaults for number in asked)
    return having & asked if only_tests and having & asked else having


def _parse(override: str) -> tuple[str, ...]:
    if (
        not (found := re.fullmatch(r"(?:(\d+)\.)?(\w+)((?:\.[^.=]+)*)=(.*)", override, re.DOTALL))
        or found[2] == "profile"
    ):
        raise ValueError(
            f"--set {override}: write name=value, 10.name=value or name.key=value; for a profile use --profile"
        )
    return found.groups()


def _absolute(value: Any) -> Any:
    """Notebooks run in their own folder, so a relative path given on the command line is resolved here."""
    if isinstance(value, list):
        return [_absolute(item) for item in value]
    if isinstance(value, dict):
        return {key: _absolute(item) for key, item in value.items()}
    is_path = isinstance(value, str) and re.search(r"[./\\]", value) and os.path.exists(value)
    return os.path.abspath(value) if is_path else value
