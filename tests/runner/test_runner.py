import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from made_notebooks import PARAMETERS, write

from reorderlib import lab
from reorderlib.cli.main import main
from reorderlib.lab import parameters
from reorderlib.runner import outputs
from reorderlib.runner.plan import plan


def test_a_plan_has_what_is_needed_and_typed_overrides(workspace):
    write(workspace, "01_a")
    write(workspace, "02_b")
    write(workspace, "03_c", needs=["01"])
    write(workspace, "04_d", needs=["03"])
    (workspace / "my.txt").write_text("One.")
    jobs = plan(workspace, "quick", ["4"], ["flag=false", "03.rate=1e-4", "corpus=my.txt"])
    assert [job.number for job in jobs] == ["01", "03", "04"]
    assert jobs[1].parameters == {"profile": "quick", "flag": False, "rate": 1e-4, "corpus": str(workspace / "my.txt")}
    assert "rate" not in jobs[2].parameters


def test_the_file_for_notebook_50_does_not_retrain_its_models():
    jobs = plan(Path(__file__).parents[2], "quick", ["50"], ["corpus=mine", "seed=3", "sizes.longest_test=5"])
    given = {job.number: set(job.parameters) - {"profile"} for job in jobs}
    assert given == {"40": {"sizes"}, "50": {"corpus", "seed", "packaged_coherence_model"}}


def test_your_own_text_trains_only_the_models_that_it_will_use(tmp_path):
    def planned(*overrides, profile="quick"):
        return " ".join(job.number for job in plan(Path(__file__).parents[2], profile, ["50"], overrides))

    (mine := tmp_path / "mine.txt").write_text("One. Two.")
    (profile := tmp_path / "mine.yml").write_text(json.dumps({"40": {"corpus": str(mine)}}))
    assert planned() == planned(f"corpus={mine}") == "50"
    assert planned("packaged_model=") == planned(f"10.corpus={mine}") == "10 50"
    assert planned("packaged_coherence_model=") == planned(profile=str(profile)) == "40 50"
    assert planned(profile="paper") == "10 40 50"


def test_a_file_is_checked_with_its_reading_options(workspace, capsys):
    write(workspace, "01_a", parameters=PARAMETERS + "\nreading = {}")
    (workspace / "my.csv").write_text("letter\nWe hid.")
    check = ["run", "--check", "--set", "corpus=my.csv", "--set"]
    statuses = [main([*check, f"reading={text}"]) for text in ("{column: letter}", "{}", "{colum: letter}")]
    assert statuses == [0, 2, 2]
    assert "'colum'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--profile", "quik"], "did you mean 'quick'"),
        (["--profile", "typo"], "has no parameter 'stpes'"),
        (["77"], "no notebook 77"),
        (["--set", "step=3"], "did you mean 'steps'"),
        (["--set", "steps=many"], "steps takes"),
        (["--set", "corpus=nowhere"], "neither a corpus nor a file"),
        (["--set", "model=./no/such/folder"], "could not be fetched"),
        (["--publish", "--set", "steps=2"], "without --set"),
    ],
)
def test_mistakes_are_caught_before_anything_runs(workspace, capsys, arguments, message):
    write(workspace, "01_a")
    (workspace / "notebooks/profiles/typo.yml").write_text('"01": {stpes: 2}')
    assert main(["run", *arguments]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert not list(workspace.glob("runs/*/*.ipynb"))


@pytest.mark.parametrize("text", ["", "<<<<<<< HEAD", "[]", '{"worksheets": []}'])
def test_a_file_that_is_no_notebook_is_named(workspace, text):
    (workspace / "notebooks/01_a.ipynb").write_text(text)
    with pytest.raises(ValueError, match=r"01_a\.ipynb is not a Jupyter notebook"):
        plan(workspace, "quick")


def test_naming_a_profile_by_hand_does_not_overwrite_its_results(workspace, capsys):
    write(workspace, "01_a")
    (workspace / "notebooks/profiles/full.yml").write_text("1: {steps: 900}")
    by_hand = parameters.read_job(workspace / "notebooks/01_a.ipynb").defaults | {"profile": "full"}
    lab.Notebook("01", by_hand)
    assert "none of that profile's parameters" in capsys.readouterr().out
    lab.Notebook("01", by_hand | {"steps": 900}).records("x", lambda: pd.DataFrame({"id": [1]}))
    with pytest.raises(ValueError, match="would overwrite the results in figures/full"):
        lab.Notebook("01", by_hand)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("1 / 0", "code cell 2 (1 / 0): ZeroDivisionError"),
        ("import sys; sys.exit(0)", "code cell 2 (import sys; sys.exit(0)): SystemExit"),
        ("import os; os._exit(9)", "code cell 2 (import os; os._exit(9)) did not finish"),
        ("import os, time\ntime.sleep(1)\nos._exit(9)", "code cell 2 (import os, time) did not finish"),
        ("import ipywidgets; ipywidgets.interact(lambda x: 1 / 0, x=3);", "ZeroDivisionError"),
    ],
)
def test_a_failure_names_notebook_cell_and_output(workspace, capsys, cell, message):
    write(workspace, "01_a", cell, "print('after')")
    assert main(["run"]) == 1
    error = capsys.readouterr().err
    assert message in error
    assert str(workspace / "runs/quick/01_a.ipynb") in error
    assert json.loads((workspace / "runs/quick/run.json").read_text())["notebooks"][0]["status"] == "failed"


