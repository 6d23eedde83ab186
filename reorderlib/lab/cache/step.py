"""`@nb.step`, the one way in which a notebook keeps a result. Its key comes from the function's arguments."""

import functools
import inspect
import json
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

import pandas as pd

from reorderlib.lab import parameters, settings
from reorderlib.lab.cache import conditions, entries, keys, migration, ranks
from reorderlib.lab.cache.conditions import Stored
from reorderlib.lab.cache.fingerprint import fingerprint, instructions

if TYPE_CHECKING:
    from reorderlib.lab.notebook import Notebook

NOT_RECORDED = {"hardware": "not recorded"}


def _variables_read(function: FunctionType, seen: set[FunctionType]) -> Iterator[str]:
    """The notebook's variables that a function reads, itself or through the notebook's other functions."""
    seen.add(function)
    namespace = function.__globals__
    names = (step.argval for step in instructions(function.__code__) if step.opname == "LOAD_GLOBAL")
    values = {name: namespace[name] for name in names if name in namespace}
    for name, value in (values | dict(inspect.getclosurevars(function).nonlocals)).items():
        value = inspect.unwrap(value) if inspect.isroutine(value) else value
        if isinstance(value, FunctionType) and value.__globals__ is namespace and value not in seen:
            yield from _variables_read(value, seen)
        elif not (name.isupper() or inspect.isroutine(value) or isinstance(value, ModuleType | type)):
            yield name


def _with_folders(value: Any) -> Any:
    """Each trained model as its folder."""
    if isinstance(value, dict):
        return {name: _with_folders(part) for name, part in value.items()}
    if isinstance(value, list) and any(isinstance(item, keys.Model) for item in value):
        return list(map(_with_folders, value))
    return value.folder if isinstance(value, keys.Model) else value


class Results:
    """A notebook's results: where they are stored, where each came from, and what made them."""

    def __init__(self, nb: "Notebook") -> None:
        self.nb = nb
        self.tally: Counter[str] = Counter()  # of "stored", "cached" and "computed"
        self.made_with: list[dict[str, str]] = []

    def _note(self, stored: Stored) -> None:
        """Note the hardware and versions that made a result."""
        if (setup := stored.made_with or NOT_RECORDED) not in self.made_with:
            self.made_with.append(setup)

    def count(self, source: str) -> None:
        """Note where a result came from. The runner reports it at the end."""
        self.tally[source] += 1
        if (file := os.environ.get(parameters.TALLY_VARIABLE)) and ranks.rank() == 0:
            Path(file).write_text(json.dumps(self.tally))

    def _folders(self) -> list[Path]:
        """Where to look, the run's own folder first. A named run also takes what its profile has stored."""
        base = self.nb.root / "figures" / self.nb.base_profile
        return [folder / conditions.FOLDER for folder in dict.fromkeys([self.nb.folder, base])]

    def _store(self, name: str, stored: Stored, reuse: bool) -> None:
        """Without `reuse` nothing new is stored, but an earlier result is replaced, or it would come back later."""
        if ranks.rank() == 0 and (reuse or any((folder / name).exists() for folder in self._folders())):
            conditions.write(self._folders()[0] / name, stored)

    def _find_condition(self, name: str, used: Mapping[str, Any]) -> Stored | None:
        for file in filter(Path.exists, (folder / name for folder in self._folders())):
            stored, described = conditions.read(file), conditions.describe(used)
            if stored.settings == described:
                return stored
            if stored.made_with is None and stored.settings == migration.describe(used):
                conditions.write(file, stored._replace(settings=described))
                return stored
        return None

    def condition(
        self, label: Sequence[str], used: Mapping[str, Any], compute: Callable[[], pd.DataFrame], reuse: bool
    ) -> pd.DataFrame:
        """`nb.condition`: a result that is stored under a label, for as long as its settings stay the same."""
        name = conditions.stem(self.nb.number, label) + ".parquet"
        stored = ranks.from_first(self._find_condition(name, used) if reuse and ranks.rank() == 0 else None)
        source = "stored" if stored else "computed"
        if not stored:
            stored = Stored(compute().reset_index(drop=True), conditions.describe(used), settings.setup())
            self._store(name, stored, reuse)
        self.count(source)
        self._note(stored)
        return stored.records

    def _find_step(self, step: str, arguments: Mapping[str, Any], names: dict[str, str]) -> dict[str, Stored]:
        for folder in self._folders():
            if not all((folder / name).exists() for name in names.values()):
                migration.rename(self.nb, step, arguments, folder, names)
            if all((folder / name).exists() for name in names.values()):
                return {table: conditions.read(folder / name) for table, name in names.items()}
        return {}

    def _entry(self, function: FunctionType, arguments: dict[str, Any], described: str, trains: bool) -> Path:
        """The cache's folder for one call, with its tables, what made them and any model."""
        arguments, source = _with_folders(arguments), "cached"

        def compute(work: Path) -> None:
            nonlocal source
            self.count(source := "computed")
            found = function(work / "model", **arguments) if trains else function(**arguments)
            for table, records in (found if isinstance(found, dict) else {"": found}).items():
                records.reset_index(drop=True).to_parquet(work / f"table{table}.parquet")
            (work / "setup.json").write_text(json.dumps(settings.setup()))

        entry = entries.entry(function.__name__, fingerprint(function, arguments, described), compute)
        if source == "cached":
            self.count(source)
        return entry

    def step(self, function: FunctionType, tables: Sequence[str]) -> Callable[..., Any]:
        """See `Notebook.step`."""
        signature = inspect.signature(function)
        trains = next(iter(signature.parameters), None) == "folder"
        signature = signature.replace(parameters=list(signature.parameters.values())[int(trains) :])

        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            if read := sorted(set(_variables_read(function, set()))):
                raise TypeError(
                    f"the step {function.__name__} reads {', '.join(read)}, and its key would miss a change there; "
                    "pass each as an argument"
                )
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            arguments, reuse = dict(bound.arguments), bool(self.nb.parameters.get("reuse"))
            described = keys.describe(arguments)
            key = f"{conditions.stem(self.nb.number, [function.__name__])}.{keys.digest(described)}"
            names = {table: f"{key}.{table}.parquet" for table in tables} or {"": f"{key}.parquet"}
            entry = functools.cache(lambda: self._entry(function, arguments, described, trains))

            looks = reuse and ranks.rank() == 0
            found = ranks.from_first(self._find_step(function.__name__, arguments, names) if looks else {})
            was_stored = bool(found)
            if not was_stored:
                made_with = json.loads((entry() / "setup.json").read_text())
                for table, name in names.items():
                    found[table] = Stored(pd.read_parquet(entry() / f"table{table}.parquet"), described, made_with)
                    self._store(name, found[table], reuse)
            for stored in found.values():
                self._note(stored)
            if was_stored:
                self.count("stored")
            records: Any = {table: stored.records for table, stored in found.items()} if tables else found[""].records
            if trains:
                return keys.Model(key, lambda: entry() / "model", records, arguments, is_here=not was_stored)
            return records

        return call
