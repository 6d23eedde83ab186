"""The systems that Re-BART and the coherence model are compared with."""

import itertools
import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from reorderlib import coherence, cost, data, metrics, permutations, sentences, stats, training
from reorderlib.lm.recurrent import BiLstm
from reorderlib.sentences import text_to_text
from reorderlib.sentences.earlier import btsort, ranktxnet
from reorderlib.training import Recipe

ORDERERS = [sentences.BTSort, sentences.RankTxNet, sentences.HAN]
STORY = ["Ana baked a pie.", "The dog ate it.", "She bought another one."]


@given(st.integers(0, 7).flatmap(lambda n: st.permutations(range(n))))
def test_consistent_pairs_sort_to_their_order(order):
    place = np.array(permutations.invert(order))
    assert btsort.topological_order(np.sign(place[None, :] - place[:, None])) == list(order)


@pytest.mark.parametrize("names", list(itertools.permutations(range(3))))
def test_a_cycle_breaks_at_its_least_confident_edge(names):
    a, b, c = names
    before = np.zeros((3, 3))
    before[a, b], before[b, c], before[c, a] = 3, 1, 2
    assert btsort.topological_order(before - before.T) == [c, a, b]


def test_input_order_breaks_no_tie():
    model = sentences.BTSort("tiny:bert")
    model.scorer.head.weight.data.zero_()
    inputs = [list(order) for order in itertools.permutations(STORY)]
    assert len({tuple(map(text.__getitem__, order)) for text, order in zip(inputs, model(inputs), strict=True)}) == 1


def test_a_pair_of_segments_is_read_in_bert_s_format():
    model = sentences.BTSort("tiny:bert", segments=True)
    scorer, pairs = model.scorer, list(itertools.permutations(STORY, 2))
    for pair, found in zip(pairs, model._precedes(pairs), strict=True):
        first, second = (scorer.tokens([[sentence]])[0] for sentence in pair)
        ids = torch.tensor([first + second[1:]])  # [CLS] first [SEP] second [SEP]
        segments = torch.tensor([[0] * len(first) + [1] * (len(second) - 1)])
        states = scorer.encoder(input_ids=ids, token_type_ids=segments).last_hidden_state
        assert found.item() == pytest.approx(scorer.head(states[0, 0]).item(), abs=1e-5)


def test_the_rerun_s_logits_become_orders(tmp_path, monkeypatch):
    a, b, c = STORY
    # Wrongly sure that c precedes b, rightly that a precedes c, and least of all that b precedes a.
    rows = [(b, a, 0, 1, 0, -0.1, 0.1, 1), (a, c, 1, 0, 2, -2, 2, 1), (b, c, 1, 1, 2, 3, -3, 0)]
    (tmp_path / "rerun").write_text("".join("\t".join(map(str, ["1-3-3", *row])) + "\n" for row in rows))
    monkeypatch.setattr(data.abstracts, "fetch", lambda file: tmp_path / "rerun")
    inputs = list(itertools.permutations(STORY))
    assert list(map(permutations.apply, sentences.btsort_rerun(inputs), inputs)) == [[a, c, b]] * 6
    with pytest.raises(ValueError, match="did not read document 1"):
        sentences.btsort_rerun([[a, b], [a, "Something else."]])


def test_the_rerun_has_a_logit_for_every_pair_of_the_test_set(corpora):
    pairs = [p for d in data.load("neurips-standard", "test") for p in itertools.combinations(d.sentences, 2)]
    assert set(map(frozenset, data.abstracts.rerun_logits())) == set(map(frozenset, pairs))


@given(st.integers(1, 7).flatmap(lambda n: st.tuples(st.permutations(range(n)), st.permutations(range(n)))))
def test_the_authors_scores_are_ours_on_permutations(orders):
    ours = {name: metric(*orders) for name, metric in metrics.ORDER_METRICS.items()}
    assert sentences.released_scores(*orders) == pytest.approx(ours)


@pytest.mark.parametrize(
    ("answer", "accuracy", "tau", "lcs", "rouge_s"),
    [
        ([], 0, 0, 0, 0),
        ([3], 1 / 4, 0, 1 / 4, 1),
        ([3, 0], 1 / 4, 1, 2 / 4, 1 / 6),
        ([1, 1], 1 / 4, 0, 1 / 4, 0),
        ([3, 1, 1, 2], 3 / 4, 5 / math.sqrt(5 * 6), 3 / 4, 3 / 6),
        ([3, 1, 0, 2, -1], 1, (6 - 3) / math.sqrt(9 * 10), 1, 1),
    ],
)
def test_the_authors_scores_of_other_answers_by_hand(answer, accuracy, tau, lcs, rouge_s):
    expected = {"accuracy": accuracy, "pmr": 0, "tau": tau, "lcs": lcs, "rouge_s": rouge_s}
    assert sentences.released_scores(answer, [3, 1, 0, 2]) == pytest.approx(expected)


def test_list_mle_by_hand():
    expected = [-math.log(1 / 6), -math.log(3 / 5), 0]
    assert ranktxnet.list_mle(torch.tensor([1.0, 3, 2]).log()).tolist() == pytest.approx(expected, abs=1e-6)


