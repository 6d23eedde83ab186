"""Notebook 21 takes its pairs from notebook 20's stored run only where both ask for the same test."""

import json
from pathlib import Path

import pandas as pd
import pytest
from notebook_code import define

from reorderlib import lab
from reorderlib.lab import claims, parameters, tables

[NOTEBOOK] = Path(__file__).parents[2].glob("notebooks/21_*.ipynb")
SIZES = {"corpora": ["wsj"], "n_documents": 3, "max_sentences": 8}
DOMAINS = {"model": "maker/large", **SIZES}
SETTINGS = {"seed": 0, "precision": "auto"}


def pairs_of_notebook_21(root, monkeypatch, **changes):
    """The ids that `talks_domains` gives, in a workspace where notebook 20 has stored its run."""
    (root / "notebooks/profiles").mkdir(parents=True)
    monkeypatch.chdir(root / "notebooks")
    rows = [("shared", "large", "documents"), ("another model", "small", "documents"), ("cut", "large", "shorter")]
    stored = pd.DataFrame(rows, columns=["id", "system", "text"])
    tables.write_records(stored, root / "figures/full/records/20_table.parquet")
    theirs = SETTINGS | {"table": SIZES | {"blocks": {"maker/large": [2, 3]}}}
    (root / "figures/full/20_settings.json").write_text(json.dumps({"parameters": theirs}))

    ours = SETTINGS | {"domains": DOMAINS, "block_sizes": [1, 2, 3], "shared_pass": True, "stored": False}
    names = parameters.read_job(NOTEBOOK).defaults | ours | changes
    names |= {"nb": lab.Notebook("21", dict(names)), "claims": claims, "pd": pd, "Path": Path}
    names["sweep"] = lambda **_: pd.DataFrame({"id": ["scored here"]})
    define(NOTEBOOK, ["same_test_as_notebook_20", "talks_domains"], names)
    return list(names["talks_domains"]().id)


def test_the_same_test_is_taken_once(tmp_path, monkeypatch):
    assert pairs_of_notebook_21(tmp_path, monkeypatch) == ["shared"]


@pytest.mark.parametrize(
    "changes",
    [
        {"seed": 1},
        {"precision": "float32"},
        {"block_sizes": [1, 2]},
        {"domains": DOMAINS | {"model": "maker/small"}},
        {"domains": DOMAINS | {"n_documents": 2}},
        {"domains": DOMAINS | {"n_shuffles": 20}},
    ],
)
def test_another_test_is_scored_anew_and_says_so(changes, tmp_path, monkeypatch, capsys):
    assert pairs_of_notebook_21(tmp_path, monkeypatch, **changes) == ["scored here"]
    assert "had other settings" in capsys.readouterr().out
