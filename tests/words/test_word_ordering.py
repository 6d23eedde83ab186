import ast
import math
import random
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

from reorderlib import data, lm, words
from reorderlib.words import search, syntactic, transitions
from reorderlib.words.fast import compiled


@pytest.fixture(scope="module")
def tagged():
    return data.load_tagged("sample-trees")


@pytest.fixture(scope="module")
def model(tagged):
    return lm.NgramLM.fit([sentence.words for sentence in tagged], order=3)


word = st.sampled_from(["The", "the", "the", "farmer", "sold", "old", "boat", ".", "unseen", "novel", "</s>"])
item = word | st.lists(word, min_size=2, max_size=3)


def flat(bag):
    return [w for item in bag for w in ([item] if isinstance(item, str) else item)]


@given(st.lists(item, max_size=5), st.booleans())
def test_a_wide_beam_finds_what_exhaustive_search_finds(model, bag, future_cost):
    answers = words.order_words([bag], model, beam_size=400, future_cost=future_cost)
    assert lm.sentence_scores(model, answers)[0] == pytest.approx(words.exhaustive(bag, model)[0][0])


@given(st.lists(item, max_size=12), st.integers(1, 12), st.booleans(), st.randoms())
def test_compiled_and_general_search_agree_whatever_the_bags_order(model, bag, beam_size, future_cost, rng):
    options = {"beam_size": beam_size, "future_cost": future_cost}
    *_, [best, *_] = words.beams(bag, model, **options)
    assert words.order_words([rng.sample(bag, len(bag))], model, **options) == [list(best.words)]
    assert Counter(best.words) == Counter(flat(bag))
    assert all(" ".join(item) in " ".join(best.words) for item in bag if isinstance(item, list))


@given(st.lists(st.lists(item, max_size=6), max_size=20))
def test_bags_that_share_a_compiled_call_do_not_affect_each_other(model, bags):
    alone = [list(list(words.beams(bag, model, beam_size=3))[-1][0].words) for bag in bags]
    assert words.order_words(bags, model, beam_size=3, threads=2) == alone


@pytest.mark.parametrize("order", [1, 2, 5])
def test_the_searches_agree_on_a_wide_beam_that_outgrows_the_table_of_answers(texts, order):
    lines = [sentence.split() for text in texts for sentence in text]
    model, bag = lm.NgramLM.fit(lines, order), [*lines[0], lines[1][:3], *lines[2]]
    *_, [best, *_] = words.beams(bag, model, beam_size=1100)
    assert words.order_words([bag], model, beam_size=1100) == [list(best.words)]


def test_the_searches_agree_when_some_moves_are_impossible(texts):
    lines = [sentence.split() for text in texts for sentence in text]
    model = lm.NgramLM.fit(lines, 3)
    model.automaton.backoff[::7] = -math.inf
    for bag in lines[:10]:
        *_, [best, *_] = words.beams(bag, model, beam_size=8)
        assert words.order_words([bag], model, beam_size=8) == [list(best.words)]


def test_no_compiled_function_holds_a_closure():
    """On Python 3.11 one makes Numba drop writes through a named tuple, which a later Python would not show."""
    closures = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp | ast.Lambda | ast.FunctionDef
    compiled = [
        node
        for path in Path(words.__file__).parents[1].rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.FunctionDef)
        and any(ast.unparse(decorator).startswith(("njit", "lean")) for decorator in node.decorator_list)
    ]
    assert "_search" in [function.name for function in compiled]
    assert not [f.name for f in compiled for line in f.body for node in ast.walk(line) if isinstance(node, closures)]


def test_the_future_cost_counts_a_word_as_often_as_it_is_left(model):
    for beam in words.beams(["the", "the", "the", "boat"], model, beam_size=3):
        for hypothesis in beam:
            left = Counter(the=3, boat=1) - Counter(hypothesis.words)
            assert hypothesis.rank == pytest.approx(hypothesis.score + sum(map(model.unigram, left.elements())))


def test_a_students_own_model_is_enough():
    class Alphabetical:
        def start(self):
            return ""

        def extend(self, states, words):
            return [-float(word < state) for state, word in zip(states, words, strict=True)], words

    assert words.order_words([["c", "a", "b"]], Alphabetical(), beam_size=6, future_cost=False) == [["a", "b", "c"]]


