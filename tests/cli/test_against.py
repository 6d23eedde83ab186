"""`reorderlib export`, and `reorderlib evaluate --against`. The texts are model-written."""

import io
import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, kendalltau, ttest_rel

from reorderlib import data, sentences
from reorderlib.cli.main import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command beside a.jsonl and b.jsonl, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def write_and_run(command, a=(), b=()):
        for name, rows in ("a.jsonl", a), ("b.jsonl", b):
            Path(name).write_text("\n".join(map(json.dumps, rows)))
        return main(command.split()), *capsys.readouterr()

    return write_and_run


def exported(run, arguments):
    return [json.loads(line) for line in run(f"export {arguments}")[1].splitlines()]


def row(key, predicted=(0, 1), **more):
    return {"id": key, "gold": [0, 1], "predicted": predicted, **more}


def test_the_export_asks_what_a_python_orderer_is_asked(run):
    rows, test, asked = exported(run, "sample --seed 3"), data.load("sample", "test"), []
    sentences.evaluate(lambda shuffled: asked.extend(shuffled) or sentences.input_order(shuffled), test, seed=3)
    assert [r["sentences"] for r in rows] == asked != [d.sentences for d in test]
    assert [(r["id"], [r["sentences"][slot] for slot in r["gold"]]) for r in rows] == [
        (d.id, d.sentences) for d in test
    ]


def test_a_file_is_exported_whole_and_what_is_lost_is_said(run):
    texts = [["Alone."], ["Café \u202e one.", "Two."], ["A.", "B.", "C.", "D."], ["E.", "F."]]
    _, out, error = run("export a.jsonl --lengths 2 3 --limit 2", texts)
    rows = [json.loads(line) for line in out.splitlines()]
    assert [sorted(r["sentences"]) for r in rows] == [texts[1], texts[2][:3]]
    assert out.isascii() and "leaves out 1 of the 4 documents, and cuts 1" in error


@pytest.mark.parametrize(
    ("command", "a", "said"),
    [
        ("export sample --limit 0", [], "at least 1"),
        ("export sample --id-column x", [], "--id-column applies to files"),
        ("export sampel", [], "did you mean 'sample'"),
        ("export sample --lengths 30 40", [], "no document of 30"),
        ("export a.jsonl", [{"id": "x", "sentences": ["A.", "B."]}] * 2, "'x'"),
        ("evaluate sample", [], "--model names a model"),
        ("evaluate a.jsonl", [{"gold": [0, 1]}], "add it, or give --model"),
        ("evaluate a.jsonl --model . --seed 0", [row("x")], "--seed applies to a corpus"),
        ("evaluate a.csv --model . --table a.tex", [], "would write over a.csv"),
        ("evaluate a.jsonl --against results/b.jsonl", [row("x")], "is no file"),
        ("evaluate a.jsonl --against nowhere", [row("x")], "is no file"),
        ("evaluate a.jsonl --against packaged:nothing", [row("x")], "there is no packaged:nothing"),
        ("evaluate a.jsonl --against .", [row("x")], "line 1: a model needs the shuffled `sentences`"),
        ("evaluate a.jsonl --against .", [row("x", sentences=["A."])], "line 1: `gold` must name the 1 sentences"),
        ("evaluate a.jsonl --against a.jsonl --beam-size 2", [row("x")], "names a model"),
        ("evaluate a.jsonl --against a.jsonl", [{"gold": [], "predicted": []}], "nothing to compare"),
    ],
)
def test_bad_input_is_named(run, command, a, said):
    status, out, error = run(command, a)
    assert (status, out) == (2, "") and said in error


