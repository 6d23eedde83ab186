import ast
import json
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from notebook_runs import WITH_STORED

from reorderlib.cli.main import main
from reorderlib.lab import tables
from reorderlib.runner.outputs import code_digest

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_committed_outputs_are_those_of_the_code(path):
    notebook = nbformat.read(path, 4)
    stale = f"the outputs are older than the code: run ./run_all.sh --publish {path.name[:2]}"
    assert notebook.metadata.reorderlib.get("outputs_of") == code_digest(notebook), stale
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output.get("name") == "stderr"]
    for link in re.findall(r"\]\((\w+\.ipynb)\)", "".join(cell.source for cell in notebook.cells)):
        assert (path.parent / link).exists()


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_every_training_with_a_recipe_or_epochs_keeps_a_checkpoint(path):
    code = "\n".join(cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code")
    calls = [ast.unparse(node) for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Call)]
    trainings = [call for call in calls if re.match(r"\w+\.fit\(.*\b(recipe|plan|steps|epochs|Recipe)\b", call)]
    assert not [call for call in trainings if "checkpoint=" not in call]


def test_the_stored_records_are_small_and_hold_no_text():
    files = list(ROOT.glob("figures/full/records/**/*.parquet"))
    assert 0 < sum(file.stat().st_size for file in files) < 15e6
    for records in map(tables.read_records, files):
        settings = [json.loads(text) for text in set(records.pop("settings") if "settings" in records else ())]
        assert all(len(text) < 70 for text in re.findall(r'"([^"]*)"', json.dumps(settings).replace("\\", "")))
        assert all(len(cell) < 70 for cell in records.to_numpy().flat if isinstance(cell, str))


@pytest.mark.slow
def test_every_notebook_runs_under_paper_with_tiny_models_corpora_and_sizes(paper_run):
    ran = json.loads((paper_run / "runs/paper/run.json").read_text())["notebooks"]
    assert [(entry["name"], entry["status"]) for entry in ran] == [(path.stem, "ok") for path in NOTEBOOKS]
    used = json.loads((paper_run / "figures/paper/18_settings.json").read_text())["parameters"]
    assert (used["settings"]["markers"], used["recipe"]["batch_size"], used["stored"]) == ("new", 32, False)


@pytest.mark.slow
def test_no_run_of_tiny_models_downloads_anything(smoke_run, paper_run, stored_run):
    cache = smoke_run.parent / "cache"  # the three runs share it
    assert [path.name for path in cache.iterdir() if not path.name.startswith("tiny-")] == []


@pytest.mark.slow
def test_every_notebook_runs_under_smoke(smoke_run):
    ran = json.loads((smoke_run / "runs/smoke/run.json").read_text())["notebooks"]
    assert [(entry["name"], entry["status"]) for entry in ran] == [(path.stem, "ok") for path in NOTEBOOKS]
    for path in NOTEBOOKS:
        cells = nbformat.read(smoke_run / "runs/smoke" / path.name, 4).cells
        assert sum("exercise" in cell.metadata.get("tags", []) for cell in cells) >= 2
        assert not [output for cell in cells for output in cell.get("outputs", []) if output.get("name") == "stderr"]
        assert list(smoke_run.glob(f"figures/smoke/{path.name[:2]}_*.pdf"))
        assert len(tables.read_records(smoke_run / f"figures/smoke/records/{path.name[:2]}_scores.parquet"))
    scores = pd.read_csv(smoke_run / "figures/smoke/scores.csv")
    assert list(scores) == ["task", "dataset", "system", "metric", "value", "low", "high", "n"]
    assert scores.notna().all(axis=None)
    assert not scores.duplicated(["task", "dataset", "system", "metric"]).any()


@pytest.mark.slow
def test_run_all_draws_the_committed_results_from_the_stored_records(stored_run):
    scores, committed = (
        pd.read_csv(stored_run / "figures/smoke/scores.csv"),
        pd.read_csv(ROOT / "figures/full/scores.csv"),
    )
    redrawn = scores[scores.task.str.endswith(" (stored full run)")]
    redrawn = redrawn.assign(task=redrawn.task.str.removesuffix(" (stored full run)"))
    assert len(redrawn.merge(committed)) == len(redrawn) > 300
    for number in WITH_STORED:
        names = [
            {file.name for file in folder.glob(f"{number}_*.png")}
            for folder in (ROOT / "figures/full", stored_run / "figures/smoke")
        ]
        assert names[0] == names[1]


@pytest.mark.slow
def test_order_uses_the_model_that_the_run_kept(smoke_run, monkeypatch, capsys):
    monkeypatch.chdir(smoke_run)
    Path("mine.txt").write_text("We left.\nIt rained.\nIt rained.\n\nAlone.\n")
    assert main(["order", "mine.txt", "--profile", "quick"]) == 2
    assert "`reorderlib run --profile quick` makes one" in capsys.readouterr().err
    assert main(["order", "mine.txt", "--profile", "smoke", "--json", "--shuffled"]) == 0
    three, one = map(json.loads, capsys.readouterr().out.splitlines())
    assert three["sentences"] == [["We left.", "It rained.", "It rained."][k] for k in three["order"]]
    assert 1 / 6 <= three["confidence"] < one["confidence"] == 1


def test_evaluate_reports_invalid_answers_apart_and_loads_no_torch():
    rows = [
        {"gold": "2 0 1", "predictions": ["2 0 1", "0 1 2"]},
        {"gold": [0, 1, 2], "predicted": [2, 1, 0]},
        {"gold": "0 1 2 3 4", "predictions": ["0 1"]},
        {"gold": "0 1", "predictions": ["0 the"]},
    ]
    code = "import sys, reorderlib.cli.main as c; c.main(['evaluate', '--json']); assert 'torch' not in sys.modules"
    lines = "\n".join(map(json.dumps, rows))
    report = json.loads(subprocess.check_output([sys.executable, "-c", code], input=lines, text=True))
    assert (report["valid"], report["invalid_lines"]) == (2, [3, 4])
    assert [report["metrics"][name]["value"] for name in ("accuracy", "pmr", "tau")] == pytest.approx([4 / 6, 0.5, 0])
