"""`reorderlib train`, and the how-to that shows it."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from reorderlib import coherence, data, sentences, training
from reorderlib.cli import tasks, train
from reorderlib.cli.main import main

PAGE = Path(__file__).parents[2] / "docs/how-to/train-on-my-corpus.md"
EASY = ["easy.txt", "--learning-rate", "0.005", "--epochs", "8"]  # at a higher rate, learning is a matter of luck


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    """Texts whose order even a tiny model can learn."""
    monkeypatch.chdir(tmp_path)
    Path("easy.txt").write_text("\n\n".join(f"Morning {k}.\nThe rain came.\nGood night all." for k in range(40)))


def weights(folder):
    return list(sentences.ReBart.load(folder).parameters())


@pytest.mark.parametrize(("task", "start"), [("order", "tiny:bart"), ("score", "tiny:bert")])
def test_it_learns_and_reports_what_the_saved_model_scores_on_test(task, start, capsys):
    assert main(["train", *EASY, "--task", task, "--from", start, "--output", "mine"]) == 0
    out, err = capsys.readouterr()
    assert "30 for train, 4 for dev, 6 for test" in err and "Step 4 of 32" in err
    test = tasks.examples({"test": data.load("easy.txt", "test")}, 6)["test"]
    if task == "order":
        untrained, trained = sentences.ReBart(start), sentences.ReBart.load("mine")
        before, after = (sentences.evaluate(model, test).tau.mean() for model in (untrained, trained))
    else:
        untrained, trained = coherence.CoherenceModel(start, adapter_rank=16), coherence.CoherenceModel.load("mine")
        before, after = (coherence.evaluate(m, coherence.make_pairs(test)).correct.mean() for m in (untrained, trained))
    assert after > before
    row = rf" 6 .* {before:.3f} \[.* {after:.3f} \[.* \+{after - before:.3f} \["
    card = Path("mine/README.md").read_text()
    assert re.search(row, out) and re.search(row, card)
    assert str(Path.cwd()) not in card and "Morning" not in card
    assert sorted(os.listdir()) == ["easy.txt", "mine"]


def test_a_model_that_is_worse_on_dev_is_never_saved(capsys, monkeypatch):
    assert main(["train", *EASY, "--from", "tiny:bart", "--output", "good"]) == 0

    def ruin(self, model, *_):
        for name, p in model.named_parameters():
            if "lora_B" in name:
                p.data.zero_()

    monkeypatch.setattr(tasks.Ordering, "fit", ruin)
    assert main(["train", *EASY, "--from", "good", "--output", "further"]) == 0
    assert "the start's weights are kept" in capsys.readouterr().out
    assert all(map(torch.equal, weights("further"), weights("good")))


def test_after_an_interruption_the_same_command_ends_with_the_same_weights(monkeypatch, capsys):
    command, steps = ["train", *EASY, "--epochs", "3", "--from", "tiny:bart", "--output"], iter(range(99))
    assert main([*command, "whole"]) == 0

    def interrupted(*args, backward=training._backward):
        if next(steps) == 3:
            raise KeyboardInterrupt
        return backward(*args)

    monkeypatch.setattr(training, "_backward", interrupted)
    monkeypatch.setitem(training.train.__kwdefaults__, "checkpoint_seconds", 0)
    assert main([*command, "resumed"]) == 130
    assert "goes on from" in capsys.readouterr().err
    assert main([*command, "resumed"]) == 0
    assert "Step 2 of" not in capsys.readouterr().err
    assert all(map(torch.equal, weights("resumed"), weights("whole")))
    assert not Path("resumed.checkpoint").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["few.txt"], "too few documents"),
        (["easy.txt", "--output", "."], "already holds"),
        (["easy.txt", "--epochs", "nan"], "positive"),
        (["easy.txt", "--longest", "1"], "--longest must be at least 2"),
        (["sample", "--column", "text"], "named corpus"),
        (["easy.txt", "--from", "tiny:bert"], "BART or T5"),
        (["easy.txt", "--from", "scorer"], "holds a coherence model"),
        (["long.txt", "--longest", "50"], "markers for 40"),
    ],
)
def test_what_cannot_work_is_refused_before_training(arguments, cause, capsys, monkeypatch):
    Path("few.txt").write_text("One here.\nTwo here.\n\nThree here.\nFour here.")
    Path("long.txt").write_text("\n\n".join("\n".join(f"Line {k} of {d}." for k in range(45)) for d in range(20)))
    coherence.CoherenceModel("tiny:bert").save("scorer")
    monkeypatch.delattr(training, "train")
    assert main(["train", "--from", "tiny:bart", "--output", "mine", *arguments]) == 2
    assert cause in capsys.readouterr().err
    assert not Path("mine").exists()


@pytest.mark.slow
def test_two_processes_train_one_model_and_report_once():
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    command = ["--nproc-per-node=2", "-m", "reorderlib", "train", *EASY, "--from", "tiny:bart", "--output", "mine"]
    on_cpu = os.environ | {"ACCELERATE_USE_CPU": "true"}
    done = subprocess.run([*launch, *command], env=on_cpu, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Training took") == done.stderr.count("Step 4 of") == 1
    assert "broadcast_buffers" not in done.stderr
    assert sentences.evaluate(sentences.ReBart.load("mine"), data.load("easy.txt", "test")).tau.mean() > 0.5


def test_the_commands_of_the_how_to_run(monkeypatch, texts):
    sentences.ReBart("tiny:bart", sentences.Settings(adapter_rank=2)).save("tiny-orderer")
    coherence.CoherenceModel("tiny:bert", adapter_rank=2).save("tiny-scorer")
    monkeypatch.setitem(train.STARTS, "score", "tiny-scorer")
    Path("easy.txt").rename("my-texts.txt")
    Path("draft.txt").write_text("\n".join(texts[0]))
    page = re.sub("packaged:rebart-base|facebook/bart-base", "tiny-orderer", PAGE.read_text(encoding="utf-8"))
    commands = re.findall(r"^reorderlib (.*)", page, re.MULTILINE)
    assert len(commands) >= 4
    for command in commands:
        arguments = shlex.split(command, comments=True)
        assert main(arguments + (["--epochs", "1"] if arguments[0] == "train" else [])) == 0, command