@pytest.mark.parametrize(
    ("b", "said"),
    [
        ([row("x")], "b.jsonl lacks 1 of the other file's documents, such as 'y'"),
        ([row("x"), row("y"), row("z")], "a.jsonl lacks 1"),
        ([row("x"), row("y"), row("x")], "b.jsonl, line 3: the id 'x' was used before"),
        ([row("x"), row(None)], "b.jsonl, line 2: there is no `id`"),
        ([row(None)], "a.jsonl has 2 documents and b.jsonl has 1"),
        ([row("y", gold=[1, 0]), row("x")], "a.jsonl, line 2, and b.jsonl, line 1, differ in `gold`"),
        ([row(None), row(None, gold=[1, 0])], "differ in `gold`"),
        ([row("x", sentences=["C.", "D."]), row("y")], "differ in `sentences`"),
    ],
)
def test_files_that_do_not_match_are_refused(run, b, said):
    status, _, error = run("evaluate a.jsonl --against b.jsonl", [row("x", sentences=["A.", "B."]), row("y")], b)
    assert status == 2 and said in error


def test_differences_and_p_values_agree_with_scipy(run):
    rng = random.Random(0)
    golds = [list(range(rng.randint(3, 7))) for _ in range(400)]
    a, b = ([gold if rng.random() < skill else rng.sample(gold, len(gold)) for gold in golds] for skill in (0.5, 0.45))
    files = [[row(k, answers[k], gold=gold) for k, gold in enumerate(golds)] for answers in (a, b)]
    found = json.loads(run("evaluate a.jsonl --against b.jsonl --json", files[0], files[1][::-1])[1])["differences"]

    taus = [[kendalltau(answer, sorted(answer)).statistic for answer in answers] for answers in (a, b)]
    paired = ttest_rel(*taus)
    assert [found["tau"][side] for side in ("file", "against")] == pytest.approx(np.mean(taus, axis=1))
    assert [found["tau"]["low"], found["tau"]["high"]] == pytest.approx(paired.confidence_interval(), abs=0.001)
    assert 0.001 < paired.pvalue <= found["tau"]["p"] < 1.1 * paired.pvalue

    won = [x == gold for x, y, gold in zip(a, b, golds, strict=True) if (x == gold) != (y == gold)]
    assert found["pmr"]["p"] == pytest.approx(binomtest(sum(won), len(won)).pvalue, rel=0.01)
    placed = [np.concatenate(answers) == np.concatenate(golds) for answers in (a, b)]
    assert found["accuracy"]["value"] == pytest.approx(placed[0].mean() - placed[1].mean())


def test_invalid_answers_are_counted_on_each_side_and_stay_in(run):
    empty = {"id": "none", "gold": [], "predicted": []}
    a, b = [row(1, "oops"), row(2, [0, 0]), row(3), empty], [empty, row(3, None), row(2), row(1)]
    found = json.loads(run("evaluate a.jsonl --against b.jsonl --json", a, b)[1])
    assert [found["empty"], found["file"]["invalid_lines"], found["against"]["invalid_lines"]] == [1, [1, 2], [2]]
    assert found["differences"]["tau"]["value"] == pytest.approx(-2 / 3)
    out = run("evaluate a.jsonl --against b.jsonl", a, b)[1]
    assert "A is a.jsonl: 2 invalid (line 1, 2)" in out and "-0.333  0.333  -0.667" in out


@pytest.mark.parametrize(("answer", "p"), [([0, 1], "1.0000"), ([1, 0], "< 0.0001")])
def test_the_ends_of_the_p_value(run, answer, p):
    out = run("evaluate a.jsonl --against b.jsonl", [row(k) for k in range(60)], [row(k, answer) for k in range(60)])[1]
    assert out.count(p) == 5


def test_a_saved_model_answers_as_it_does_in_python(run):
    model = sentences.ReBart("tiny:bart")
    model.save("model")
    rows = [r | {"predicted": r["gold"]} for r in exported(run, "sample")]
    found = json.loads(run("evaluate a.jsonl --against model --beam-size 3 --json", rows)[1])["differences"]["tau"]
    expected = sentences.evaluate(lambda shuffled: model(shuffled, 3), data.load("sample", "test")).tau.mean()
    assert [found["file"], found["against"]] == pytest.approx([1, expected])

    long = row("x", [], gold=list(range(41)), sentences=["A."] * 41)
    status, _, error = run("evaluate a.jsonl --against model", [long])
    assert status == 2 and "a.jsonl, line 1" in error and "41" in error


