import logging

import pytest
from hypothesis import HealthCheck, settings

from reorderlib import data
from reorderlib.data import downloads
from reorderlib.errors import Unavailable

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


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