def test_neural_models_are_searched_exactly(tagged):
    text, bag = [s.words for s in tagged], ["boat", ["the", "old"], "sold", "unseen"]
    for neural in (lm.LstmLM(lm.Vocabulary.of(text), size=8), lm.CausalWordLM("tiny:gpt2", text)):
        *_, [best, *_] = words.beams(bag, neural, beam_size=24)
        assert best.score == pytest.approx(words.exhaustive(bag, neural)[0][0], abs=1e-3)


def test_large_bags(model, tagged):
    bag = [w for sentence in tagged for w in sentence.words]
    assert Counter(*words.order_words([bag[:200]], model, beam_size=64)) == Counter(bag[:200])
    with pytest.raises(ValueError, match="over the limit of 500"):
        words.order_words([bag[: search.MAX_WORDS + 1]], model, beam_size=1)


def test_the_reference_values_on_ptb(corpora):
    train, test = ([sentence.words for sentence in data.load_tagged("ptb", split)] for split in ("train", "test"))
    model, test = lm.NgramLM.fit(train), test[:500]
    # From KenLM and the authors' decoder.
    for (beam_size, future_cost), expected in {(1, False): 12.5, (10, True): 33.5, (64, True): 35.5}.items():
        answers = words.order_words(test, model, beam_size=beam_size, future_cost=future_cost)
        assert words.bleu(words.evaluate(answers, test, tokenize="none")).value == pytest.approx(expected, abs=0.15)
    assert sum(lm.sentence_scores(model, answers)) / 500 / 2.302585 == pytest.approx(-40.747, abs=1e-3)


def test_bleu_is_sacrebleus(tagged):
    references = [sentence.words for sentence in tagged]
    answers = [words[2:] + words[:2] for words in references]
    expected = sacrebleu.corpus_bleu(
        list(map(" ".join, answers)), [list(map(" ".join, references))], lowercase=True, force=True
    )
    records = words.evaluate(answers, references)
    assert words.bleu(records).value == pytest.approx(expected.score)
    assert "case:lc" in records.attrs["signature"]
    assert words.bleu_difference(words.evaluate(references, references), records).value == pytest.approx(
        100 - expected.score
    )


def test_bleu_by_group_pools_the_seeds_and_counts_a_sentence_once(tagged):
    references = [sentence.words for sentence in tagged]
    answers = [[sentence[cut:] + sentence[:cut] for sentence in references] for cut in (1, 3)]
    runs = [words.evaluate(found, references).assign(system="turned", seed=k) for k, found in enumerate(answers)]
    records = pd.concat([*runs, words.evaluate(references, references).assign(system="exact", seed=0)])
    expected = sacrebleu.corpus_bleu(
        list(map(" ".join, answers[0] + answers[1])), [list(map(" ".join, references * 2))], lowercase=True, force=True
    )
    found = words.bleu_by(records, ["system"])
    assert found.system.tolist() == ["turned", "exact"]
    assert found.value.tolist() == pytest.approx([expected.score, 100])
    assert found.n.tolist() == [len(references)] * 2
    with pytest.raises(ValueError, match="several rows in the group"):
        words.bleu_by(records, ["seed"])


def test_the_papers_preprocessing(tagged):
    sentence = data.Tagged(["Ada", "sold", "12", "gondolas", "<np>", "3rd"], noun_phrases=[(0, 1), (2, 4)])
    task = words.Task.as_in_the_paper(tagged, noun_phrases=True)
    assert task.bag(sentence) == [
        ("<np>", "UNK", "</np>"),
        ("sold",),
        ("<np>", "N", "unk", "</np>"),
        ("\\<np>",),
        ("N",),
    ]
    refills = {tuple(task.restore(task.tokens(sentence), sentence, seed)) for seed in range(20)}
    assert refills == {tuple(sentence.words), ("Ada", "sold", "3rd", "gondolas", "<np>", "12")}


def test_the_oracle():
    left, right = transitions.LEFT, transitions.RIGHT
    assert syntactic.oracle([1, 2, -1, 4, 2], range(5)) == [0, 1, left, 2, left, 3, 4, left, right]
    assert syntactic.oracle([2, 3, -1, 2], range(4)) is None