def test_a_difference_stays_within_what_is_possible(run):
    a, b = [row(k, [0, 1] if k else [1, 0]) for k in range(5)], [row(k, [1, 0] if k else [0, 1]) for k in range(5)]
    for n in (1, 5):
        found = json.loads(run("evaluate a.jsonl --against b.jsonl --json", a[:n], b[:n])[1])["differences"]
        for metric, difference in found.items():
            widest = 2 if metric == "tau" else 1
            assert -widest <= difference["low"] < 0 < difference["high"] <= widest and difference["p"] > 0.05


def test_a_file_without_sentences_is_scored_by_the_other_files(run):
    a, b = [row("x", [1, 0], sentences=["Run!", "Run!"]), row("y")], [row("y"), row("x", [1, 0])]
    found = json.loads(run("evaluate a.jsonl --against b.jsonl --json", a, b)[1])["differences"]["tau"]
    assert found["file"] == found["against"] == 1


def test_a_folder_with_a_corpus_name_gets_a_note(run, caplog):
    Path("sample").mkdir()
    Path("sample/mine.txt").write_text("It rained.\nWe stayed in.\n")
    assert len(exported(run, "./sample")) == 1 and not caplog.text
    assert len(exported(run, "sample")) == 10 and "write ./sample" in caplog.text


def alphabetical(documents, beam_size=1):
    return [sorted(range(len(d)), key=getattr(d, "sentences", d).__getitem__) for d in documents]


@pytest.fixture
def hub(monkeypatch):
    """Two stand-ins for models on the hub."""

    class Model:
        def __init__(self, name):
            self.order = {"me/sorted": alphabetical, "me/lazy": sentences.input_order}[name]

        def merge(self):
            return self

        def check(self, document, beam_size):
            pass

        def __call__(self, documents, beam_size):
            return self.order(documents)

    monkeypatch.setattr(sentences.ReBart, "load", Model)


@pytest.mark.parametrize("source", ["sample --seed 2", "a.jsonl --seed 2", "- --seed 2", "b.jsonl"])
def test_two_models_are_compared_on_a_corpus_or_on_exported_lines(run, hub, source, monkeypatch):
    test = data.load("sample", "test")
    corpus, lines = [{"id": d.id, "sentences": d.sentences} for d in test], exported(run, "sample --seed 2")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("\n".join(map(json.dumps, corpus)).encode())))
    _, out, _ = run(f"evaluate {source} --model me/sorted --against me/lazy --json --table t.tex", corpus, lines)
    a, b = (sentences.evaluate(orderer, test, seed=2).tau.mean() for orderer in (alphabetical, sentences.input_order))
    found, table = json.loads(out)["differences"]["tau"], pd.read_csv("t.csv")
    assert [found["file"], found["against"]] == pytest.approx([a, b]) and a != b
    assert table.system.tolist() == ["me/sorted", "me/lazy", "difference"]
    assert [float(cell.split()[0]) for cell in table.tau] == pytest.approx([a, b, a - b], abs=1e-3)
    assert "me/sorted & 10 &" in Path("t.tex").read_text()


def test_the_answers_of_the_order_command_are_read(run, hub):
    lines = exported(run, "sample")
    for line in lines:
        [line["order"]] = alphabetical([line["sentences"]])
        line["sentences"] = sorted(line["sentences"])
    found = json.loads(run("evaluate a.jsonl --against me/sorted --json", lines)[1])["differences"]["tau"]
    expected = sentences.evaluate(alphabetical, data.load("sample", "test")).tau.mean()
    assert [found["file"], found["against"]] == pytest.approx([expected, expected])
    assert "1 invalid (line 11)" in run("evaluate a.jsonl", [*lines, {"id": "z", "gold": [0, 1], "error": "long"}])[1]
