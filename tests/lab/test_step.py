"""`@nb.step`. The texts are model-written."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from made_notebooks import write

from reorderlib import data, lab, packaged, sentences
from reorderlib.errors import Unavailable
from reorderlib.lab import settings
from reorderlib.lab.cache import conditions, keys, migration

SECRET = [data.Document("a", ["A secret.", "It is kept."])]


@pytest.fixture
def start(workspace):
    """Starts a notebook, as a new kernel would."""
    for number in ("01", "02"):
        write(workspace, f"{number}_a", parameters='profile = "quick"\ncorpus = "sample"\nreuse = True')

    def notebook(number="01", **changes):
        return lab.Notebook(number, {"profile": "quick", "corpus": "sample", "reuse": True} | changes)

    return notebook


def measure(documents, seed=0):
    return pd.DataFrame({"tau": [0.1 + seed]})


def mended():
    """`measure`, after a change of its code."""

    def measure(documents, seed=0):
        return pd.DataFrame({"tau": [0.9 + seed]})

    return measure


def train(folder, rate):
    folder.mkdir()
    (folder / "weights").write_text(str(rate))
    return pd.DataFrame({"loss": [1 / rate]})


def take_test(model):
    return pd.DataFrame({"rate": [float((model / "weights").read_text())]})


def test_a_stored_result_is_found_on_another_computer_by_its_arguments(start, workspace):
    assert start().step(measure)(SECRET).tau[0] == 0.1
    shutil.rmtree(workspace / "runs")
    step = (nb := start()).step(measure)
    assert step(seed=0, documents=SECRET).tau[0] == 0.1
    assert nb.results.tally == {"stored": 1}
    assert step(SECRET, 1).tau[0] == 1.1
    step([data.Document("a", ["Another secret."])])
    step(SECRET)  # other settings have not replaced it
    assert nb.results.tally == {"stored": 2, "computed": 2}


def test_without_reuse_the_cache_goes_by_the_code_and_the_new_result_replaces_the_stored_one(start):
    runs = [(measure, True), (mended(), True), (mended(), False), (mended(), True)]
    assert [start(reuse=reuse).step(f)(SECRET).tau[0] for f, reuse in runs] == [0.1, 0.1, 0.9, 0.9]
    (nb := start(reuse=False)).step(mended())(SECRET)
    assert nb.results.tally == {"cached": 1}


@pytest.mark.parametrize("text", [SECRET, [["A", "secret"]], ["A secret."], "A secret. " * 9, {"part": SECRET}])
def test_no_text_and_no_path_is_stored(start, workspace, text):
    (file := workspace / "secret.txt").write_text("One.")
    start().step(measure)({"text": text, str(file): file})
    [stored] = workspace.glob("figures/quick/records/conditions/*")
    assert "secret" not in stored.name + pd.read_parquet(stored).to_csv()


def test_a_step_that_reads_a_variable_is_refused(start):
    namespace = {"pd": pd, "seed": 0, "LEVEL": 1}
    exec("def draw(): return seed + LEVEL\ndef measure(): return pd.DataFrame({'x': [draw()]})", namespace)
    with pytest.raises(TypeError, match="reads seed, and"):
        start().step(namespace["measure"])()


def test_a_model_is_trained_only_when_its_folder_is_needed(start, workspace):
    nb = start()
    assert nb.step(take_test)(nb.step(train)(2)).rate[0] == 2
    shutil.rmtree(workspace / "runs")
    nb = start()
    model = nb.step(train)(2)
    assert (model.records.loss[0], nb.step(take_test)(model).rate[0]) == (0.5, 2)
    assert nb.results.tally == {"stored": 2} and not model.is_here
    assert (model.folder / "weights").read_text() == "2"
    assert nb.step(take_test)(nb.step(train)(4)).rate[0] == 4


def test_another_notebook_never_gets_a_model_that_is_not_the_last_run_s(start):
    for rate in (2, 4, 2):  # the last is stored, so the folder still has the second
        (nb := start()).keep_model(nb.step(train)(rate), "mine")
    with pytest.raises(Unavailable, match="01 --set reuse=false"):
        (nb := start("02")).step(take_test)(nb.model("mine", "01"))
    (nb := start(reuse=False)).keep_model(nb.step(train)(2), "mine")
    nb = start("02")
    assert nb.step(take_test)(nb.model("mine", "01")).rate[0] == 2


def test_a_model_of_the_user_s_text_is_never_lost(start, workspace):
    (mine := workspace / "mine.txt").write_text("One.")
    for rate, corpus in [(2, str(mine)), (2, str(mine)), (3, "sample"), (4, str(mine))]:
        (nb := start(corpus=corpus, reuse=False)).keep_model(nb.step(train)(rate), "best")
    kept = {file.parent.name: file.read_text() for file in workspace.glob("runs/quick/models/*/weights")}
    assert kept == {"best": "4", "best-earlier-1": "2"}


def test_several_tables_are_computed_together_and_again_if_one_is_lost(start, workspace):
    def both():
        return {"curve": pd.DataFrame({"x": [1]}), "tests": pd.DataFrame({"x": [2]})}

    for lost, source in [("none", "computed"), ("none", "stored"), ("*.tests.parquet", "cached")]:
        for file in workspace.rglob(lost):
            file.unlink()
        found = (nb := start()).step(tables=["curve", "tests"])(both)()
        assert (found["curve"].x[0], found["tests"].x[0], nb.results.tally) == (1, 2, {source: 1})


def test_a_result_keeps_the_hardware_that_made_it(start, workspace, monkeypatch):
    for device in ("first", "second"):
        monkeypatch.setattr(settings, "setup", lambda device=device: {"device": device})
        (nb := start()).records("x", lambda: nb.step(measure)(SECRET))
    saved = settings.read(workspace / "figures/quick", "01")
    assert (saved["made_with"], saved["drawn_with"]) == ([{"device": "first"}], {"device": "second"})


def test_a_damaged_result_is_named(start, workspace):
    start().step(measure)(SECRET)
    [file] = workspace.glob("figures/quick/records/conditions/*")
    file.write_bytes(file.read_bytes()[:100])
    with pytest.raises(ValueError, match=f"{file.name} is damaged"):
        start().step(measure)(SECRET)


@pytest.mark.parametrize("rank", [None, 2])
def test_a_model_s_key_follows_its_settings_and_weights_but_not_its_card(tmp_path, rank):
    sentences.ReBart("tiny:bart", sentences.Settings(adapter_rank=rank)).save(tmp_path)
    first = keys.plain(str(tmp_path))
    (tmp_path / "README.md").write_text("A card changes no result.")
    assert keys.plain(tmp_path) == first
    file = tmp_path / "reorderlib.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"max_sentence_tokens": 2}))
    assert keys.plain(tmp_path) != first


def store_as_release_0_1(folder, name, described):
    records = pd.DataFrame({"tau": [0.7], "settings": described})
    lab.tables.write_records(records, Path(folder, "figures/quick", conditions.FOLDER, name))


def test_a_condition_of_release_0_1_opens_under_a_step(start, workspace):
    described = '{"documents": {"digest": "c2d8ba02ba8948a0", "n": 1}, "seeds": [0]}'
    store_as_release_0_1(workspace, "01_mine.parquet", described)
    (workspace / "notebooks/migrations").mkdir()
    script = "def measure(nb, documents, seed): return '01_*', {'documents': documents, 'seeds': [seed]}"
    (workspace / "notebooks/migrations/01.py").write_text(script)
    step = start().step(measure)
    assert [step(SECRET, 1).tau[0], step(SECRET).tau[0], step(SECRET).tau[0]] == [1.1, 0.7, 0.7]


def test_a_condition_of_release_0_1_on_a_packaged_model_still_opens(start, workspace):
    store_as_release_0_1(workspace, "01_mine.parquet", '{"model": "aabb54db9ae2b0e4"}')
    used = {"model": packaged.folder("packaged:rebart-base")}
    assert migration.describe(used) != conditions.describe(used)
    for _ in range(2):
        assert start().condition(["mine"], used, lambda: 1 / 0, reuse=True).tau[0] == 0.7
