"""Two how-to pages, with a tiny model and the packaged texts in place of what must be downloaded."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

from reorderlib import data, sentences
from reorderlib.cli.main import main
from reorderlib.lab import tables

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/how-to/compare-my-system.md").read_text(encoding="utf-8")
PAGE += (ROOT / "docs/how-to/reproduce-a-figure.md").read_text(encoding="utf-8").partition("## Change a setting")[2]
STORED = "figures/full/records/10_predictions.parquet"
SWAPS = {
    "packaged:rebart-rocstories": "tiny-model",
    "rocstories|wsj": "sample",
    '"storycloze", "insted-wiki", "summeval"': '"sample-pairs"',
}


def blocks(language, swaps=SWAPS):
    text = PAGE
    for real, small in swaps.items():
        text = re.sub(real, small, text)
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A workspace with the page's first block as my_module.py."""
    main(["init", str(tmp_path)])
    (tmp_path / "my_module.py").write_text(blocks("python")[0])
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    sys.modules.pop("my_module", None)


def test_the_python_runs(folder):
    records = sentences.evaluate(sentences.ReBart("tiny:bart"), data.load("sample", "test"))
    tables.write_records(records.assign(dataset="sample", system="marker head (paper)"), folder / STORED)
    names = {}
    exec("\n".join(blocks("python")[1:]), names)
    assert names["difference"].value == pytest.approx(names["mine"].tau.mean() - records.tau.mean())
    assert pd.read_csv("mine.csv").system.tolist() == ["mine", "Re-BART"]
    assert len(names["pairs"]) and "accuracy" in set(names["table"].metric)


def test_the_stored_predictions_had_the_shuffles_that_the_page_gives_my_orderer(folder, corpora):
    names = {}
    exec(blocks("python", swaps={})[1], names)
    assert names["mine"].gold.tolist() == [list(gold) for gold in names["rebart"].gold]
    assert names["difference"].high < 0


def test_the_names_that_are_swapped_out_exist():
    assert {"rocstories", "wsj"} <= set(data.CORPORA)
    assert set(re.findall(r"[\w-]+", re.search(r"my_scorer, (\[.*\])", PAGE)[1])) <= set(data.pairs.PAIR_SETS)


def test_the_commands_run(folder, capsys):
    sentences.ReBart("tiny:bart").save("tiny-model")
    printed = {}
    for line in "".join(blocks("sh")).splitlines():
        command, _, output = line.partition(" > ")
        program, *arguments = shlex.split(command)
        if program == "my-system":  # it knows every answer
            for row in map(json.loads, Path(arguments[-1]).read_text().splitlines()):
                print(json.dumps(row | {"predicted": row["gold"]}))
        elif program == "./run_all.sh":
            # Other tests execute notebooks. Here the run is checked, and committed results stand in for its own.
            assert main(["run", *arguments, "--profile", "smoke", "--check"]) == 0
            name = arguments[arguments.index("--name") + 1] if "--name" in arguments else "quick"
            (folder / "figures" / name / "records").mkdir(parents=True)
            shutil.copy(ROOT / "figures/full/10_settings.json", folder / "figures" / name)
            shutil.copy(ROOT / STORED, folder / "figures" / name / "records")
        else:
            assert (program, main(arguments)) == ("reorderlib", 0)
        printed[arguments[0]] = capsys.readouterr().out
        if output:
            Path(output).write_text(printed[arguments[0]])
    assert re.search(r"tau +1\.000", printed["evaluate"])
    assert "marker head (paper)" in printed["compare"]
