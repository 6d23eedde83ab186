"""`reorderlib evaluate` and `reorderlib score`. The texts are model-written."""

import json

import pytest

from reorderlib import lm, sentences
from reorderlib.cli.main import main


@pytest.fixture
def run(tmp_path, capsys):
    def write_and_run(command, rows, *options):
        (file := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return main([command, str(file), *options]), *capsys.readouterr()

    return write_and_run


@pytest.mark.parametrize(
    "row",
    [
        {"gold": [1, 2, 0], "predictions": [1, 0, 2]},
        {"gold": [1, 2, 0], "predictions": [[1, 0, 2], [1, 2, 0]]},
        {"gold": [1.0, 2.0, 0.0], "predicted": ["1", 0.0, 2]},
        {"gold": "1 2 0 <eos>", "predictions": [" 1 0 2 <eos> <pad>", "1 2 0"]},
        {"gold": "<S1> <S2> <S0> <eos>", "predictions": ["<S1><S0><S2>"]},
        {"gold": "[1, 2, 0]", "predicted": "1,0,2"},
    ],
)
def test_every_spelling_of_an_order_is_scored(run, row):
    report = json.loads(run("evaluate", [row], "--json")[1])
    assert report["metrics"]["tau"]["value"] == pytest.approx(1 / 3)


@pytest.mark.parametrize("withheld", ["", None, [], [0, 0], [0.5, 1], [True, False], "-1 0"])
def test_withholding_a_bad_answer_does_not_pay_and_empty_documents_count_apart(run, withheld):
    rows = [{"gold": [0, 1], "predicted": answer} for answer in ([0, 1], withheld)] + [{"gold": "", "predicted": ""}]
    report = json.loads(run("evaluate", rows, "--json")[1])
    assert [report[count] for count in ("documents", "valid", "invalid", "empty")] == [3, 1, 1, 1]
    assert [report[part]["tau"]["value"] for part in ("metrics", "metrics_over_all")] == [1, 0]
    assert report["metrics_over_all"]["pmr"]["value"] == 0.5


def test_the_plain_report_has_both_sets_of_figures(run):
    _, out, _ = run("evaluate", [{"gold": [0, 1], "predicted": answer} for answer in ([0, 1], [1])])
    assert [line.split()[1] for line in out.splitlines() if line.startswith("tau")] == ["1.000", "0.000"]


@pytest.mark.parametrize("gold", ["120", "01", 10])
def test_slots_without_spaces_are_refused(run, gold):
    status, _, error = run("evaluate", [{"gold": gold, "predicted": gold}])
    assert status == 2
    assert "line 1" in error and "put spaces" in error


@pytest.mark.parametrize(("name", "kind"), [("tiny:gpt2", "CausalScorer"), ("tiny:bert", "MaskedScorer")])
def test_score_goes_by_the_configuration_and_prints_a_safe_line(run, name, kind):
    _, out, notes = run(
        "score",
        [{"id": "a\x1b[2J\nb", "sentences": ["It rained.", "Hard."]}, {"id": "c", "sentences": ["Hi."]}],
        "--model",
        name,
    )
    [expected] = getattr(lm, kind)(name)([["It rained.", "Hard."]])
    assert out == f"{expected:.4f}\ta\\x1b[2J\\nb\nnan\tc\n"
    assert "rewards repetition" in notes
    assert "fewer than two sentences" in notes and "\x1b" not in notes


def test_a_repeated_id_is_refused(run):
    status, _, error = run("evaluate", [{"id": key, "gold": [0, 1], "predicted": [0, 1]} for key in "aba"])
    assert status == 2 and "line 3: the id 'a' was used before" in error


def test_documents_of_one_sentence_count_apart(run):
    rows = [{"gold": [0], "predicted": [0]}] * 3 + [{"gold": [0, 1, 2], "predicted": [2, 1, 0]}]
    report = json.loads(run("evaluate", rows, "--json")[1])
    assert (report["one_sentence"], report["metrics"]["tau"]) == (3, {"value": -1, "low": -1, "high": 1, "n": 1})
    assert "1 valid, 0 invalid, 3 of one sentence and not scored" in run("evaluate", rows)[1]


@pytest.mark.parametrize(("gold", "predicted"), [([0, 1, 2], [2, 1, 0]), ([1, 2, 3], [3, 2, 1])])
def test_an_answer_that_spells_the_true_text_is_perfect(run, gold, predicted):
    row = {"sentences": ["Run!", "The bull charged.", "Run!"], "gold": gold, "predicted": predicted}
    assert {found["value"] for found in json.loads(run("evaluate", [row], "--json")[1])["metrics"].values()} == {1}


def test_python_scores_equal_sentences_as_the_command_does():
    story = ["Run!", "The bull charged.", "Run!"]
    records = sentences.evaluate(lambda _: [[2, 1, 0]], [story], shuffles=[[0, 1, 2]])
    assert (records.tau[0], records.predicted[0]) == (1, [0, 1, 2])


def test_slots_numbered_from_one_get_a_hint(run):
    _, out, note = run("evaluate", [{"gold": [1, 0, 2], "predicted": [2, 1, 3]}])
    assert "1 invalid" in out and "number the slots from 1" in note
