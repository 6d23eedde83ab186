"""A user's own experiments: one key changed, a profile of their own, named runs, and comparing them."""

import shutil
import subprocess
from pathlib import Path

import pytest
from test_runner import write

from reorderlib import words
from reorderlib.lab import cli, comparison, preflight, profiles, tables

ROOT = Path(__file__).parents[1]
RUN = """
import pandas as pd
from reorderlib import lab
rows = pd.DataFrame({"id": range(10 * steps), "system": "ours", "tau": rate})
nb = lab.Notebook("01", globals())
nb.table(nb.records("orders", lambda: rows.assign(tau=rows.tau + rows.id / 100)), "orders", "Orders")
"""


def test_one_key_of_a_mapping_changes_and_the_rest_stay():
    [plain] = profiles.plan(ROOT, "smoke", ["10"])
    [job] = profiles.plan(ROOT, "smoke", ["10"], ["recipes.marker.steps=200", "10.recipes.marker.learning_rate=1e-3"])
    assert list(profiles.changes(plain.values, job.values)) == [  # the profile's second_recipes is the same mapping
        "recipes.marker.steps: 4 -> 200",
        "recipes.marker.learning_rate: None -> 0.001",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("10 --set recipes.markr.steps=2", "did you mean 'marker'"),
        ("10 --set recipes.marker.stpes=2", "stpes"),
        ("10 --set seed.x=2", "no mapping"),
        ("10 --set recipes={marker:{batch_size:2}}", "recipes"),
        ("10 --set settings={}", "`settings` has no entry"),
        ("20 --profile full --set table={}", "table lacks causal_models"),
        ("40 --profile paper --processes 2", "recipe.batch_size is 1, too few"),
        ("10 --name Full", "is taken"),
        ("10 --name ../x", "use letters"),
        ("10 --name cache", "is taken"),
    ],
)
def test_a_mistake_is_refused_before_the_run(arguments, message, capsys):
    assert cli.main(["run", "--check", "--workspace", str(ROOT), *arguments.replace(":", ":\t").split(" ")]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("profile", ["smoke", "quick", "full", "paper"])
def test_our_profiles_pass_the_preflight_until_a_batch_cannot_be_shared(profile):
    preflight.check_parameters(jobs := profiles.plan(ROOT, profile))
    with pytest.raises(ValueError, match="too few"):
        preflight.check_parameters(jobs, processes=100)


@pytest.mark.parametrize("profile", ["smoke", "quick", "full", "paper"])
def test_a_copy_of_a_profile_of_the_first_release_passes_the_preflight(profile, tmp_path):
    command = ["git", "show", f"22b0ae7:notebooks/profiles/{profile}.yml"]
    if not shutil.which("git") or (shown := subprocess.run(command, cwd=ROOT, capture_output=True)).returncode:
        pytest.skip("this copy lacks the git history")
    (mine := tmp_path / "mine.yml").write_bytes(shown.stdout)
    preflight.check_parameters(profiles.plan(ROOT, str(mine)))


@pytest.mark.slow
def test_named_runs_stay_apart_and_are_compared_on_shared_examples(workspace, capsys):
    write(workspace, "01_a", RUN)
    (workspace / "mine.yml").write_text('"01": {steps: 2}')
    assert cli.main(["run", "--name", "base"]) == 0
    assert cli.main(["run", "--profile", "mine.yml", "--set", "rate=0.35"]) == 0
    assert "Device: " in (said := capsys.readouterr().out) and "replaces" not in said
    assert sorted(folder.name for folder in (workspace / "figures").iterdir()) == ["base", "mine"]
    assert "profile: quick, run base" in (workspace / "figures/base/01_orders.md").read_text()

    changes, results = comparison.differences(workspace, "base", "mine")
    assert changes == ["01.steps: 1 -> 2", "01.rate: 0.1 -> 0.35"]
    [row] = results.itertuples()
    assert (row.condition, row.metric, row.n) == ("ours", "tau", 10)
    assert (row.a, row.b, row.value) == pytest.approx((0.145, 0.395, 0.25))
    assert cli.main(["compare", "base", "mine"]) == 0
    assert "0.250" in capsys.readouterr().out
    assert cli.main(["compare", "base", "other"]) == 2
    assert "there are base, mine" in capsys.readouterr().err

    assert cli.main(["run", "--name", "base", "--set", "steps=3"]) == 0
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
