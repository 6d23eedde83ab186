"""Reading `--set`: `name=value`, `10.name=value` for one notebook, and `name.key=value` for a key of a mapping."""

import os
import re
from typing import Any, NamedTuple

from reorderlib.lab.parameters import CORPUS_PARAMETER, MODEL_PARAMETER, PASTED, Job, read_yaml


class Override(NamedTuple):
    """One `--set`. Without a `number`, it is for every notebook of the run that has the parameter."""

    typed: str
    number: str | None
    name: str
    keys: list[str]
    text: str

    def apply(self, job: Job) -> None:
        where = f"--set {self.typed}"
        value = self.text if isinstance(job.defaults.get(self.name), str) else read_yaml(self.text, where)
        value = _absolute(value, self.keys[-1] if self.keys else self.name)
        job.set(self.name, value, where, self.keys)
        job.overrides.append(self.typed)

    @property
    def without_text(self) -> str:
        """As it was typed, but for a user's text. The command is saved with the results, and that text must not be."""
        return self.typed.removesuffix(self.text) + "YOUR TEXT" if self.name in PASTED and self.text else self.typed


def parse(typed: str) -> Override:
    found = re.fullmatch(r"(?:(\d+)\.)?(\w+)((?:\.[^.=]+)*)=(.*)", typed, re.DOTALL)
    if not found or found[2] == "profile":
        raise ValueError(
            f"--set {typed}: write name=value, 10.name=value or name.key=value; for a profile use --profile"
        )
    return Override(typed, found[1] and found[1].zfill(2), found[2], found[3].split(".")[1:], found[4])


def _absolute(value: Any, name: str) -> Any:
    """Notebooks run in their own folder, so a relative path given on the command line is resolved here."""
    from reorderlib.data import CORPORA

    if isinstance(value, list):
        return [_absolute(item, name) for item in value]
    if isinstance(value, dict):
        return {key: _absolute(item, str(key)) for key, item in value.items()}
    if not isinstance(value, str) or name in PASTED or not os.path.exists(value):
        return value
    # A bare word is a path only where a corpus or a model is due, and no named corpus has that name.
    is_due = bool(CORPUS_PARAMETER.search(name) or MODEL_PARAMETER.search(name)) and value not in CORPORA
    return os.path.abspath(value) if is_due or re.search(r"[./\\]", value) else value
