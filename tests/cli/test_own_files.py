"""`order`, `check` and `score` on a user's files: getting them back, and long jobs. The texts are model-written."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reorderlib import data, sentences
from reorderlib.cli import streaming
from reorderlib.cli.main import main
from reorderlib.own_text import answers, checking, loading, ordering, scoring

DRAFT = "# Notes\r\n\r\nWe **hid**.  “It’s hail,” she said.\r\n\r\n1. Sit.\r\n2. Come in.\r\n"
REVERSED = "# Notes\r\n\r\n“It’s hail,” she said.  We **hid**.\r\n\r\n1. Come in.\r\n2. Sit.\r\n"
TABLE = (
    'system,score,summary\na,007,"It rained, hard. We hid. Bananas are yellow."\na,NA,It hailed. We ran.\nb,3,Alone.\n'
)


def fewer_letters(texts):
    return [-len("".join(text)) / 50 for text in texts]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(loading, "ORDERER", "tiny:bart")
    monkeypatch.setattr(loading, "scorer", lambda name, precision: fewer_letters)
    Path("draft.md").write_bytes(DRAFT.encode())
    Path("table.csv").write_text(TABLE)
    return lambda line: (main(line.split()), *capsys.readouterr())


@pytest.fixture
def reversing(monkeypatch):
    """The orderer reverses every document. The list has the sentences that it was given."""
    read = []

    def orders(model, documents, **options):
        read.extend(document.sentences for document in documents)
        return [[ordering.Choice(list(reversed(range(len(document)))), 0.5)] for document in documents]

    monkeypatch.setattr(answers, "orders", orders)
    return read


def fail_at_second_document(monkeypatch, function, error):
    real = getattr(answers, function)

    def failing(model, documents, **options):
        if any(document.id == "2" for document in documents):
            raise error
        return real(model, documents, **options)

    monkeypatch.setattr(streaming, "CHUNK", 1)
    monkeypatch.setattr(answers, function, failing)


def test_the_file_comes_back_in_its_own_place_with_its_permissions(run, reversing):
    Path("draft.md").chmod(0o600)
    status, out, _ = run("order draft.md --output draft.md --diff")
    assert (status, Path("draft.md").read_bytes()) == (0, REVERSED.encode())
    assert "-We **hid**.  “It’s hail,” she said.\r\n+“It’s hail,” she said.  We **hid**.\r\n" in out
    assert Path("draft.md").stat().st_mode & 0o777 == 0o600
    assert sorted(path.name for path in Path().iterdir()) == ["draft.md", "table.csv"]


def test_the_model_reads_plain_text_and_the_user_gets_their_own_back(run, reversing):
    assert "“It’s hail,” she said.\nWe hid.\n" in run("order draft.md")[1]
    run("order draft.md --diff")
    assert reversing == [["We hid.", '"It\'s hail," she said.'], ["Sit.", "Come in."]] * 2


@settings(max_examples=20)
@given(
    pieces=st.lists(st.sampled_from(["We *hid*.", " ", "  ", "\n", "\r\n\r\n", "\n- Café.", "\n# A\n", "“No.”"])),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_a_file_that_needs_no_change_comes_back_byte_for_byte(run, monkeypatch, pieces, encoding):
    monkeypatch.setattr(
        answers, "orders", lambda _, found, **__: [[ordering.Choice([*range(len(d))], 1)] for d in found]
    )
    Path("in.md").write_bytes(content := "".join(["It rained. We left.\n\n", *pieces]).encode(encoding))
    assert run("order in.md --output out.md --diff")[:2] == (0, "")
    assert Path("out.md").read_bytes() == content


def test_paragraphs_move_whole(run, reversing):
    Path("a.txt").write_text("We hid. It was dark.\n\nIt hailed. Hard.\n")
    run("order a.txt --unit paragraph --output b.txt")
    assert Path("b.txt").read_text() == "It hailed. Hard.\n\nWe hid. It was dark.\n"


def test_documents_of_one_sentence_get_a_note_and_an_id_stays_on_its_line(run):
    Path("a.jsonl").write_text('{"id": "a\\n# b", "text": "Alone."}\n{"id": "c", "text": "Too."}\n')
    _, out, err = run("order a.jsonl")
    assert out == "# a\\n# b: nothing to order\nAlone.\n\n# c: nothing to order\nToo.\n\n"
    assert "2 of 2 documents" in err and "fewer than two sentences" in err


def test_export_order_and_evaluate_connect(run):
    too_long = {"id": "long", "sentences": [f"Line {k}." for k in range(41)], "gold": list(range(41))}
    Path("test.jsonl").write_text(run("export sample --limit 5")[1] + json.dumps(too_long))
    assert run("order test.jsonl --json --output answers.jsonl")[0] == 2
    report = json.loads(run("evaluate answers.jsonl --json")[1])
    model = sentences.ReBart("tiny:bart")
    expected = sentences.evaluate(lambda found: model(found, 4), data.load("sample", "test")[:5])
    assert (report["invalid_lines"], report["metrics"]["tau"]["value"]) == ([6], pytest.approx(expected.tau.mean()))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("order table.csv --output table.csv", "only text and Markdown can be rewritten. See --format"),
        ("order draft.md --json --output draft.md", "would replace the input"),
        ("order draft.md --diff --json", "leave out --json"),
        ("order draft.md --output draft.md --model gone", "gone"),
        ("score draft.md --output draft.md", "must end in"),
        ("score table.csv --by model", "['system', 'score', 'summary']"),
        ("score table.csv --id-column gone", "there is no --id-column 'gone'"),
    ],
)
def test_a_refusal_leaves_the_files_alone(run, line, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, out, err = run(line)
    assert (status, out) == (2, "") and message in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(("command", "function"), [("order", "orders"), ("score", "scores")])
def test_ctrl_c_keeps_the_finished_answers(run, monkeypatch, command, function):
    whole = run(f"{command} table.csv --json")[1]
    fail_at_second_document(monkeypatch, function, KeyboardInterrupt)
    status, out, err = run(f"{command} table.csv --json")
    assert (status, json.loads(out)["id"], len(whole.splitlines())) == (130, "1", 3)
    assert err.endswith("Interrupted. The first 1 of 3 documents are answered.\n")
    run(f"{command} table.csv --json --output new.jsonl")
    assert len(Path("new.jsonl").read_text().splitlines()) == 1


@pytest.mark.parametrize("error", [KeyboardInterrupt, OSError("No space left on device")])
def test_a_table_that_is_cut_short_never_replaces_the_input(run, monkeypatch, error):
    fail_at_second_document(monkeypatch, "scores", error)
    assert "table.partial-1.csv" in run("score table.csv --output table.csv")[2]
    assert (Path("table.csv").read_text(), len(pd.read_csv("table.partial-1.csv"))) == (TABLE, 1)


def test_after_ctrl_c_a_draft_is_whole_with_its_finished_passages_in_order(run, reversing, monkeypatch):
    fail_at_second_document(monkeypatch, "orders", KeyboardInterrupt)
    assert run("order draft.md --output draft.md")[0] == 130
    assert Path("draft.md").read_bytes().decode() == REVERSED.partition("1.")[0] + "1. Sit.\r\n2. Come in.\r\n"


def test_the_table_comes_back_with_every_cell_as_it_was(run):
    assert run("score table.csv --output table.csv")[:2] == (0, "")
    rows = list(csv.reader(Path("table.csv").read_text().splitlines()))
    assert [row[:3] for row in rows] == list(csv.reader(TABLE.splitlines()))
    assert [row[4] for row in rows] == ["weakest_sentence", "Bananas are yellow.", "", ""]
    assert [rows[0][3], float(rows[2][3]), rows[3][3]] == ["score_2", scoring.calibrated(-17 / 50, 2), ""]


def test_the_json_has_the_raw_score_and_groups_have_their_means(run):
    first, second, alone = map(json.loads, run("score table.csv --json")[1].splitlines())
    assert (second["raw"], alone) == (-17 / 50, {"id": "3", "score": None, "raw": None})
    a, b = map(json.loads, run("score table.csv --by system --json")[1].splitlines())
    assert (a["group"], a["n"], a["mean"]) == ("a", 2, pytest.approx((first["score"] + second["score"]) / 2))
    assert a["low"] < a["mean"] < a["high"]
    assert b == {"group": "b", "mean": None, "low": None, "high": None, "n": 0}


def test_check_names_the_line_and_fails_only_on_a_finding(run, monkeypatch):
    monkeypatch.setattr(checking, "judge", lambda seen, *_, **__: checking.Diagnosis([], [1.0] * seen.n))
    assert run("check draft.md")[:2] == (0, "")
    fault = checking.Fault(1, "intruder", None, 0.9)
    monkeypatch.setattr(checking, "judge", lambda seen, *_, **__: checking.Diagnosis([fault], [1.0] * seen.n))
    status, out, _ = run("check draft.md")
    assert (status, out.splitlines()[1]) == (1, 'draft.md:6: intruder: "Come in." does not seem to belong here')
    rows = list(map(json.loads, run("check . --json")[1].splitlines()))
    assert [(row["file"], row["line"], row["sentence"]) for row in rows][2:] == [
        ("table.csv", 2, 1),
        ("table.csv", 3, 1),
    ]


_COUNTING = """
import os, sys
from reorderlib.cli.main import main
from reorderlib.sentences import ReBart
def encode(self, inputs, real=ReBart.encode):
    with open(f"read-by-{os.environ['RANK']}", "a") as file:
        file.write("." * len(inputs))
    return real(self, inputs)
ReBart.encode = encode
sys.exit(main(sys.argv[1:]))
"""


@pytest.mark.slow
def test_two_processes_share_the_work_and_only_the_first_writes(run, texts):
    Path("many.jsonl").write_text("\n".join(map(json.dumps, (texts * 200)[:200])))
    Path("counting.py").write_text(_COUNTING)
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    line = "order many.jsonl --shuffled --json --model tiny:bart"
    command = [*launch, "--nproc-per-node=2", "counting.py", *line.split()]
    done = subprocess.run(command, env=os.environ | {"ACCELERATE_USE_CPU": "true"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    shared, alone = ([json.loads(row)["order"] for row in out.splitlines()] for out in (done.stdout, run(line)[1]))
    assert shared == alone
    shares = [len(path.read_text()) for path in Path().glob("read-by-*")]
    assert (len(shares), sum(shares)) == (2, 200)
