"""FUDecoder and BERSON, and the decoder that they share."""

import itertools
import math
import random

import pytest
import torch

from reorderlib import permutations, sentences
from reorderlib.sentences.earlier import berson, fudecoder
from reorderlib.training import Recipe

KINDS = {
    "FUDecoder": lambda **options: sentences.FUDecoder("tiny:bert", size=32, max_sentence_tokens=4, **options),
    "BERSON": lambda **options: sentences.BERSON("tiny:bert", max_sentence_tokens=4, **options),
}


@pytest.fixture(scope="module", params=KINDS)
def untrained(request):
    """With weights so large that every part of a key bears on the scores."""
    model = KINDS[request.param](pair_weight=0)
    for layer in (model.decoder.key, model.decoder.query, model.decoder.v):
        layer.weight.data *= 5
    return model.requires_grad_(False)


def log_probability(decoder, encoded, order):
    """The decoder, written out one candidate at a time, for a batch of one document."""
    _, vectors, in_context, history_1, history_2, future, content_keys = (part[0] for part in encoded)
    hidden = in_context.mean(0)[None]
    state, total, nothing = (hidden, torch.zeros_like(hidden)), 0, torch.zeros_like(future[0, 0])
    for t in range(len(order)):
        output, state = decoder.lstm(vectors[order[t - 1]][None] if t else torch.zeros_like(hidden), state)
        scores = []
        for c in order[t:]:
            others = [u for u in order[t:] if u != c]
            features = [
                history_1[c, order[t - 1]] if t >= 1 else nothing,
                history_2[c, order[t - 2]] if t >= 2 else nothing,
                sum((future[c, u] for u in others), nothing) / len(order),
                sum((future[u, c] for u in others), nothing) / len(order),
            ]
            key = decoder.key(torch.cat(features)) + content_keys[c]
            scores.append(decoder.v(torch.tanh(decoder.query(output[0]) + key)))
        total += torch.cat(scores).log_softmax(0)[0].item()
    return total


def test_search_and_loss_equal_brute_force(untrained, texts):
    for text in (text[:4] for text in texts[:3]):
        encoded = untrained.encode([text])
        every = {
            order: log_probability(untrained.decoder, encoded, order) for order in itertools.permutations(range(4))
        }
        assert sum(map(math.exp, every.values())) == pytest.approx(1, abs=1e-5)
        [best], [greedy] = untrained.predict([text], beam_size=24), untrained.predict([text], beam_size=1)
        assert tuple(best.order) == max(every, key=every.get)
        for found in (best, greedy):
            assert found.log_probability == pytest.approx(every[tuple(found.order)], abs=1e-4)
        # Any order can be the true one, so this also shows that a sentence's slot tells the model nothing.
        losses = untrained.loss([(permutations.apply(order, text), 0) for order in every])
        choices = 3 if isinstance(untrained, sentences.BERSON) else 1
        assert (-choices * losses).tolist() == pytest.approx(list(every.values()), abs=1e-4)


def test_batch_mates_change_no_answer(untrained, texts):
    documents = [texts[0][:2], [], texts[1][:3] + texts[2][:4], ["Alone."], texts[3][:4], ["A", "", "Two more words"]]
    alone = [untrained.predict([document], 3)[0] for document in documents]
    assert untrained.predict(documents, 3) == [(order, pytest.approx(score, abs=1e-4)) for order, score in alone]
    assert all(map(permutations.is_permutation, untrained(documents), map(len, documents)))
    with pytest.raises(ValueError, match="beam_size must be at least 1"):
        untrained(documents, 0)


@pytest.mark.parametrize("kind", KINDS)
def test_it_overfits_and_its_pair_classifiers_do_too(kind, texts):
    texts, model = [text[: 3 + k % 2] for k, text in enumerate(texts[:4])], KINDS[kind](dropout=0)
    batch = [(text, k) for k, text in enumerate(texts)]
    torch.testing.assert_close(model.loss(batch), torch.cat([model.loss([example]) for example in batch]))
    model.fit(texts, Recipe(60, 4, 5e-3, precision="float32"))
    assert sentences.evaluate(model, texts).pmr.all()
    encoded, distance = model.encode([texts[1]]), torch.arange(4)[:, None] - torch.arange(4)  # [i, j] is i - j
    says_yes = {name: getattr(encoded, name)[0, :, :, -1].cpu() > 0.5 for name in ("future", "history_1", "history_2")}
    assert torch.equal(says_yes["future"][distance != 0], distance[distance != 0] > 0)
    if kind == "FUDecoder":
        for k in (1, 2):
            assert torch.equal(says_yes[f"history_{k}"][distance > 0], distance[distance > 0] == k)


@pytest.mark.parametrize("k", [1, 2])
def test_from_the_fourth_sentence_on_history_learns_from_one_right_and_one_wrong_pair(k):
    draws = [fudecoder.history_pairs(6, k, random.Random(seed)) for seed in range(30)]
    for pairs in draws:
        assert pairs[:3] == [(1, 0), (2, 0), (2, 1)]
        assert [(i, i - j == k) for i, j in pairs[3:]] == list(itertools.product((3, 4, 5), (True, False)))
    assert set().union(*draws) == {(i, j) for i in range(6) for j in range(i)}


@torch.no_grad()
def test_berson_pools_a_sentence_from_both_segments_of_its_pairs(monkeypatch):
    monkeypatch.setattr(berson, "PAIRS_A_PASS", 4)
    model, text = sentences.BERSON("tiny:bert"), ["Ana baked a pie.", "It fell.", "She bought another one."]
    rows, readings = model.scorer.tokens([[sentence] for sentence in text]), [[], [], []]
    encoded = model.encode([text])
    for i, j in itertools.permutations(range(3), 2):
        ids = torch.tensor([rows[i] + rows[j][1:]], device=encoded.present.device)
        segments = ids.new_tensor([[0] * len(rows[i]) + [1] * len(rows[j][1:])])
        states = model.scorer.encoder(ids, token_type_ids=segments).last_hidden_state[0]
        torch.testing.assert_close(encoded.future[0, i, j, :-2], states[0])
        torch.testing.assert_close(encoded.history_1[0, j, i, :-2], states[0])
        for slot, words in ((i, states[1 : len(rows[i])]), (j, states[len(rows[i]) :])):
            readings[slot].append(model.word_attention(words)[:, 0].softmax(0) @ words)
    expected = [model.pair_attention(each)[:, 0].softmax(0) @ each for each in map(torch.stack, readings)]
    torch.testing.assert_close(encoded.sentences[0], torch.stack(expected))