@pytest.mark.slow
def test_a_widgets_output_is_not_echoed_to_the_kernel(workspace):
    """The echo can hang a run, at random."""
    fill = "import ipywidgets\nbox = ipywidgets.Output()\nwith box: print('inside')"
    write(workspace, "01_a", fill, "pass", "assert not box.outputs")
    assert main(["run"]) == 0


@pytest.mark.slow
def test_parameters_below_stored_are_idle_until_it_is_false(workspace):
    write(workspace, "01_a")
    write(workspace, "02_b", needs=["01"], parameters='profile = "quick"\nstored = True\ncorpus = "no such corpus"')
    [job] = plan(workspace, "quick", ["2"])
    assert job.inputs() == ([], [], [])
    with pytest.raises(ValueError, match="add --set stored=false"):
        plan(workspace, "quick", ["2"], ["corpus=sample"])
    _, job = plan(workspace, "quick", ["2"], ["stored=false"])
    assert job.inputs()[0] == ["no such corpus"]


@pytest.mark.slow
def test_a_missing_stored_run_fails_and_says_how_to_make_it(workspace, capsys):
    start = 'from reorderlib import lab\nnb = lab.Notebook("01", globals())'
    write(workspace, "01_a", start, 'nb.records("x", list, stored=True)')
    assert main(["run"]) == 1
    assert "reorderlib run --profile full 01" in capsys.readouterr().err


def test_publishing_keeps_outputs_and_drops_timings(workspace):
    write(workspace, "01_a", "print(steps)")
    assert main(["run", "--publish"]) == 0
    text = (workspace / "notebooks/01_a.ipynb").read_text()
    notebook = nbformat.reads(text, 4)
    assert [len(notebook.cells), notebook.cells[1].outputs[0].text] == [2, "1\n"]
    assert "papermill" not in text
    assert notebook.metadata.reorderlib.outputs_of == outputs.code_digest(notebook)
    notebook.cells[1].source += " + 1"
    assert notebook.metadata.reorderlib.outputs_of != outputs.code_digest(notebook)


TRAINING = """
import os, pathlib, time
from reorderlib import data, sentences, training
from reorderlib.lab import cache

@cache.folder
def train(folder):
    model = sentences.ReBart("tiny:bart", sentences.Settings("pointer", dropout=dropout))
    def before_step(step, batch_at):
        print(step, file=open(f"steps{os.getenv('RANK', '')}", "a"))
        if step == 3 and os.path.exists("pause"):
            pathlib.Path("paused").write_text(str(os.getpid()))
            time.sleep(600)
    model.before_step = before_step
    examples = [d.sentences for d in data.load("sample")]
    recipe = training.Recipe(6, 4, 1e-3, precision="float32")
    training.train(model, examples, recipe, checkpoint=cache.checkpoint(), checkpoint_seconds=0)
    model.save(folder / "model")

dropout = rate
model = sentences.ReBart.load(train() / "model")
sentences.rebart.TOKEN_BUDGET = 200
print(*(f"{p.order} {p.log_probability:.2f}" for p in model.predict(data.load("sample", "test"))))
"""


def printed(workspace):
    return nbformat.read(workspace / "runs/quick/01_a.ipynb", 4).cells[-1].outputs[-1].text


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return state and not state.startswith("Z")


@pytest.mark.slow
def test_after_ctrl_c_or_a_kill_the_same_command_resumes_to_the_same_numbers(workspace):
    write(workspace, "01_a", TRAINING)
    folder = workspace / "notebooks"
    (folder / "pause").touch()
    for stop, status in ((signal.SIGINT, 130), (signal.SIGKILL, -9)):
        start = "import signal; signal.signal(2, signal.default_int_handler); import reorderlib.__main__"
        with subprocess.Popen([sys.executable, "-c", start, "run"]) as runner:
            while not ((folder / "paused").exists() and (kernel := (folder / "paused").read_text())):
                assert runner.poll() is None
                time.sleep(0.1)
            runner.send_signal(stop)
        assert runner.returncode == status
        deadline = time.monotonic() + 60
        while alive(kernel):
            assert time.monotonic() < deadline, "the kernel outlived the runner"
            time.sleep(0.1)
        (folder / "paused").unlink()
    (folder / "pause").unlink()
    assert main(["run"]) == 0
    assert (folder / "steps").read_text().split() == list("01233345")

    os.rename(workspace / "runs/cache", workspace / "resumed")
    assert main(["run"]) == 0
    resumed, whole = (next(workspace.glob(f"{f}/*/model/model.safetensors")) for f in ("resumed", "runs/cache"))
    assert resumed.read_bytes() == whole.read_bytes()


@pytest.mark.slow
def test_two_processes_train_and_predict_as_one_does(workspace, monkeypatch):
    from safetensors.torch import load_file

    monkeypatch.setenv("ACCELERATE_USE_CPU", "true")
    write(workspace, "01_a", TRAINING)
    assert main(["run", "--set", "rate=0.0"]) == 0
    alone = printed(workspace)
    os.rename(workspace / "runs/cache", workspace / "alone")
    assert main(["run", "--set", "rate=0.0", "--processes", "2", "--launch=--main_process_ip 127.0.0.1"]) == 0
    assert (workspace / "notebooks/steps1").read_text().split() == list("012345")
    assert printed(workspace) == alone
    one, two = (load_file(next(workspace.glob(f"{f}/*/model/model.safetensors"))) for f in ("alone", "runs/cache"))
    # The softmax ignores a key's bias, so its gradient is rounding noise, which Adam scales up.
    assert all((one[name] - two[name]).abs().max() < 1e-4 for name in one if "k_proj.bias" not in name)
