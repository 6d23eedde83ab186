"""Named runs, and `reorderlib compare`."""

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
        rows = words.evaluate(answers, gold).assign(beam=4)
        tables.write_records(rows, workspace / "figures" / run / "records/31_ngram.parquet")
    [row] = comparison.differences(workspace, "a", "b")[1].itertuples()
    assert (row.condition, row.metric, row.b) == ("beam 4", "bleu", pytest.approx(100))
    assert row.value == pytest.approx(100 - row.a) and row.a < 30
