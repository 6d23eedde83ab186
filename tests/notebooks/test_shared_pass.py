"""Notebook 21 takes its pairs from notebook 20's stored run only where both ask for the same test."""

import json
from pathlib import Path

import pandas as pd
import pytest
from notebook_code import define

from reorderlib import data, lab
from reorderlib.lab import claims, parameters, tables

[NOTEBOOK] = Path(__file__).parents[2].glob("notebooks/21_*.ipynb")
SIZES = {"corpora": ["sample"], "n_documents": 3, "max_sentences": 8, "n_shuffles": 2}
DOMAINS = {"model": "maker/large", "n_block_shuffles": 1, **SIZES}
SETTINGS = {"seed": 0, "precision": "auto"}


def pairs_of_notebook_21(root, monkeypatch, **changes):
    """The ids that `talks_domains` gives, in a workspace where notebook 20 has stored its run."""
    (root / "notebooks/profiles").mkdir(parents=True)
    monkeypatch.chdir(root / "notebooks")
    rows = [("shared", "large", "documents"), ("another model", "small", "documents"), ("cut", "large", "shorter")]
    stored = pd.DataFrame(rows, columns=["id", "system", "text"])
    tables.write_records(stored, root / "figures/full/records/20_table.parquet")
    blocks = {"maker/large": [2, 3], "maker/never-run": [2, 3]}
    theirs = SETTINGS | {"table": SIZES | {"causal_models": ["maker/small", "maker/large"], "blocks": blocks}}
    (root / "figures/full/20_settings.json").write_text(json.dumps({"parameters": theirs}))

    ours = SETTINGS | {"domains": DOMAINS, "block_sizes": [1, 2, 3], "reuse": True, "stored": False}
    names = parameters.read_job(NOTEBOOK).defaults | ours | changes
    names |= {"nb": lab.Notebook("21", dict(names)), "claims": claims, "data": data, "pd": pd, "Path": Path}
    names["take_test"] = lambda *_: pd.DataFrame({"id": ["scored here"]})
    define(NOTEBOOK, ["same_test_as_notebook_20", "talks_domains"], names)
    return list(names["talks_domains"]().id)


def test_the_same_test_is_taken_once(tmp_path, monkeypatch):
    assert pairs_of_notebook_21(tmp_path, monkeypatch) == ["shared"]


@pytest.mark.parametrize(
    "changes",
    [
        {"reuse": False},
        {"seed": 1},
        {"precision": "float32"},
        {"block_sizes": [1, 2]},
        {"domains": DOMAINS | {"model": "maker/small"}},
        {"domains": DOMAINS | {"model": "maker/never-run"}},
        {"domains": DOMAINS | {"n_documents": 2}},
        {"domains": DOMAINS | {"n_shuffles": 20}},
        {"domains": DOMAINS | {"n_block_shuffles": 20}},
    ],
)
def test_another_test_is_scored_anew(changes, tmp_path, monkeypatch):
    assert pairs_of_notebook_21(tmp_path, monkeypatch, **changes) == ["scored here"]
