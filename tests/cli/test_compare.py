"""Named runs, and `reorderlib compare`."""

import json
from pathlib import Path

import pandas as pd
import pytest
from made_notebooks import write

from reorderlib import words
from reorderlib.cli import comparison
from reorderlib.cli.main import main
from reorderlib.lab import tables

RUN = """
import pandas as pd
from reorderlib import lab
rows = pd.DataFrame({"id": range(10 * steps), "system": "ours", "tau": rate})
nb = lab.Notebook("01", globals())
nb.table(nb.records("orders", lambda: rows.assign(tau=rows.tau + rows.id / 100)), "orders", "Orders")
"""


@pytest.mark.slow
def test_named_runs_stay_apart_and_are_compared_on_shared_examples(workspace, capsys):
    write(workspace, "01_a", RUN)
    (workspace / "mine.yml").write_text('"01": {steps: 2}')
    assert main(["run", "--name", "base"]) == 0
    assert main(["run", "--profile", "mine.yml", "--set", "rate=0.35"]) == 0
    assert "Device: " in (said := capsys.readouterr().out) and "replaces" not in said
    assert sorted(folder.name for folder in (workspace / "figures").iterdir()) == ["base", "mine"]
    assert "profile: quick, run base" in (workspace / "figures/base/01_orders.md").read_text()

    changes, results = comparison.differences(workspace, "base", "mine")
    assert changes == ["01.steps: 1 -> 2", "01.rate: 0.1 -> 0.35"]
    [row] = results.itertuples()
    assert (row.condition, row.metric, row.n) == ("ours", "tau", 10)
    assert (row.a, row.b, row.value) == pytest.approx((0.145, 0.395, 0.25))
    assert main(["compare", "base", "mine"]) == 0
    assert "0.250" in capsys.readouterr().out
    assert main(["compare", "base", "other"]) == 2
    assert "there are base, mine" in capsys.readouterr().err

    assert main(["run", "--name", "base", "--set", "steps=3"]) == 0
    assert "replaces notebook 01's results and models of base (steps: 1 -> 3)" in capsys.readouterr().out


def test_word_orders_are_compared_by_bleu(workspace):
    gold = [f"the {k} cats sat on the mat".split() for k in range(9)]
    for run, answers in {"a": [sentence[::-1] for sentence in gold], "b": gold}.items():
        (workspace / "figures" / run).mkdir(parents=True)
        (workspace / "figures" / run / "31_settings.json").write_text('{"parameters": {}}')
        rows = pd.concat([words.evaluate(answers, gold).assign(beam=4), words.evaluate(gold, gold).assign(beam=8)])
        tables.write_records(rows, workspace / "figures" / run / "records/31_ngram.parquet")
    row, _ = comparison.differences(workspace, "a", "b")[1].itertuples()
    assert (row.condition, row.metric, row.b) == ("beam 4", "bleu", pytest.approx(100))
    assert row.value == pytest.approx(100 - row.a) and row.a < 30


def store(workspace, run, rows, **settings):
    tables.write_records(rows, workspace / "figures" / run / "records/10_orders.parquet")
    (workspace / "figures" / run / "10_settings.json").write_text(json.dumps({"parameters": {}} | settings))


def test_conditions_with_any_names_stay_apart(workspace):
    grid = pd.MultiIndex.from_product([["calm", "wild"], [0.1, 0.2], [True, False], range(6)])
    rows = grid.to_frame(index=False, name=["mood", "heat", "salted", "id"])
    rows = rows.assign(tau=rows.index // 6 / 10, seconds=rows.index * 0.37, steps=rows.index % 7)
    for run in "ab":
        store(workspace, run, rows.assign(folder=f"runs/{run}/" + rows.mood))
    results = comparison.differences(workspace, "a", "b")[1]
    assert results.condition[0] == "mood calm, heat 0.1, salted True"
    assert results.a.tolist() == pytest.approx([k / 10 for k in range(8)])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("10_predictions", {"dataset", "system"}),
        ("22_grids", {"dataset", "system", "test", "seed", "released_order"}),
        ("31_lstm", {"dataset", "task", "beam", "future_cost", "seed"}),
        ("61_faults", {"fault"}),
    ],
)
def test_the_conditions_of_the_stored_records_are_found(name, expected):
    records = tables.read_records(Path(__file__).parents[2] / f"figures/full/records/{name}.parquet")
    assert set(comparison.conditions(records, records)) == expected


@pytest.mark.parametrize(("files", "n"), [({"corpus": "2"}, 0), ({"corpus": "1"}, 4), ({"backbone": "2"}, 4), ({}, 4)])
def test_runs_on_different_files_share_no_examples(workspace, files, n):
    (workspace / "config.json").write_text("{}")
    rows, parameters = pd.DataFrame({"id": range(4), "tau": 0.5}), {"corpus": "mine.txt", "backbone": str(workspace)}
    store(workspace, "a", rows, parameters=parameters, files={"corpus": "1", "backbone": "1"})
    store(workspace, "b", rows, parameters=parameters, **({"files": files} if files else {}))
    changes, results = comparison.differences(workspace, "a", "b")
    assert results.n.tolist() == [n] and any("10.corpus" in change for change in changes) == (n == 0)
