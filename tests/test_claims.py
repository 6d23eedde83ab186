import math
import shutil
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from reorderlib.errors import Unavailable
from reorderlib.lab import claims, measures, tables
from reorderlib.stats import Estimate

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("low", "high", "holds", "expected"),
    [
        (0.1, 0.2, claims.above(0), "reproduced"),
        (0.0, 0.2, claims.above(0), "inconclusive"),
        (0.0, 0.0, claims.above(0), "inconclusive"),
        (0.1 + 0.2 - 0.3, 0.1, claims.above(0), "inconclusive"),
        (0.1 + 0.2 - 0.3, 0.1, claims.below(0), "inconclusive"),
        (-0.1, 0.3 - 0.2 - 0.1, claims.below(0), "inconclusive"),
        (-0.2, -0.1, claims.above(0), "contradicted"),
        (-0.2, -0.1, claims.below(0), "reproduced"),
        (0.72, 0.78, (0.7, 0.8), "reproduced"),
        (0.6, 0.9, (0.7, 0.8), "inconclusive"),
        (0.81, 0.9, (0.7, 0.8), "contradicted"),
    ],
)
def test_the_rule(low, high, holds, expected):
    assert claims.verdict(Estimate((low + high) / 2, low, high, 10), holds) == expected


def test_a_gap_pairs_examples_and_resamples_their_sources():
    a = pd.DataFrame({"id": ["x#0", "x#1", "y#0", "only in a"], "correct": [1, 1, 0, 1]})
    b = pd.DataFrame({"id": ["y#0", "x#1", "x#0"], "correct": [0, 0, 1]})
    found = measures.gap(a, b)
    assert (found.value, found.n) == (pytest.approx(1 / 3), 2)
    with pytest.raises(Unavailable, match="no example in common"):
        measures.gap(a[3:], b)


def test_pairs_from_one_source_do_not_narrow_an_unpaired_gap():
    a, b = (pd.DataFrame({"id": range(400), "correct": wins * 100}) for wins in ([0, 1, 0, 1], [0, 0, 0, 1]))
    copies = [pd.concat(side.assign(pair=k) for k in range(9)) for side in (a, b)]
    found = measures.unpaired_gap(*copies)
    assert (found.value, found.n) == (0.25, 800)
    assert found.high - found.low == pytest.approx(2 * 1.96 * ((0.25 + 0.1875) / 400) ** 0.5, rel=0.1)


def test_datasets_can_weigh_equally_whatever_their_size():
    rows = pd.DataFrame({"id": range(1000), "dataset": ["small"] * 100 + ["large"] * 900})
    wins, losses = rows.assign(correct=[0, 1] * 50 + [1] * 900), rows.assign(correct=0)
    assert measures.mean(wins).value == 0.95
    for found in (measures.mean(wins, by_dataset=True), measures.gap(wins, losses, by_dataset=True)):
        assert found.value == 0.75
        assert found.high - found.low == pytest.approx(1.96 * (0.25 / 100) ** 0.5, rel=0.1)  # half the small one's
    assert measures.unpaired_gap(losses, wins, by_dataset=True).value == -0.75


def test_a_sweep_has_the_interval_of_a_paired_t_test():
    low, high = [0.5, 0.6, 0.55], [0.7, 0.65, 0.8]
    rows = pd.DataFrame({"seed": [0, 1, 2] * 2, "level": [64] * 3 + [8] * 3, "correct": high + low})
    assert measures.sweep_gap(rows)[1:3] == pytest.approx(ttest_rel(high, low).confidence_interval())


def test_missing_records_are_not_tested_and_say_why(tmp_path):
    tables.write_records(pd.DataFrame({"id": [1], "system": ["a"]}), tmp_path / "figures/full/records/20_x.parquet")
    for name, reason in {"20_x": "has no system 'b'", "21_x": "notebook 21 has no records"}.items():
        claim = claims.Claim("", ("", ""), "accuracy", lambda read, name=name: measures.mean(read(name, system="b")))
        row = claims.judge(claim, claims.Records(tmp_path, "full"))
        assert row["verdict"] == "not tested"
        assert reason in row["rule"]


def run_ledger(root):
    namespace = {}
    for cell in nbformat.read(root / "notebooks/90_claims.ipynb", 4).cells:
        if cell.cell_type == "code" and not cell.source.startswith("show("):
            exec(cell.source, namespace)
            namespace |= {"profile": "full", "show": lambda paper: None}
    return pd.read_csv(root / "figures/full/claims.csv").set_index("claim")


@pytest.mark.slow
def test_the_committed_ledger_follows_from_the_records_and_flips_with_them(workspace):
    shutil.copytree(ROOT / "notebooks", workspace / "notebooks", dirs_exist_ok=True)
    shutil.copytree(ROOT / "figures/full/records", workspace / "figures/full/records")
    file, claim = workspace / "figures/full/records/31_ngram.parquet", "The future cost helps the n-gram"
    records = tables.read_records(file)
    tables.write_records(records.assign(future_cost=records.future_cost ^ (records.beam == 64)), file)
    flipped, committed = run_ledger(workspace), pd.read_csv(ROOT / "figures/full/claims.csv").set_index("claim")

    assert (committed.verdict[claim], flipped.verdict[claim]) == ("reproduced", "contradicted")
    assert math.isclose(committed.ours[claim], -flipped.ours[claim])
    untouched = committed.notebook != 31
    pd.testing.assert_frame_equal(flipped[untouched], committed[untouched], rtol=1e-4)
    assert len(committed) >= 30
    assert committed[["published", "source", "setup", "rule"]].notna().all(axis=None)
