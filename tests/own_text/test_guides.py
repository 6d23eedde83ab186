"""The Python of the guides to one's own text, with tiny models in place of the packaged ones."""

import sys
import types
from pathlib import Path

import manual
import pandas as pd
import pytest

from reorderlib.own_text import loading

GUIDES = Path(__file__).parents[2] / "docs/how-to"


class Dataset(dict):
    """As much of `datasets.Dataset` as the guide uses."""

    @classmethod
    def from_pandas(cls, table):
        return cls(table.to_dict("list"))

    def map(self, function, batched):
        assert batched
        return Dataset(self | function(self))


@pytest.fixture
def run(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(loading, "ORDERER", "tiny:bart")
    monkeypatch.setattr(loading, "SCORER", "tiny:gpt2")
    monkeypatch.setitem(sys.modules, "datasets", types.SimpleNamespace(Dataset=Dataset))

    def run(guide):
        exec("\n".join(manual.blocks((GUIDES / guide).read_text(encoding="utf-8"), "python")), names := {})
        return names

    return run


def test_checking_a_draft(run):
    names = run("check-my-draft.md")
    assert len(names["findings"].fit) == 5
    assert Path("ordered.txt").read_text() == names["ordered"].text


def test_scoring_summaries(run):
    names = run("score-my-summaries.md")
    scores = names["table"]["score"]
    assert scores[:4].between(0, 1).all() and pd.isna(scores[4])
    assert names["dataset"]["coherence"] == pytest.approx(scores.tolist(), nan_ok=True)
    assert names["means"]["n"].tolist() == [2, 2]
