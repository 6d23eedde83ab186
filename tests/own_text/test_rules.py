"""The rules behind `order`, `check` and `score`, against brute force over all orders. The texts are model-written."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reorderlib import data, metrics, permutations, sentences
from reorderlib.lab.cache import keys
from reorderlib.own_text import calibration, checking, evidence, ordering, scoring


@pytest.fixture(scope="module", params=["tiny:bart", "tiny:t5"])
def model(request):
    return sentences.ReBart(request.param)


def believing(n, probabilities):
    """Evidence on every order: these probabilities, with the rest shared evenly."""
    orders = list(itertools.permutations(range(n)))
    rest = (1 - sum(probabilities.values())) / (len(orders) - len(probabilities))
    return evidence.Evidence({order: math.log(probabilities.get(order, rest)) for order in orders}, [1.0] * n)


def test_the_probability_of_an_order_is_the_loss_s_and_all_sum_to_one(model, texts):
    shuffle = permutations.random_order(4, 7)
    shuffled = permutations.apply(shuffle, texts[0][:4])
    loss = model.loss([(texts[0][:4], 7)]).sum().item()
    assert model.log_probability(shuffled, permutations.invert(shuffle)) == pytest.approx(-loss, abs=1e-4)
    every = [model.log_probability(shuffled, order) for order in itertools.permutations(range(4))]
    assert np.exp(every).sum() == pytest.approx(1, abs=1e-4)
    with pytest.raises(ValueError, match="not an order"):
        model.log_probability(shuffled, [0, 0, 1, 2])


def test_evidence_in_a_batch_has_each_order_s_own_probability_and_the_moves(model, texts):
    documents = [data.Document(str(n), text[:n]) for n, text in zip([3, 0, 5, 2, 1, 4], texts, strict=False)]
    for document, seen in zip(documents, evidence.gather(model, documents), strict=True):
        for order, log_probability in seen.log_probabilities.items():
            assert log_probability == pytest.approx(model.log_probability(document, order), abs=1e-4)
        n = len(document)
        one_away = {o for o in itertools.permutations(range(n)) if metrics.longest_rising_run(o) >= n - 1}
        assert len(one_away & seen.log_probabilities.keys()) >= min(len(one_away), evidence.MOVES + 1)


def test_votes_are_probabilities_of_the_writer_s_sentences_whatever_the_shuffle(texts):
    blind = sentences.ReBart("tiny:bart")
    [seen] = evidence.gather(blind, [data.Document("a", texts[0][:3])], beam_size=6, votes=4)
    assert len(seen.log_probabilities) == 6
    assert np.exp(list(seen.log_probabilities.values())).sum() == pytest.approx(1, abs=1e-4)


@given(st.integers(0, 1000))
def test_the_states_follow_bayes_rule_over_all_orders(seed):
    orders = list(itertools.permutations(range(4)))
    probabilities = dict(zip(orders, np.random.default_rng(seed).dirichlet([0.5] * 24) + 1e-12, strict=True))
    seen = evidence.Evidence({order: math.log(p) for order, p in probabilities.items()}, [1.0] * 4)
    drafts_moved = []
    for origin, place in itertools.permutations(range(4), 2):
        (draft := [0, 1, 2, 3]).insert(place, draft.pop(origin))
        drafts_moved.append(probabilities[tuple(permutations.invert(draft))])
    joint = np.array([0.6, 0.3, 0.1]) * [probabilities[0, 1, 2, 3], np.mean(drafts_moved), 1 / 24]
    assert ordering.states(seen, [0.6, 0.3, 0.1], 1) == pytest.approx(joint / joint.sum())
    assert sum(choice.confidence for choice in ordering.weigh(seen, [0.6, 0.3, 0.1], 2)) == pytest.approx(1)


@pytest.mark.parametrize("n", [2, 3, 5])
def test_a_mild_preference_changes_nothing_and_a_strong_one_does(n):
    own, other = tuple(range(n)), (*range(1, n), 0)
    mild = evidence.Evidence({own: math.log(0.4), other: math.log(0.6)}, [1.0] * n)
    strong = evidence.Evidence({own: -16.0, other: -1e-7}, [1.0] * n)
    answers = [ordering.choices(mild), ordering.choices(mild, shuffled=True), ordering.choices(strong)]
    assert [tuple(found[0].order) for found in answers] == [own, other, other]


def test_the_check_names_the_moved_sentence_and_the_intruder_and_leaves_a_sound_text_alone():
    rule = calibration.fitted()["check"]
    sound = believing(5, {(0, 1, 2, 3, 4): 0.99})
    assert checking.judge(sound, 2.0, [-0.5] * 5, **rule).faults == []
    [fault] = checking.judge(believing(5, {(0, 4, 1, 2, 3): 0.9999}), -1.0, [0, 0, 0, 0, 1.0], **rule).faults
    assert fault[:3] == (4, "move", 1)
    unsure = believing(5, {(0, 1, 2, 3, 4): 0.1})._replace(likeness=[0.9, 0.9, 0.5, 0.9, 0.9])
    [fault] = checking.judge(unsure, -1.5, [0, 0, 3.0, 0, 0], **rule).faults
    assert fault[:3] == (2, "intruder", None)


def test_a_long_passage_is_checked_in_parts_and_its_faults_keep_their_places(monkeypatch):
    def judge(seen, score, gains, **rule):
        return checking.Diagnosis([checking.Fault(1, "move", 0, 0.9)], [0.5] * seen.n)

    monkeypatch.setattr(checking, "judge", judge)
    documents = [data.Document("long", [f"Line {k}." for k in range(45)]), data.Document("one", ["Alone."])]
    long, one = checking.diagnose(sentences.ReBart("tiny:bart"), lambda texts: [0.0] * len(texts), documents)
    assert [(fault.sentence, fault.place) for fault in long.faults] == [(k + 1, k) for k in (0, 6, 12, 19, 25, 32, 38)]
    assert (long.fit, one) == ([0.5] * 45, ([], [1.0]))


@given(st.floats(-4, 4), st.integers(2, 60))
def test_a_calibrated_score_lies_between_0_and_1_and_rises_with_the_raw_one(raw, n):
    assert 0 < scoring.calibrated(raw, n) < scoring.calibrated(raw + 0.01, n) < 1


def test_a_calibrated_score_is_the_share_of_passages_below_it():
    quantiles = {"2": [-2, -1, 0, 1, 2], "4": [0, 1, 2, 3, 4]}
    found = [scoring.calibrated(raw, n, quantiles) for raw, n in [(-1, 2), (1, 3), (3, 9), (1, 1), (1, 0)]]
    assert found == pytest.approx([0.2, 0.5, 0.8, math.nan, math.nan], nan_ok=True)


def test_the_weakest_sentence_is_the_one_whose_removal_helps_most():
    def scorer(texts):
        return [-text.count("odd") for text in texts]

    assert scoring.weakest(scorer, [["a", "odd"], ["a", "b", "odd", "c"]]) == [None, 2]


def test_the_rules_were_fitted_for_the_packaged_models_as_they_are():
    for name, digest in calibration.fitted()["fitted for"].items():
        assert keys.plain(name) == digest, "run `python benchmarks/drafts.py fit`, then `test`, and update the manual"
