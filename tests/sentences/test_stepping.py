"""The fast decoder against teacher forcing, which holds no cache and shares nothing."""

import itertools

import pytest
import torch

from reorderlib import permutations, sentences
from reorderlib.own_text import evidence
from reorderlib.sentences.stepping import Decoder

LENGTHS = [3, 5, 2, 4]  # not sorted, so a finished document can stand before one that goes on


@pytest.fixture(scope="module", params=["tiny:bart", "tiny:t5"])
def model(request):
    return sentences.ReBart(request.param)


@pytest.fixture
def decoder(model, texts):
    with torch.no_grad():
        yield Decoder(model, model.encode([model.marking(text[:n]) for n, text in zip(LENGTHS, texts, strict=False)]))


def by_teacher_forcing(model, text, order):
    encoded = model.encode([model.marking(text)])
    states = model.follow(encoded, torch.tensor([order])).last_hidden_state[0, len(model.prefix) - 1 : -1]
    scores = states @ encoded.keys[0].T
    return sum(scores[step, list(order[step:])].log_softmax(0)[0].item() for step in range(len(order)))


def test_every_order_in_a_beam_has_the_probability_that_teacher_forcing_gives(model, decoder, texts):
    for n, text, beam in zip(LENGTHS, texts, decoder.search(5), strict=False):
        expected = [by_teacher_forcing(model, text[:n], order) for order, _ in beam]
        assert [found.log_probability for found in beam] == pytest.approx(expected, abs=1e-4)


def test_a_search_among_moves_that_is_wide_enough_finds_them_all_and_nothing_else(model, decoder, texts):
    beams = decoder.search(16, among=[evidence.all_moves(n) for n in LENGTHS[:3]])
    assert len(beams) == 3
    for n, text, beam in zip(LENGTHS, texts, beams, strict=False):
        expected = {order: by_teacher_forcing(model, text[:n], order) for order in evidence.all_moves(n)}
        assert {tuple(order): p for order, p in beam} == pytest.approx(expected, abs=1e-4)


def test_a_search_leaves_the_decoder_as_it_was(decoder):
    before = decoder.search(3)
    decoder.log_probabilities([[permutations.random_order(n, 1)] for n in LENGTHS])
    assert decoder.search(3) == before


@pytest.mark.parametrize(("beam_size", "votes"), [(1, 1), (24, 1), (4, 3)])
def test_cross_attention_reads_each_input_once_and_holds_it_once(model, texts, beam_size, votes):
    [name, *_] = (n for n, _ in model.named_modules() if n.endswith(("encoder_attn", "EncDecAttention")))
    attention, projected, held = model.get_submodule(name), [], set()
    keys = getattr(attention, "k_proj", None) or attention.k
    with (
        keys.register_forward_hook(lambda _, states, __: projected.append(len(states[0]))),
        attention.register_forward_pre_hook(lambda _, queries: held.add(len(queries[0]))),
    ):
        [seen] = evidence.gather(model, [texts[0][:5]], beam_size, votes)
    assert projected == [votes]
    assert max(held) == votes  # rows of keys; a beam adds none
    assert seen.log_probabilities.keys() <= set(itertools.permutations(range(5)))
