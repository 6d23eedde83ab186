"""The top-level functions, on tiny models. The texts are model-written."""

import itertools
import math
import re
import subprocess
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import reorderlib as rl
from reorderlib import coherence, lm, permutations, sentences, words
from reorderlib.own_text import checking, loading, results, scoring

STORY = ["Ravi wanted soup.", "He bought leeks.", "Then he cooked them.", "He ate at noon."]
TEXT = " ".join(STORY)
ORDERER, SCORER = "tiny:bart", "tiny:gpt2"


def by_length(texts):
    return [len(" ".join(text)) / 100 for text in texts]


def test_a_string_and_its_sentences_get_the_models_own_answer_when_shuffled():
    [expected] = loading.orderer(ORDERER).predict([STORY], 4)
    for text in (TEXT, STORY, "\n".join(STORY), pd.Series(STORY)):
        found = rl.order(text, shuffled=True, model=ORDERER)
        assert (found.order, found.confidence) == (expected.order, pytest.approx(math.exp(expected.log_probability)))
        assert found.text.split() == " ".join(permutations.apply(expected.order, STORY)).split()
        assert found.changed == (found.sentences != STORY)


def test_a_model_with_only_faint_preferences_leaves_a_draft_alone_but_not_a_shuffle():
    unsure = sentences.ReBart(ORDERER)
    score_slots = unsure.score_slots
    unsure.score_slots = lambda *arguments: score_slots(*arguments) / 10
    assert rl.order(TEXT, model=unsure).text == TEXT
    assert rl.order(TEXT, model=unsure, shuffled=True).changed


def test_each_paragraph_is_ordered_by_itself_and_keeps_its_characters():
    second = "“It’s late,” she said. We left\xa0at once."
    found = rl.order(f"{TEXT}\n\n{second}\n", shuffled=True, votes=2, model=ORDERER)
    parts = [rl.order(text, shuffled=True, votes=2, model=ORDERER) for text in (TEXT, second)]
    assert found.text == f"{parts[0].text}\n\n{parts[1].text}\n"
    assert found.order == parts[0].order + [4 + k for k in parts[1].order]
    assert sorted(parts[1].text) == sorted(second)
    assert found.confidence == pytest.approx(parts[0].confidence * parts[1].confidence, rel=1e-3)


def test_paragraphs_are_ordered_by_their_first_sentences():
    paragraphs = [f"{sentence} It was a long day." for sentence in STORY]
    found = rl.order("\n\n".join(paragraphs), shuffled=True, unit="paragraph", model=ORDERER)
    expected = rl.order(STORY, shuffled=True, model=ORDERER).order
    assert found.text == "\n\n".join(permutations.apply(expected, paragraphs))


@pytest.mark.parametrize("function", [rl.order, rl.check, rl.attention, rl.shuffle_test])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "no sentences"),
        ([], "no sentences"),
        ([[TEXT]], "but it holds"),
        ([TEXT], "without the list"),
        (None, "must be a string"),
        (TEXT.encode(), "must be a list"),
    ],
)
def test_what_is_no_text_is_refused(function, text, message):
    with pytest.raises((TypeError, ValueError), match=message):
        function(text, model="no such model")


def test_one_sentence_has_nothing_to_order_and_too_many_are_refused_but_can_be_checked():
    assert repr(rl.order("It rained.", model=ORDERER)).startswith("Nothing to order")
    assert repr(rl.check("It rained.", model=ORDERER, scorer=by_length)).startswith("Nothing to check")
    with pytest.raises(ValueError, match="44 sentences, but this model has markers for 40"):
        rl.order(STORY * 11, model=ORDERER)
    assert len(rl.check(STORY * 11, model=ORDERER, scorer=by_length).fit) == 44


def test_a_finding_counts_sentences_and_lines_through_the_whole_text(monkeypatch):
    faults = [[], [checking.Fault(2, "move", 0, 0.9)]]
    monkeypatch.setattr(
        checking,
        "diagnose",
        lambda _, __, texts: [checking.Diagnosis(f, [1.0] * len(t)) for f, t in zip(faults, texts, strict=True)],
    )
    [finding] = rl.check("It rained. We hid.\n\n" + "\n".join(STORY), model=ORDERER, scorer=by_length)
    assert (finding.sentence, finding.kind, finding.line, finding.place) == (4, "move", 5, 2)
    assert str(finding) == '5: move: "Then he cooked them." should come before "Ravi wanted soup."'


def test_scores_keep_the_index_and_only_the_default_model_is_calibrated(monkeypatch, caplog):
    texts = pd.Series([TEXT, None, "Alone.", math.nan, pd.NA, STORY], index=list("fedcba"))
    [raw] = by_length([STORY])
    found = rl.score(texts, model=by_length)
    assert found.equals(pd.Series([raw, *[math.nan] * 4, raw], index=texts.index))
    assert "are raw" in caplog.text and "4 of 6 texts" in caplog.text
    monkeypatch.setattr(loading, "scorer", lambda model: by_length)
    assert rl.score(TEXT) == rl.score(TEXT, model="packaged:scorer") == scoring.calibrated(raw, 4) != raw
    assert type(rl.score(TEXT)) is float and math.isnan(rl.score("")) and rl.score([]).empty


