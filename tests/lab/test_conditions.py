import pandas as pd
import pytest

from reorderlib import data, lab
from reorderlib.errors import Unavailable
from reorderlib.lab import orderers
from reorderlib.lab.cache import conditions


def test_a_condition_is_computed_once_for_its_settings_and_stores_no_text(workspace):
    (model := workspace / "private model").mkdir()
    (model / "adapter.safetensors").write_bytes(b"1")
    settings, calls = {"seed": 0, "model": model, "documents": [data.Document("a", ["A secret."])]}, []

    def run(reuse=True, **changes):
        def compute():
            calls.append(changes)
            return pd.DataFrame({"call": [len(calls)]})

        nb = lab.Notebook("10", {"profile": "quick"})
        return nb.condition(["/private/mine.txt"], settings | changes, compute, reuse=reuse).to_dict("list")

    assert [run(), run(), run(reuse=False), run()] == [{"call": [k]} for k in (1, 1, 2, 2)]
    assert run() == {"call": [2]}
    (model / "adapter.safetensors").write_bytes(b"22")
    assert run() == {"call": [3]}
    assert run(documents=[data.Document("a", ["Another secret."])]) == {"call": [4]}
    assert [run(), run(seed=1)] == [{"call": [5]}, {"call": [6]}]
    [file] = workspace.glob("figures/quick/records/conditions/*")
    stored = file.name + pd.read_parquet(file).to_csv()
    assert not any(word in stored for word in ("secret", "private"))


def test_a_condition_with_several_tables_is_computed_once_and_again_if_one_is_lost(workspace):
    calls = []

    def compute():
        calls.append(None)
        return {"curve": pd.DataFrame({"tau": [0.5]}), "tests": pd.DataFrame({"call": [len(calls)]})}

    def run(reuse=True):
        found = lab.Notebook("18", {"profile": "quick"}).condition_tables(["HAN"], {"seed": 0}, compute, reuse=reuse)
        return found["curve"].tau[0], found["tests"].call[0]

    assert [run(), run(), run(reuse=False)] == [(0.5, 1), (0.5, 1), (0.5, 2)]
    (workspace / "figures/quick/records/conditions/18_HAN_tests.parquet").unlink()
    assert run() == (0.5, 3)


def test_sentences_stand_in_a_conditions_settings_as_a_checksum_of_words_and_annotation():
    variants = [{}, {"tags": ["DT", "NN"]}, {"noun_phrases": [(0, 2)]}, {"heads": [1, -1]}]
    sentences = [data.Tagged(["A", "secret"], **fields) for fields in variants] + [data.Tagged(["A", "riddle"])]
    described = {conditions.describe({"train": [sentence]}) for sentence in sentences}
    assert len(described) == len(sentences)
    assert "secret" not in str(described)


def test_an_analysis_takes_the_model_trained_here_where_there_is_one():
    rows = [
        ("abc", "marker head (paper)", "marker", "packaged:rebart-base"),
        ("abc", "marker head (paper), trained here", "marker", "rebart-marker"),
        ("abc", "pointer head (ours)", "pointer", "rebart-pointer"),
        ("abc", "random order", "", ""),
        ("acl", "marker head (paper)", "marker", "packaged:rebart"),
    ]
    saved = pd.DataFrame(rows, columns=["dataset", "system", "head", "model"])
    assert list(orderers.chosen(saved, ["marker"]).model) == ["rebart-marker", "packaged:rebart"]
    with pytest.raises(Unavailable, match="no pointer head"):
        orderers.chosen(saved[:1], ["pointer"])


def test_a_named_run_takes_the_conditions_of_its_profile(workspace, monkeypatch):
    def run(name, seed):
        nb = lab.Notebook("10", {"profile": name})
        return nb.condition(["a"], {"seed": seed}, lambda: pd.DataFrame({"by": [name]}), reuse=True).by[0]

    monkeypatch.setenv("REORDERLIB_PROFILE", "quick")
    assert [run("quick", 0), run("mine", 0), run("mine", 1), run("quick", 0)] == ["quick", "quick", "mine", "quick"]
