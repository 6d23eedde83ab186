"""A researcher's own orderer in the analyses."""

import sys

import pytest

from reorderlib import data, sentences
from reorderlib.lab import orderers

MINE = """
def by_length(documents):
    orders = [sorted(range(len(d)), key=lambda k: len(d[k])) for d in documents]
    return [[0, 0], *orders[1:]]

limit = 3
"""


@pytest.fixture
def mine(workspace, monkeypatch):
    (workspace / "mine.py").write_text(MINE)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("mine", None)


@pytest.mark.parametrize("answer", [[0, 0], [1], [0, 1, 2], [0.5, 1], ["a", "b"], None])
def test_an_invalid_answer_is_counted_as_the_worst(answer, caplog):
    documents, shuffles = [["A.", "B."], ["C.", "D."]], [[0, 1], [0, 1]]
    found = sentences.evaluate(lambda _: [answer, [0, 1]], documents, shuffles=shuffles, count_invalid=True)
    assert found[["valid", "tau", "pmr", "accuracy"]].to_numpy().tolist() == [[False, -1, 0, 0], [True, 1, 1, 1]]
    assert "1 of 2 answers are no permutation" in caplog.text


def test_it_faces_the_same_shuffled_documents(mine):
    documents = data.cut(data.load("sample", "test"), 3, 4)
    saved = sentences.evaluate(sentences.input_order, documents, seed=5)
    saved = saved.assign(dataset="sample", system="marker head (paper)", head="marker", model="rebart-marker")
    both = orderers.chosen(saved, ["marker"], "mine:by_length")
    own = both[both.system == "by_length"].reset_index(drop=True)
    direct = sentences.evaluate(orderers.find("mine:by_length"), documents, seed=5, count_invalid=True)
    assert own[direct.columns].equals(direct)
    assert (len(both), list(own.valid).count(False)) == (2 * len(documents), 1)


@pytest.mark.parametrize("name", ["mine:by_lenght", "min:by_length", "mine:limit", "mine", "mine.py"])
def test_a_wrong_name_says_what_to_write(mine, name):
    with pytest.raises(ValueError, match="write module:function"):
        orderers.find(name)
