"""The end of the sentence, the LSTM's batched search, and what the linearizer can be told."""

import math
from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from reorderlib import data, lm, training, words
from reorderlib.lm import lstm_reader
from reorderlib.words import syntactic, transitions
from reorderlib.words.fast import batched


@pytest.fixture(scope="module")
def tagged():
    return data.load_tagged("sample-trees")


@pytest.fixture(scope="module")
def models(tagged):
    text = [sentence.words for sentence in tagged]
    lstm = lm.LstmLM(lm.Vocabulary.of(text), size=8, layers=2)
    with torch.no_grad():  # so that the context matters without training
        for weights in (lstm.embedding.weight, *lstm.lstm.parameters()):
            weights.normal_()
    return {"ngram": lm.NgramLM.fit(text, order=3), "lstm": lstm}


word = st.sampled_from(["The", "the", "the", "farmer", "sold", "old", "boat", ".", "unseen"])
item = word | st.lists(word, min_size=2, max_size=4)


def plain_search(bag, model, **options):
    *_, last_beam = words.beams(bag, model, **options)
    return last_beam[0]


@pytest.mark.parametrize("name", ["ngram", "lstm"])
def test_with_its_end_a_sentence_scores_as_in_the_perplexity(models, tagged, name):
    text = [[], *(sentence.words for sentence in tagged[:40])]
    expected = models[name].log_probabilities(text)
    assert lm.sentence_scores(models[name], text, score_end=True) == pytest.approx(expected, abs=1e-3)


@torch.no_grad()
def test_a_causal_model_ends_a_sentence_with_a_line_break_or_the_end_of_the_text():
    model = lm.CausalWordLM("tiny:gpt2", [["We"]])
    scorer, sentence = model.scorer, ["We", "left", "."]
    ids = torch.tensor([[scorer.start, *scorer.tokenizer("We left.").input_ids]])
    following = scorer.model(ids).logits[0, -1].softmax(0)
    expected = math.log(following[scorer.tokenizer.eos_token_id] + following[scorer.tokenizer("\n").input_ids])
    [ended], [unended] = (lm.sentence_scores(model, [sentence], score_end=end) for end in (True, False))
    assert ended - unended == pytest.approx(expected, abs=1e-3)
    best = plain_search(sentence, model, beam_size=6, score_end=True)
    assert (pytest.approx(best.score, abs=1e-3), list(best.words)) == words.exhaustive(sentence, model, score_end=True)[
        0
    ]


def test_the_end_changes_an_answer_only_if_asked():
    model = lm.NgramLM.fit([["a", "b", "c"]] * 3 + [["b", "a"]] * 2 + [["c", "a", "b", "c"]], order=2)
    assert words.order_words([["b", "a"]], model, beam_size=2) == [["a", "b"]]
    assert words.order_words([["b", "a"]], model, beam_size=2, score_end=True) == [["b", "a"]]


def test_a_model_without_an_end_is_refused_before_the_search():
    with pytest.raises(TypeError, match=r"end\(states\), which object lacks"):
        words.order_words([["a"]], object(), beam_size=1, score_end=True)


@given(st.lists(item, max_size=5), st.booleans())
def test_with_the_end_a_wide_beam_finds_what_exhaustive_search_finds(models, bag, future_cost):
    model = models["ngram"]
    answers = words.order_words([bag], model, beam_size=400, future_cost=future_cost, score_end=True)
    assert model.log_probabilities(answers)[0] == pytest.approx(words.exhaustive(bag, model, score_end=True)[0][0])


@given(st.lists(item, max_size=10), st.integers(1, 12), st.booleans())
def test_with_the_end_the_compiled_search_agrees_with_the_plain_one(models, bag, beam_size, future_cost):
    options = {"beam_size": beam_size, "future_cost": future_cost, "score_end": True}
    expected = plain_search(bag, models["ngram"], **options)
    assert words.order_words([bag], models["ngram"], **options) == [list(expected.words)]


@settings(max_examples=25)
@given(st.lists(st.lists(item, max_size=7), max_size=4), st.integers(1, 8), st.booleans(), st.booleans())
def test_the_batched_search_agrees_with_the_plain_one(models, bags, beam_size, future_cost, score_end):
    options = {"beam_size": beam_size, "future_cost": future_cost, "score_end": score_end}
    expected = [list(plain_search(bag, models["lstm"], **options).words) for bag in bags]
    assert words.order_words(bags, models["lstm"], **options) == expected


