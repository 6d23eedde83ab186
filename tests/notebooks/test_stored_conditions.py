"""The committed conditions cost days. The `full` profile finds every one, also under its name in release 0.1."""

import contextlib
import csv
import functools
import shutil
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pytest

from reorderlib import data, lab, pretrained
from reorderlib.errors import Unavailable
from reorderlib.lab import cells, parameters
from reorderlib.lab.cache import conditions, entries, step
from reorderlib.runner.plan import plan

ROOT = Path(__file__).parents[2]
FOLDER = Path("figures/full", conditions.FOLDER)
COMMITTED = sorted(file.name for file in (ROOT / FOLDER).iterdir())
with (ROOT / "tests/fixtures/conditions-0.1.csv").open(encoding="utf-8") as lines:
    EARLIER_NAMES = {row["now"]: row["then"] for row in csv.DictReader(lines)}
LOADED = {name: functools.cache(load) for name, load in data.CORPORA.items()}  # each notebook loads them often


class ModelNeeded(Exception):
    """Only a worked example may want a model."""


def refuse_a_model(name, *args, **options):
    raise ModelNeeded(name)


def refuse_to_compute(name, *args):
    pytest.fail(f"the step {name} would be computed")


def test_no_stored_condition_has_been_lost():
    assert len(EARLIER_NAMES) > 350 and EARLIER_NAMES.keys() <= set(COMMITTED)


@pytest.mark.slow
@pytest.mark.parametrize("number", sorted({name[:2] for name in COMMITTED}))
def test_full_computes_nothing(number, tmp_path, monkeypatch, corpora):
    shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks")
    shutil.copytree(ROOT / "figures/full", tmp_path / "figures/full")
    unread = {name for name in COMMITTED if name.startswith(number)}
    for name in unread & EARLIER_NAMES.keys():
        (tmp_path / FOLDER / name).rename(tmp_path / FOLDER / EARLIER_NAMES[name])

    def find_step(self, function, arguments, names, find=step.Results._find_step):
        found = find(self, function, arguments, names)
        unread.difference_update(names[table] for table in found)
        return found

    monkeypatch.setattr(step.Results, "_find_step", find_step)
    monkeypatch.setattr(entries, "entry", refuse_to_compute)
    monkeypatch.setattr(pretrained, "locate", refuse_a_model)
    monkeypatch.setattr(lab.Notebook, "figure", lambda self, figure, *args, **options: plt.close(figure))
    for name, load in LOADED.items():
        monkeypatch.setitem(data.CORPORA, name, load)
    monkeypatch.chdir(tmp_path / "notebooks")
    monkeypatch.syspath_prepend(tmp_path / "notebooks")
    monkeypatch.setenv(parameters.PROFILE_VARIABLE, "full")

    [job] = (job for job in plan(tmp_path, "full", [number]) if job.number == number)
    for name in job.inputs()[0]:
        try:
            data.check(name)
        except Unavailable as reason:
            pytest.skip(str(reason))
    namespace, modules = {"__name__": "__main__", **job.values}, set(sys.modules)
    for cell in nbformat.read(job.path, 4).cells:
        if cell.cell_type == "code" and not cells.is_setup(cell) and "parameters" not in cell.metadata.get("tags", []):
            with contextlib.suppress(ModelNeeded, NameError):  # an example, or a cell that goes on from one
                exec(cell.source, namespace)
    for name in set(sys.modules) - modules:
        if str(tmp_path) in str(getattr(sys.modules[name], "__file__", "")):
            del sys.modules[name]
    assert not unread