def test_a_text_wrapped_in_lists_or_a_table_is_refused():
    with pytest.raises(ValueError, match="without the list"):
        rl.score([[TEXT]])
    with pytest.raises(TypeError, match="one of its columns"):
        rl.score(pd.DataFrame({"text": [TEXT]}))


def test_a_model_loads_once_unless_another_is_saved_in_its_place(tmp_path):
    coherence.CoherenceModel("tiny:bert").save(tmp_path / "model")
    assert loading.scorer(tmp_path / "model") is loading.scorer(tmp_path / "model")
    (other := coherence.CoherenceModel("tiny:bert", seed=1)).save(tmp_path / "model")
    assert [rl.score(TEXT, model=tmp_path / "model")] == pytest.approx(other([STORY]), abs=0.01)


@pytest.mark.parametrize("is_cached", [False, True])
def test_only_a_download_is_announced(monkeypatch, capsys, is_cached):
    monkeypatch.setattr(loading.hub, "is_cached", lambda name: is_cached)
    loading.announce("packaged:bag-bart")
    notice = "Using packaged:bag-bart, an adapter on facebook/bart-base (one download of 0.6 GB)\n"
    assert capsys.readouterr().err == ("" if is_cached else notice)


def test_attention_is_summed_by_sentence():
    seen, found = sentences.cross_attention(loading.orderer(ORDERER), STORY), rl.attention(TEXT, model=ORDERER)
    sums = pd.DataFrame(seen.weights[-1].mean(0).T).groupby(seen.slots).sum().drop(-1)
    assert np.allclose(found.weights, (sums / sums.sum()).T, atol=1e-6)


def test_the_shuffle_test_counts_the_shuffles_that_lose():
    found = rl.shuffle_test(STORY[:3], model=lambda texts: [-text.index(STORY[0]) for text in texts])
    assert (found.beaten, len(found.records)) == (0.8, 5)  # one shuffle keeps the first sentence, and ties


def test_a_wide_beam_finds_the_best_order_of_words():
    score, best = words.exhaustive(["We", "left", "."], loading.word_model(SCORER), score_end=True)[0]
    found = rl.order_words("left . We", model=SCORER, beam_size=6)
    assert (found.words, found.score, [len(beam) for beam in found.beams]) == (best, pytest.approx(score), [3, 6, 6])
    reader = words.BagBart("tiny:bart")
    assert [rl.order_words("left . We", model=reader).words] == reader([["left", ".", "We"]])


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data)


def test_every_drawing_keeps_a_users_text_as_text():
    odd = "<script>$1&$2\\(x\\)\x1b"
    text = [odd, *STORY[:2]]
    ordering = rl.order(text, shuffled=True, model=ORDERER)
    found = [ordering, rl.check(text, model=ORDERER, scorer=by_length), rl.attention(text, model=ORDERER)]
    for result in [*found, rl.order_words([odd, "We"], model=SCORER)]:
        page = Page(result._repr_html_())
        assert odd.replace("\x1b", r"\x1b") in "".join(page.texts) and "\x1b" not in repr(result)
        assert not page.tags & {"script", "style", "svg"}
        assert not [piece for piece in page.texts if re.search(r"[$\\].", piece)]
    assert "<script>$1&$2" in "".join(ElementTree.fromstring(ordering.to_svg()).itertext())


def test_only_the_sentence_that_moved_is_marked():
    ordering = results.Ordering(STORY, [3, 0, 1, 2], 0.5, "", [0])
    assert [line for line in repr(ordering).splitlines() if line.startswith("*")] == ["*  4  He ate at noon."]
    assert [text for text in Page(ordering._repr_html_()).texts if re.match("[↑↓]", text)] == ["↑\xa03"]


def test_the_sentences_that_stay_are_the_longest_subsequence_shared_with_the_input():
    for order in map(list, itertools.permutations(range(5))):
        moved = results.Ordering(list("abcde"), order, 0.5, "", [0]).moved
        assert 1 - len(moved) / 5 == pytest.approx(rl.metrics.order_scores(order, sorted(order))["lcs"])


def test_a_model_prints_as_one_line():
    models = [loading.orderer(ORDERER), coherence.CoherenceModel("tiny:bert"), lm.NgramLM.fit([["a", "b"]], 2)]
    for model in [*models, loading.scorer(SCORER), loading.word_model(SCORER)]:
        assert re.fullmatch(rf"{type(model).__name__}\([\w, ]+\)", repr(model))


def test_mistakes_are_reported_before_torch_loads(tmp_path):
    (tmp_path / "good.txt").write_text(TEXT)
    (tmp_path / "late.jsonl").write_text('["It rained.", "We hid."]\n' * 1500 + "{\n")
    code = """
import sys, pytest, reorderlib as rl
from reorderlib.cli.main import main
for call in (lambda: rl.order(""), lambda: rl.order("Hi.", votes=0), lambda: rl.check("Hi.", model="gone")):
    pytest.raises(Exception, call)
for line in ("order late.jsonl", "check late.jsonl", "score good.txt --by x", "order good.txt --output no/x.txt",
             "order good.txt --model gone", "score good.txt --model packaged:gone", "order good.txt --votes 0"):
    assert main(line.split()) == 2, line
assert "torch" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