@pytest.mark.parametrize(("noun_phrases", "use_tags"), [(False, False), (True, True)])
def test_the_linearizer_learns_a_toy_grammar_without_seeing_the_gold_order(tagged, noun_phrases, use_tags):
    task, test = words.Task.as_in_the_paper(tagged, noun_phrases), tagged[-30:]
    model = words.SyntacticLinearizer(task, use_tags=use_tags, beam_size=8)
    before = words.bleu(words.evaluate(model(test), [s.words for s in test]))
    after = words.bleu(words.evaluate(model.fit(tagged[:-30], epochs=4)(test), [s.words for s in test]))
    assert after.low > max(before.high, 60)
    if not noun_phrases:
        assert model([data.Tagged(random.Random(0).sample(s.words, len(s.words))) for s in test]) == model(test)


def test_a_beam_too_wide_for_its_bag_is_refused_before_any_search(monkeypatch):
    model, bag = lm.NgramLM.fit([["a", "b"]], 2), list(map(str, range(400)))
    monkeypatch.setattr(compiled, "best_orders", None)
    with pytest.raises(ValueError, match="400 words, beam_size can be at most 12500"):
        words.order_words([["a"], bag], model, beam_size=20_000)
    with pytest.raises(ValueError, match="at most 12500"):
        next(words.beams(bag, model, beam_size=20_000))
    assert len(list(words.beams(["a", "b"], model, beam_size=10**9))[-1]) == 2


def test_an_interrupt_halts_the_compiled_searches(monkeypatch):
    model, search, calls = lm.NgramLM.fit([["a", "b"]], 2), compiled.best_orders, []

    def interrupted(*arguments):
        calls.append(arguments)
        assert search(*arguments) == [["a", "b"]]
        raise KeyboardInterrupt

    monkeypatch.setattr(compiled, "best_orders", interrupted)
    with pytest.raises(KeyboardInterrupt):
        words.order_words([["b", "a"]], model, beam_size=2)
    assert search(*calls[0]) == []


def test_the_linearizers_curve_scores_each_epochs_model_and_survives_a_restart(tagged, tmp_path, monkeypatch):
    task, train, dev, file = words.Task(), tagged[:8], tagged[-20:], tmp_path / "checkpoint"

    def fit(epochs, **options):
        return words.SyntacticLinearizer(task, beam_size=4).fit(train, epochs, **options)

    watched, plain = fit(3, dev=dev), [fit(epochs) for epochs in (1, 2, 3)]
    expected = [words.bleu(words.evaluate(model(dev), [s.words for s in dev])).value for model in plain]
    assert len(set(expected)) > 1
    assert watched.curve.to_dict("list") == {"examples": [8, 16, 24], "bleu": pytest.approx(expected)}
    assert (watched.weights == plain[-1].weights).all()

    monkeypatch.setattr(syntactic, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(syntactic, "track", lambda steps, what: steps[:9] if what == "training" else steps)
    fit(3, dev=dev, checkpoint=file)
    monkeypatch.undo()
    assert fit(3, dev=dev, checkpoint=file).curve.equals(watched.curve)


def test_the_linearizer_resumes_exactly(tagged, tmp_path, monkeypatch):
    task, file = words.Task.as_in_the_paper(tagged), tmp_path / "checkpoint"
    whole = words.SyntacticLinearizer(task, beam_size=4).fit(tagged[:6], epochs=2)
    monkeypatch.setattr(syntactic, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(syntactic, "track", lambda steps, _: steps[:3])  # stops early
    words.SyntacticLinearizer(task, beam_size=4).fit(tagged[:6], epochs=2, checkpoint=file)
    monkeypatch.undo()
    taken = []
    monkeypatch.setattr(syntactic, "track", lambda steps, _: taken.extend(steps) or steps)
    resumed = words.SyntacticLinearizer(task, beam_size=4).fit(tagged[:6], epochs=2, checkpoint=file)
    assert taken == list(range(3, 12))
    assert whole.weights.any()
    assert (resumed.weights == whole.weights).all()
    with pytest.raises(ValueError, match="other settings or data"):
        words.SyntacticLinearizer(task, beam_size=4).fit(tagged[1:7], epochs=2, checkpoint=file)
