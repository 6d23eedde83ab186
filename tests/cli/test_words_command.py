import io
import json
from collections import Counter
from pathlib import Path

import pytest

from reorderlib import data, lm, words
from reorderlib.cli.main import main
from reorderlib.lab import word_counts
from reorderlib.lm import frequencies
from reorderlib.own_text import loading

SENTENCE = "The farmer sold the old boat ."
BAG = "boat the . old sold The farmer"


@pytest.fixture(scope="module")
def arpa(tmp_path_factory):
    file = tmp_path_factory.mktemp("model") / "toy.arpa.gz"
    lm.NgramLM.fit([SENTENCE.split(), ["We", "left", "."]], order=3).to_arpa(file)
    return str(file)


@pytest.fixture
def run(arpa, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    loading._loaded.cache_clear()

    def run(*arguments, model=arpa, piped=b""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(piped)))
        return main(["words", *arguments, *(["--model", model] if model else [])]), *capsys.readouterr()

    yield run
    loading._loaded.cache_clear()  # it may hold a stand-in under a packaged name


def test_by_default_it_loads_the_packaged_reader_of_bags_and_says_what_it_downloads(run, monkeypatch):
    loaded = []
    monkeypatch.setattr(loading.hub, "is_cached", lambda name: False)
    monkeypatch.setattr(words.BagBart, "load", lambda name: loaded.append(name) or words.BagBart("tiny:bart"))
    status, out, err = run("left . We", model=None)
    assert (status, sorted(out.split()), loaded) == (0, [".", "We", "left"], ["packaged:bag-bart"])
    assert err == "Using packaged:bag-bart, an adapter on facebook/bart-base (one download of 0.6 GB)\n"


def test_a_causal_model_takes_the_packaged_frequencies_and_scores_the_end(run, monkeypatch):
    monkeypatch.setattr(frequencies, "packaged", lambda: Counter(We=2, left=1))
    status, out, err = run("left . We", "--json", model="tiny:gpt2")
    assert (status, err) == (0, "")
    model = lm.CausalWordLM("tiny:gpt2")
    score, best = words.exhaustive(["left", ".", "We"], model, score_end=True)[0]
    assert json.loads(out) == {"line": 1, "words": best, "text": data.detokenize(best), "score": pytest.approx(score)}
    assert model.unigram("We") > model.unigram("the")
    status, _, err = run("a " + "zq" * 600, model="tiny:gpt2")
    assert status == 2
    assert "subwords do not fit the model's window" in err


def test_a_bag_a_file_and_standard_input_give_a_line_for_each_line(run):
    assert run(BAG) == (0, f"{SENTENCE}\n", "")
    content = f"{BAG}\r\n\r\n. left\tWe\r\n".encode("utf-16")
    Path("bags").write_bytes(content)
    assert run("bags") == run(piped=content) == (0, f"{SENTENCE}\n\nWe left .\n", "")
    rows = list(map(json.loads, run("bags", "--json")[1].splitlines()))
    assert [(row["line"], row["text"]) for row in rows][1:] == [(2, ""), (3, "We left.")]


def test_a_bag_that_looks_like_a_file_name(run):
    assert "there is no file 'bags.txt'" in run("bags.txt")[2]
    assert sorted(run("notes.txt ../x")[1].split()) == ["../x", "notes.txt"]
    assert run(" ".join(["farmer"] * 100))[0] == 0  # longer than a file's name can be
    Path("left We").write_text(BAG)
    _, out, err = run("left We")
    assert out == f"{SENTENCE}\n"
    assert err.startswith("Reading the file left We.")


def test_a_bag_over_the_limit_is_refused_and_the_others_are_answered(run):
    content = f"{'the ' * 501}\n{BAG}".encode()
    refusal = "a bag of 501 words is over the limit of 500"
    assert run(piped=content) == (2, f"\n{SENTENCE}\n", f"reorderlib: refused line 1: {refusal}\n")
    assert json.loads(run("--json", piped=content)[1].splitlines()[0]) == {"line": 1, "error": refusal}


def test_control_characters_are_spelled_out_and_unknown_words_are_named(run):
    _, out, err = run("We \x1b[2J")
    assert sorted(out.split()) == ["We", "\\x1b[2J"]
    assert err == "Note: the model does not know these words, and cannot tell them apart: \\x1b[2J\n"
    assert "\x1b[2J" in json.loads(run("We \x1b[2J", "--json")[1])["words"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "holds no words"),
        ([""], "needs several words"),
        ([BAG, "--beam-size=0"], "between 1"),
        (["a \udcff"], "UTF-8"),
    ],
)
def test_what_is_refused(run, arguments, complaint):
    status, out, err = run(*arguments, piped=b" \n")
    assert (status, out.strip()) == (2, "")
    assert complaint in err


def test_a_saved_bag_model(run):
    model = words.BagBart("tiny:bart")
    model.save("model")
    assert run(BAG, "--beam-size", "2", model="model")[:2] == (0, " ".join(*model([BAG.split()], 2)) + "\n")


def test_the_packaged_frequencies_are_small_and_are_what_their_script_makes(corpora):
    assert frequencies.FILE.stat().st_size < 200_000
    assert frequencies.FILE.read_text(encoding="utf-8") == word_counts.table()
    assert [word for word, _ in frequencies.packaged().most_common(2)] == [".", "the"]
