"""A notebook's parameters: its own, and those that a profile gives it."""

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

#: Tells a notebook of a named run which profile that run started from.
PROFILE_VARIABLE = "REORDERLIB_PROFILE"
#: Tells a notebook the command that runs it.
COMMAND_VARIABLE = "REORDERLIB_COMMAND"
#: Names the file in which a notebook counts its results by their source.
TALLY_VARIABLE = "REORDERLIB_TALLY_FILE"
PASTED = ("text", "out_of_order")  # parameters that hold a user's text
CORPUS_PARAMETER = re.compile(r"(^|_)(corpus|corpora)$")
_PAIRS_PARAMETER = re.compile(r"(^|_)pair_sets?$")
MODEL_PARAMETER = re.compile(r"(^|_)(backbone|model|encoder)s?$")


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
    profile: str = "quick"  # the parameter of this name is the run's name, which is where it writes
    #: For a notebook that it needs, the parameter that can name a model to use in that one's place.
    needs_unless: dict[str, str] = field(default_factory=dict)
    records_suffice: bool = False  # it can do with the stored records of the notebooks that it needs
    sums_up: bool = False  # it reads whatever the notebooks before it have left, so it waits for them all
    is_asked_for: bool = True  # and not only needed by another
    profile_as_given: str = "quick"  # its name, or the path of one that lies outside the workspace
    overrides: list[str] = field(default_factory=list)  # those of `--set` that it took

    @property
    def number(self) -> str:
        return self.path.name.partition("_")[0]

    @property
    def idle(self) -> list[str]:
        """The parameters below `stored` set up the costly part, and do nothing while it is true."""
        names, stored = list(self.defaults), self.values.get("stored")
        return names[names.index("stored") + 1 :] if stored else []

    @property
    def values(self) -> dict[str, Any]:
        """Every parameter, as the notebook will see it."""
        return self.defaults | self.parameters

    @property
    def in_use(self) -> dict[str, Any]:
        """The parameters that are not idle."""
        return {name: value for name, value in self.values.items() if name not in self.idle}

    def set(self, name: str, value: Any, where: str, keys: Sequence[str] = ()) -> None:
        """Set a parameter or, with `keys`, one entry inside it. Refuses an unknown name and a value of another kind."""
        if name not in self.defaults:
            raise ValueError(f"{where}: {self.path.name} has no parameter {name!r}{hint(name, self.defaults)}")
        if keys:
            value = _with_key(self.values[name], keys, value, where)
        default = self.defaults[name]
        fits = type(value) is type(default) or (type(default), type(value)) == (float, int)
        if not (fits or default is None or (value is None and type(default) is int)):  # None lifts a limit
            raise ValueError(f"{where}: {name} takes a {type(default).__name__} such as {default!r}, not {value!r}")
        self.parameters[name] = value

    def inputs(self) -> tuple[list[str], ...]:
        """The corpora, the sets of pairs and the models that the parameters name."""
        return tuple(list(_named(self.in_use, kind)) for kind in (CORPUS_PARAMETER, _PAIRS_PARAMETER, MODEL_PARAMETER))


def _with_key(mapping: Any, keys: Sequence[str], value: Any, where: str) -> dict[str, Any]:
    """A copy of nested mappings with one entry set. Only the last key may be new."""
    first, *rest = keys
    if not isinstance(mapping, dict):
        raise ValueError(f"{where}: {mapping!r} is no mapping, so it has no key {first!r}")
    if rest and first not in mapping:
        raise ValueError(f"{where}: there is no key {first!r}{hint(first, mapping)}")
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


def own_files(parameters: dict[str, Any]) -> dict[str, list[Path]]:
    """The files and folders on this computer that the parameters name, by parameter."""
    found = {}
    for name, value in parameters.items():
        paths = [text for text in _named({name: value}, re.compile("")) if re.search(r"\w[./\\]|[./\\]\w", text)]
        paths += _named({name: value}, CORPUS_PARAMETER)
        if existing := [Path(path).expanduser() for path in paths if os.path.exists(os.path.expanduser(path))]:
            found[name] = list(dict.fromkeys(existing))
    return found


def is_private(parameters: dict[str, Any]) -> bool:
    """Whether parameters hold a user's text, or name a file or folder on this computer."""
    return any(map(parameters.get, PASTED)) or bool(own_files(parameters))


def hint(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, known := sorted(known), n=1)
    return f"; did you mean {close[0]!r}?" if close else f"; choose from {', '.join(known)}"


def read_yaml(text: str, where: str) -> Any:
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
    optional = {name: about[name] for name in ("needs_unless", "records_suffice", "sums_up") if name in about}
    needs = [str(number).zfill(2) for number in about.get("needs", [])]
    return Job(path, defaults, needs, about.get("minutes", {}), {}, **optional)


def read_jobs(root: Path) -> dict[str, Job]:
    """A workspace's notebooks, by number."""
    jobs: dict[str, Job] = {}
    for job in map(read_job, sorted((root / "notebooks").glob("[0-9][0-9]_*.ipynb"))):
        if jobs.setdefault(job.number, job) is not job:
            raise ValueError(f"{job.path.name} and {jobs[job.number].path.name} have the same number; renumber one")
    return jobs


def read_profile(file: Path) -> dict[str, dict[str, Any]]:
    """The parameters that a profile sets, by notebook number."""
    listed = read_yaml(file.read_text(encoding="utf-8"), file.name) or {}
    return {str(number).zfill(2): parameters or {} for number, parameters in listed.items()}