@pytest.mark.parametrize("future_cost", [True, False])
def test_giving_up_hopeless_phrases_saves_work_and_changes_no_answer(tagged, future_cost, monkeypatch):
    task = words.Task(noun_phrases=True)
    bags, text = list(map(task.bag, tagged[:30])), list(map(task.tokens, tagged[:30]))
    model = lm.LstmLM(lm.Vocabulary.of(text), size=16)
    model.fit(text, training.Recipe(steps=60, batch_size=8, learning_rate=3e-2))
    expected = [list(plain_search(bag, model, beam_size=5, future_cost=future_cost).words) for bag in bags]
    read, contenders = lstm_reader.LstmReader.read, batched._contenders

    def n_states_read():
        counts = []
        monkeypatch.setattr(lstm_reader.LstmReader, "read", lambda *a: counts.append(len(a[-1])) or read(*a))
        assert words.order_words(bags, model, beam_size=5, future_cost=future_cost) == expected
        return sum(counts)

    def all_hopeful(found, rows, *rest):
        return contenders(found, rows, *rest)[0], rows[found.to_come[rows] > 0]

    with_giving_up = n_states_read()
    monkeypatch.setattr(batched, "_contenders", all_hopeful)
    assert with_giving_up < 0.9 * n_states_read()


def test_small_batches_and_huge_logits_change_nothing(tagged, monkeypatch):
    text = [sentence.words for sentence in tagged[:4]]
    model = lm.LstmLM(lm.Vocabulary.of(text), size=8)
    model.embedding.weight.data *= 20
    model.output.bias.data += 100  # exp overflows, and the softmax stays as it was
    monkeypatch.setattr(lstm_reader, "ROWS", 3)
    monkeypatch.setattr(batched, "BEAM_WORDS", 150)
    expected = [list(plain_search(bag, model, beam_size=4).words) for bag in text]
    monkeypatch.setattr(words.search, "beams", None)  # so the batched search it is
    assert words.order_words(text, model, beam_size=4) == expected


def test_the_linearizer_can_tell_a_noun_phrase_from_the_same_word_loose():
    # Only the mark tells whether "that" comes first or last.
    first = data.Tagged(["that", "works"], ["DT", "VB"], noun_phrases=[(0, 1)], heads=[1, -1])
    last = data.Tagged(["works", "that"], ["VB", "DT"], heads=[-1, 0])

    def answers(**options):
        model = words.SyntacticLinearizer(words.Task(noun_phrases=True), beam_size=4, **options)
        return model.fit([first, last] * 4, epochs=4)([first, last])

    assert answers(mark_phrases=True) == [first.words, last.words]
    unmarked = answers()
    assert unmarked[0] == unmarked[1]


def test_no_training_sentence_is_scored_by_a_model_that_has_seen_it():
    text = [[f"w{k}"] for k in range(12)]
    for [own], model in zip(text, syntactic.held_out_models(text, [["extra"]], 2), strict=True):
        known = set(model.vocabulary.words)
        assert own not in known
        assert "extra" in known
        assert len(known.intersection(word for [word] in text)) >= 9


def test_a_shift_fires_the_bins_of_its_first_words_probability(models):
    model, items = models["ngram"], [("The", "old", "farmer"), ("sold",), ("unseen", "boat"), ("The",)]
    actions, table = np.array([0, 1, transitions.LEFT, 2, transitions.RIGHT, 3]), np.ones((5, 6), np.int64)
    with_model, without = np.zeros((2, transitions.WEIGHTS), np.float32)
    transitions.reward(table, actions, with_model, 1.0, syntactic._ngram(model, [(item, ()) for item in items]))
    transitions.reward(table, actions, without, 1.0, None)
    expected, so_far = Counter(), []
    for item in items:
        before, after = lm.sentence_scores(model, [so_far, [*so_far, item[0]]])
        share_of_range = (before - after) / math.log(10) / 12.5
        expected.update(21 * k + int(share_of_range * n_bins) for k, n_bins in enumerate((20, 10, 5, 2)))
        so_far += item
    added = with_model - without
    assert {index: added[index] for index in np.flatnonzero(added)} == expected


def test_language_model_features_order_words_that_only_the_extra_text_has(tmp_path, monkeypatch):
    rows = [[f"{letter}{k}" for letter in ("xyz", "zxy", "yzx")[k % 3]] for k in range(40)]
    chains = [data.Tagged(row, ["X"] * 3, heads=[1, 2, -1]) for row in rows]
    model = words.SyntacticLinearizer(words.Task(), use_tags=True, beam_size=8, lm_order=3)
    assert model.fit(chains[:30], epochs=3, extra_text=rows * 3)(chains[30:]) == rows[30:]
    assert model.fit(chains[:30], epochs=3)(chains[30:]) != rows[30:]

    monkeypatch.setattr(syntactic, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(syntactic, "track", lambda steps, _: steps[:1])
    model.fit(chains, extra_text=rows, checkpoint=tmp_path / "checkpoint")
    with pytest.raises(ValueError, match="other settings or data"):
        model.fit(chains, extra_text=rows[1:], checkpoint=tmp_path / "checkpoint")
    with pytest.raises(ValueError, match="set lm_order too"):
        words.SyntacticLinearizer(words.Task()).fit(chains, extra_text=rows)
