"""Reading `--set`."""

import os
import re
from typing import Any

from reorderlib.lab.parameters import Job


def receivers(jobs: dict[str, Job], asked: set[str], name: str) -> set[str]:
    """The notebooks that take a parameter. One that tests on a user's `text` keeps it from those that train for it."""
    having = {number for number, job in jobs.items() if name in job.defaults}
    only_tests = all("text" in jobs[number].defaults for number in asked)
    return having & asked if only_tests and having & asked else having


def parse(override: str) -> tuple[str, ...]:
    if (
        not (found := re.fullmatch(r"(?:(\d+)\.)?(\w+)((?:\.[^.=]+)*)=(.*)", override, re.DOTALL))
        or found[2] == "profile"
    ):
        raise ValueError(
            f"--set {override}: write name=value, 10.name=value or name.key=value; for a profile use --profile"
        )
    return found.groups()


def absolute(value: Any) -> Any:
    """Notebooks run in their own folder, so a relative path given on the command line is resolved here."""
    if isinstance(value, list):
        return [absolute(item) for item in value]
    if isinstance(value, dict):
        return {key: absolute(item) for key, item in value.items()}
    is_path = isinstance(value, str) and re.search(r"[./\\]", value) and os.path.exists(value)
    return os.path.abspath(value) if is_path else value
