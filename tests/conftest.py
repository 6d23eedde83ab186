import gc
import logging
import os

import notebook_runs
import pytest
from hypothesis import HealthCheck, settings

from reorderlib import data
from reorderlib.data import downloads
from reorderlib.errors import Unavailable

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests share the cores with the notebooks' runs
gc.set_threshold(50_000)  # torch and transformers hold a million objects, which each collection would search


def _needs_a_run(item):
    return bool({f"{name}_run" for name in notebook_runs.ARGUMENTS} & set(item.fixturenames))


def pytest_make_parametrize_id(val, argname):
    """Workers must agree on the tests' names, and compressed bytes hold the time at which they were made."""
    return argname if isinstance(val, bytes) else None


def pytest_collection_modifyitems(items):
    items.sort(key=_needs_a_run)  # last, when the runs have had their time


@pytest.fixture(scope="session", autouse=True)
def runs(request, tmp_path_factory):
    """The notebooks run in the background, while the other tests do."""
    wanted = [
        name for name in notebook_runs.ARGUMENTS if any(f"{name}_run" in i.fixturenames for i in request.session.items)
    ]
    started = notebook_runs.start(tmp_path_factory.mktemp("runs") / "mon café", wanted) if wanted else {}
    yield started
    for run in started.values():
        run.process.terminate()
        run.process.wait()


@pytest.fixture(scope="session")
def smoke_run(runs):
    return runs["smoke"].workspace()


@pytest.fixture(scope="session")
def paper_run(runs):
    return runs["paper"].workspace()


@pytest.fixture(scope="session")
def stored_run(runs):
    return runs["stored"].workspace()


@pytest.fixture(autouse=True)
def own_notices(monkeypatch):
    """A `Notebook` takes over the library's notices for the rest of its process. Give them back after each test."""
    log = logging.getLogger("reorderlib")
    monkeypatch.setattr(log, "handlers", [])
    monkeypatch.setattr(log, "propagate", True)


@pytest.fixture(scope="session")
def texts():
    return [document.sentences for document in data.load("sample")]


@pytest.fixture
def corpora(monkeypatch):
    """Skips the test, instead of downloading, when a public corpus is not on this computer."""

    def skip(self, name):
        pytest.skip(f"{name} is not here: set REORDERLIB_DATA or run `reorderlib fetch NAME`")

    def own_download(*args, find=data.abstracts._own_download):
        try:
            return find(*args)
        except Unavailable as error:
            pytest.skip(str(error))

    monkeypatch.setattr(downloads.pooch.Pooch, "fetch", skip)
    monkeypatch.setattr(data.abstracts, "_own_download", own_download)


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """An empty workspace as the current folder, with a space, braces and an accent in its path."""
    root = tmp_path / "my {café}"
    (root / "notebooks/profiles").mkdir(parents=True)
    (root / "notebooks/profiles/quick.yml").write_text("")
    monkeypatch.chdir(root)
    return root