@torch.no_grad()
def test_the_bilstm_equals_pytorchs_on_unpadded_input():
    ours, theirs = BiLstm(4, 3), torch.nn.LSTM(4, 3, bidirectional=True)
    backwards = {f"{name}_reverse": weights for name, weights in ours.backwards.state_dict().items()}
    theirs.load_state_dict(ours.forwards.state_dict() | backwards)
    words = torch.randn(1, 6, 4)
    torch.testing.assert_close(ours(words, torch.arange(6)[None] < 4)[0, :4], theirs(ours.norm(words[0, :4]))[0])


@pytest.mark.parametrize("kind", ORDERERS)
def test_an_orderer_learns_and_batched_equals_single(kind, texts):
    texts, model = [text[: 3 + k % 2] for k, text in enumerate(texts[:4])], kind("tiny:bert", max_sentence_tokens=4)
    model.fit(texts, Recipe(150, 4, 5e-3, precision="float32"))
    assert sentences.evaluate(model, texts).tau.mean() > 0.9
    odd = [*texts, [], ["Alone."], ["Twice.", "Twice.", ""]]
    assert model(odd)[:-1] == [model([text])[0] for text in odd[:-1]]
    assert permutations.is_permutation(model(odd)[-1], 3)


def test_written_text_is_aligned_and_its_faults_are_counted():
    perfect = " ".join(permutations.apply([2, 0, 1], STORY))
    assert text_to_text.align(STORY, perfect) == [2, 0, 1]
    assert not any(text_to_text.faults(STORY, perfect).values())
    flawed = "The dog ate it. The dog ate it. Ana baked a cake. Purple monkeys!"
    assert text_to_text.align(STORY, flawed) == [1, 0, 2]
    assert list(text_to_text.faults(STORY, flawed).values()) == [3, 5, 4, 1, 1, 1]
    assert text_to_text.align(STORY, "") == [0, 1, 2]


def test_assignment_is_optimal_where_a_greedy_match_is_not():
    assert text_to_text.align(["We saw red fish.", "We saw cats."], "We saw red. Red fish.") == [1, 0]


@pytest.mark.parametrize("backbone", ["tiny:bart", "tiny:t5"])
def test_text_to_text_learns_to_write_a_story_and_is_saved(backbone, tmp_path):
    model = sentences.TextToText(backbone).requires_grad_(True)
    model.fit([STORY], Recipe(80, 2, 1e-2, precision="float32"))
    model.save(tmp_path / "model")
    loaded = sentences.TextToText.load(tmp_path / "model")
    assert loaded.write([STORY[::-1]]) == [" ".join(STORY)]
    assert loaded([STORY[::-1], []]) == [[2, 1, 0], []]


@pytest.mark.parametrize(
    "make",
    [
        lambda: coherence.LCD("tiny:bert", contextual=False),
        lambda: coherence.LCD("tiny:gpt2", contextual=True),
        lambda: coherence.UNC("tiny:bert", size=8, max_sentence_tokens=6),
    ],
    ids=["LCD on words", "LCD on states", "UNC"],
)
def test_a_coherence_baseline_learns_and_batched_equals_single(make, texts):
    texts, model = [text[:4] for text in texts[:6]], make()
    model.fit(texts, Recipe(60, 6, 1e-2, precision="float32"))
    pairs = [pair for seed in range(5) for pair in coherence.make_pairs(texts, seed=seed)]
    assert stats.bootstrap(coherence.evaluate(model, pairs).correct).low > 0.75
    odd = [texts[0], [], ["Alone."], ["", "Twice.", "Twice."]]
    assert model(odd) == pytest.approx([model([text])[0] for text in odd], abs=1e-4)


def test_chance_is_the_mean_over_all_orders():
    orders = {n: list(itertools.permutations(range(n))) for n in (2, 4)}
    means = {
        metric: [np.mean([metric(order, range(n)) for order in every]) for n, every in orders.items()]
        for metric in (metrics.accuracy, metrics.perfect_match)
    }
    expected = {
        "accuracy": np.average(means[metrics.accuracy], weights=[2, 4]),
        "pmr": np.mean(means[metrics.perfect_match]),
    }
    assert sentences.chance(orders) == pytest.approx(expected | {"tau": 0})


class Reader(training.Trainable):
    """An LSTM that reads a made-up vector for each sentence."""

    def __init__(self):
        super().__init__()
        self.lstm = torch.nn.LSTM(7, 5, batch_first=True)

    def loss(self, batch):
        [(texts, _)] = batch
        return self.lstm(torch.ones(1, len(texts), 7))[0].sum((1, 2))


def test_the_count_of_operations_sees_inside_an_lstm():
    n, gates = 3, 4 * 5
    from_input, from_state = 2 * 7 * gates, 2 * 5 * gates  # a multiplication and an addition for each weight
    forwards = n * (from_input + from_state)
    to_weights, to_earlier_states = forwards, (n - 1) * from_state
    model = Reader()
    assert cost.operations(model, [["a", "b", "c"]]) == forwards + to_weights + to_earlier_states
    assert all(weights.grad is None for weights in model.parameters())
