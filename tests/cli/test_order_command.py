import json
import math
from pathlib import Path

import pytest

from reorderlib.cli.main import main
from reorderlib.own_text import loading
from reorderlib.sentences import ReBart, Settings
from reorderlib.training import Recipe


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    model, folder = ReBart("tiny:bart", Settings(max_sentences=12, adapter_rank=2)), tmp_path_factory.mktemp("model")
    model.fit([["One.", "Two.", "Three."]], Recipe(1, 1))
    model.save(folder)
    return folder


@pytest.fixture
def order(saved, tmp_path, monkeypatch, capsys):
    """Runs the command on documents of the given lengths, with a tiny model in the packaged one's place."""
    monkeypatch.setattr(loading, "ORDERER", str(saved))
    monkeypatch.chdir(tmp_path)

    def run(lengths, *flags, sentence="Line {}."):
        rows = [{"id": f"of-{n}", "sentences": [sentence.format(k) for k in range(n)]} for n in lengths]
        Path("mine.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return main(["order", "mine.jsonl", *flags]), *capsys.readouterr()

    return run


def test_in_an_empty_folder_it_uses_the_packaged_model(order):
    status, out, err = order([3])
    assert (status, err) == (0, "")
    assert out.splitlines()[0].endswith("(a guess: 0.17)")
    assert sorted(out.splitlines()[1:4]) == ["Line 0.", "Line 1.", "Line 2."]


@pytest.mark.parametrize("profile", ["quick", "paper"])
def test_a_notebooks_model_replaces_it_only_when_asked(order, workspace, profile):
    before = order([3], "--shuffled")
    ReBart("tiny:t5").save(folder := workspace / "runs" / profile / "models/rebart")
    assert order([3], "--shuffled") == before
    _, out, err = order([3], "--shuffled", "--profile", profile)
    assert out != before[1] and err == f"Using {folder}\n"


def test_the_best_few_are_distinct_and_their_confidences_sum_to_one(order):
    row = json.loads(order([3], "--json", "--shuffled", "--best", "100000")[1])
    answers = [row, *row["alternatives"]]
    confidences = [answer["confidence"] for answer in answers]
    assert len({tuple(answer["order"]) for answer in answers}) == len(answers) == 6
    assert confidences == sorted(confidences, reverse=True)
    assert (math.fsum(confidences), row["chance"]) == pytest.approx((1, 1 / 6), abs=1e-4)


def test_a_refused_document_is_named_and_the_rest_are_answered(order):
    status, out, err = order([2, 13, 4], "--json")
    short, refused, long = map(json.loads, out.splitlines())
    assert (status, sorted(short["order"]), sorted(long["order"])) == (2, [0, 1], [0, 1, 2, 3])
    assert refused["id"] == "of-13"
    assert "refused document of-13: there are 13 sentences, but this model has markers for 12" in err
    assert "of-4 has 4 sentences, and the model was trained on at most 3" in err
    assert "of-2" not in err


def test_a_beam_that_would_fill_the_memory_is_refused_at_once(order):
    status, out, err = order([12], "--beam-size", "100000")
    assert (status, out) == (2, "")
    assert "beam_size can be at most" in err


def test_terminal_escapes_stay_text(order):
    out = order([2], sentence="\x1b[2JLine {}.")[1]
    assert "\x1b" not in out
    assert "[2JLine 1." in out
