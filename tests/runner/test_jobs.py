"""Several notebooks at once, and what a run leaves alone or computes again. The texts are model-written."""

import json
import threading
import time
from pathlib import Path

import nbformat
import pytest
from filelock import FileLock
from made_notebooks import write

from reorderlib.cli.main import main
from reorderlib.lab import settings
from reorderlib.lab.parameters import Job
from reorderlib.runner import preflight, process, schedule
from reorderlib.runner.plan import plan

ROOT = Path(__file__).parents[2]
START = 'import pandas as pd\nfrom reorderlib import data, lab\nnb = lab.Notebook("{}", globals())'
COUNT = """
@nb.step
def count(documents):
    return pd.DataFrame({"words": [len(data.render(documents[0].sentences).split())]})
nb.records("words", lambda: count(data.load(corpus)))
"""
REUSING = 'profile = "quick"\ncorpus = "sample"\nreuse = True'


def about(workspace, name, **metadata):
    notebook = nbformat.read(file := workspace / f"notebooks/{name}.ipynb", 4)
    notebook.metadata.reorderlib.update(metadata)
    nbformat.write(notebook, file)


def test_the_longest_chain_starts_first_and_nothing_starts_before_what_it_needs():
    def job(number, minutes, needs=(), **more):
        return Job(Path(f"{number}_a.ipynb"), {}, list(needs), {"quick": minutes}, {}, **more)

    short, needed, long, needing, last = jobs = [
        *(job("01", 1), job("02", 1), job("03", 3)),
        *(job("04", 5, ["02"]), job("90", 9, sums_up=True)),
    ]
    assert schedule.next_job(jobs, [], 1) is short
    assert schedule.next_job(jobs, [], 2) is needed
    assert schedule.next_job([short, long, needing, last], [needed], 2) is long
    assert schedule.next_job([short, needing, last], [needed, long], 2) is None
    assert schedule.next_job([last], [short], 2) is None
    assert schedule.next_job([last], [], 2) is last


@pytest.mark.parametrize(
    ("cores", "gigabytes", "jobs"), [(2, 7.6, 2), (8, 7.6, 2), (2, 3, 1), (1, 64, 1), (64, 256, 4)]
)
def test_the_default_fits_the_cores_and_the_memory(monkeypatch, cores, gigabytes, jobs):
    monkeypatch.setenv("ACCELERATE_USE_CPU", "true")
    monkeypatch.setattr(schedule, "cores", lambda: cores)
    memory = schedule.psutil.virtual_memory()._replace(total=gigabytes * 2**30)
    monkeypatch.setattr(schedule.psutil, "virtual_memory", lambda: memory)
    assert schedule.default_jobs() == jobs


@pytest.mark.slow
def test_two_notebooks_run_at_once_and_a_failure_starts_no_other(workspace, capsys):
    meet = "import os, time\nopen('{}', 'w').close()\nwhile not os.path.exists('{}'): time.sleep(0.05)"
    write(workspace, "01_a", meet.format("a", "b"), "1 / 0")
    write(workspace, "02_b", meet.format("b", "a"))
    write(workspace, "03_c", needs=["01"])
    assert main(["run", "--jobs", "2"]) == 1
    ran = json.loads((workspace / "runs/quick/run.json").read_text())["notebooks"]
    assert [(entry["name"], entry["status"]) for entry in ran] == [("01_a", "failed"), ("02_b", "ok")]


@pytest.mark.parametrize("number", ["11", "12", "13", "14", "15", "50"])
def test_an_analysis_of_the_packaged_model_runs_alone(number):
    assert [job.number for job in plan(ROOT, "quick", [number])] == [number]


@pytest.mark.parametrize("number", ["11", "13"])  # 11 also has a stored part
def test_an_analysis_takes_the_model_that_the_user_has_set_up(number):
    for override in ("10.recipes.marker.steps=9", "recipes.marker.steps=9", "packaged_model="):
        training, analysis = plan(ROOT, "quick", [number], [override])
        assert (training.number, analysis.values["packaged_model"]) == ("10", "")


@pytest.mark.slow
def test_a_changed_file_is_read_again_and_the_run_says_what_it_computed(workspace, capsys):
    write(workspace, "01_a", START.format("01"), COUNT, parameters=REUSING)
    write(workspace, "02_b", START.format("02"), 'print(nb.read("01_words").words[0])', needs=["01"])
    about(workspace, "02_b", records_suffice=True)
    for text, source in [("One two.", "Computed now"), ("One two three.", "Computed now"), ("One two.", "Redrawn")]:
        (workspace / "texts").mkdir(exist_ok=True)
        (workspace / "texts/mine.txt").write_text(text)
        assert main(["run", "02", "--set", "01.corpus=texts"]) == 0  # a bare folder's name is a path too
        said = nbformat.read(workspace / "runs/quick/02_b.ipynb", 4).cells[-1].outputs[0].text
        assert int(said) == len(text.split())
        assert any(line.startswith(source) and line.endswith(": 01") for line in capsys.readouterr().out.splitlines())
    saved = settings.read(workspace / "figures/quick", "01")
    assert saved["private"] and saved["command"] == "reorderlib run --profile quick 01 --set 01.corpus=texts"

    assert main(["run", "02"]) == 2
    assert "last ran on your own files" in capsys.readouterr().err
    assert main(["run", "01"]) == 0
    assert [job.number for job in plan(workspace, "quick", ["02"])] == ["02"]  # its stored records suffice


def test_a_saved_command_holds_no_pasted_text():
    jobs = plan(ROOT, "quick", ["50"], ["text=A secret.", "seed=3"], "mine")
    again = "reorderlib run --profile quick --name mine 50 --set '50.text=YOUR TEXT' --set 50.seed=3"
    assert process.command(jobs[0], jobs) == again


@pytest.mark.slow
def test_a_run_that_has_waited_says_whose_results_it_replaces(workspace, capsys):
    write(workspace, "01_a")
    (workspace / "runs/quick").mkdir(parents=True)
    with FileLock(workspace / "runs/quick/run.lock"):
        (second := threading.Thread(target=main, args=(["run", "--set", "steps=2"],))).start()
        while "Waiting for another run" not in capsys.readouterr().out:
            assert second.is_alive()
            time.sleep(0.05)
        settings.write(workspace / "figures/quick", "01", {"parameters": {"steps": 1}, "captions": {}})
    second.join()
    assert "steps: 1 -> 2" in capsys.readouterr().out


def test_under_full_a_missing_corpus_leads_to_a_redrawing_unless_something_is_set(workspace):
    costly = 'profile = "quick"\nstored = True\nseed = 0\ncorpus = "{}"'
    write(workspace, "01_a", parameters=costly.format("no such corpus"))
    write(workspace, "02_b", parameters=costly.format("sample"), needs=["01"])
    write(workspace, "03_c", parameters=costly.format("sample"))
    (workspace / "notebooks/profiles/full.yml").write_text("{1: &a {stored: false}, 2: *a, 3: *a}")
    assert len(preflight.check_inputs(jobs := plan(workspace, "full"))) == 2
    assert [job.values["stored"] for job in jobs] == [True, True, False]
    assert main(["run", "--check", "--profile", "full", "--set", "seed=1"]) == 2


def test_a_model_that_stored_results_stand_for_is_not_fetched(workspace):
    write(workspace, "01_a", parameters='profile = "quick"\nreuse = True\nmodel = "./no/such/model"')
    statuses = [main(["run", "--check", *more]) for more in ([], ["--set", "reuse=false"], ["--set", "model=./no/x"])]
    assert statuses == [0, 2, 2]
