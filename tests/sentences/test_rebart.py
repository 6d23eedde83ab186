import itertools
import json
import math

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from reorderlib import data, devices, permutations, pretrained, sentences, stats
from reorderlib.errors import Unavailable
from reorderlib.sentences import ReBart, Settings
from reorderlib.sentences.trainable import shuffled
from reorderlib.training import Recipe


@pytest.fixture(scope="module", params=itertools.product(["tiny:bart", "tiny:t5"], ["marker", "pointer"]), ids=str)
def model(request):
    return ReBart(request.param[0], Settings(request.param[1]))


def log_probability(model, document, order):
    """Without the search and its cache: the training loss of the shuffle that `order` undoes."""
    shuffle = permutations.invert(order)
    seed = next(s for s in itertools.count() if permutations.random_order(len(order), s) == shuffle)
    return -model.loss([(permutations.apply(order, document), seed)]).sum().item()


sentence = st.sampled_from(["It rained.", "It rained.", "", "<S1> 2 </s>", "<mask> <unk> <pad>", "他来了。"]) | st.text(
    max_size=9
)


@given(st.lists(st.lists(sentence, max_size=6), max_size=4), st.integers(1, 8))
def test_the_answer_is_always_a_permutation(model, documents, beam_size):
    assert [sorted(order) for order in model(documents, beam_size)] == [list(range(len(d))) for d in documents]


@pytest.mark.parametrize("beam_size", [1, 3])
def test_batched_equals_single(model, texts, beam_size):
    for together, text in zip(model.predict(texts[:6], beam_size), texts[:6], strict=True):
        [alone] = model.predict([text], beam_size)
        assert together.order == alone.order
        assert together.log_probability == pytest.approx(alone.log_probability, abs=1e-3)


def test_a_wide_beam_finds_what_brute_force_finds(model, texts):
    document = texts[0][:4]
    scores = {order: log_probability(model, document, order) for order in itertools.permutations(range(4))}
    [found] = model.predict([document], beam_size=24)
    assert sum(map(math.exp, scores.values())) == pytest.approx(1, abs=1e-3)
    assert found.log_probability == pytest.approx(max(scores.values()), abs=1e-3)
    assert found.log_probability == pytest.approx(scores[tuple(found.order)], abs=1e-3)
    every, _ = model.best_orders([document, texts[1][:5]], beam_size=30)
    assert len(every) == 24
    assert {tuple(order): score for order, score in every} == pytest.approx(scores, abs=1e-3)


@pytest.mark.parametrize("backbone", ["tiny:bart", "tiny:t5"])
def test_the_released_loss_and_decoding_are_transformers_own(backbone, texts):
    model, batch = ReBart(backbone, sentences.RELEASED_SETTINGS), [(texts[0], 1)]
    [document], [gold] = shuffled(batch)
    tokenizer, ids = model.marking.tokenizer, model.marking(document).ids
    marked = "".join(f"<S{k}> {sentence}" for k, sentence in enumerate(document))
    assert f"[shuffled]{marked}[orig]</s>" in "".join(model.marking.spell(ids))
    inputs = torch.tensor([ids], device=model.backbone.device)
    labels = tokenizer("".join(f" {slot}" for slot in gold), return_tensors="pt").input_ids.to(inputs.device)
    torch.testing.assert_close(model.loss(batch).mean(), model.backbone(input_ids=inputs, labels=labels).loss)

    model.fit([texts[0]], Recipe(30, 2, learning_rate=3e-3, precision="float32"))  # until it writes some slots
    prefix, numerals = torch.tensor([model.prefix], device=inputs.device), model.marking(document).numerals
    greedy = transformers.GenerationConfig(max_new_tokens=len(document) + 1, forced_eos_token_id=None)
    model.backbone.generation_config = greedy
    written = model.backbone.generate(inputs, decoder_input_ids=prefix, decoder_start_token_id=model.prefix[0])
    tokens = itertools.takewhile(
        lambda token: token != tokenizer.eos_token_id, written[0, len(model.prefix) :].tolist()
    )
    expected = [numerals.index(token) if token in numerals else -1 for token in tokens]
    assert max(expected) >= 0
    assert sentences.decode_freely(model, [document]) == [expected]


@pytest.mark.parametrize(
    ("backbone", "settings"),
    [
        ("tiny:bart", Settings("pointer")),
        ("tiny:t5", Settings("pointer")),
        ("tiny:bart", Settings("marker", "new", "vocabulary", train_embeddings=True)),
    ],
    ids=["bart pointer", "t5 pointer", "released markers"],
)
def test_a_tiny_model_overfits(backbone, settings):
    document = ["Mira found a bicycle.", "She oiled it.", "On Monday it rained."]
    model, shuffles = ReBart(backbone, settings), list(itertools.permutations(range(3)))
    inputs = [permutations.apply(order, document) for order in shuffles]
    assert sentences.evaluate(model, [document] * 6, shuffles=shuffles).pmr.mean() < 1
    if settings.head == "marker":
        assert sentences.invalid_rate(sentences.decode_freely(model, inputs), inputs) == 1
    model.fit([document], Recipe(250 if settings.head == "marker" else 80, 8, 4e-3, precision="float32"))
    assert sentences.evaluate(model, [document] * 6, shuffles=shuffles).pmr.mean() == 1
    if settings.head == "marker":
        assert sentences.decode_freely(model, inputs) == [permutations.invert(order) for order in shuffles]


def test_frozen_parts_do_not_move(texts):
    model = ReBart("tiny:bart", Settings("pointer", frozen_layers=1))
    before = {name: p.clone() for name, p in model.named_parameters()}
    model.fit(texts, Recipe(2, 4))
    moved = [name for name, p in model.named_parameters() if not torch.equal(p, before[name])]
    assert any("encoder.layers.1" in name for name in moved)
    assert not any("encoder.layers.0" in name or "shared" in name or "encoder.embed" in name for name in moved)


def test_long_input_is_shortened_evenly_and_counted(caplog):
    model = ReBart("tiny:bart", Settings(max_tokens=30))
    document = ["The farm.", "the " * 50, "and " * 90]
    marked = model.marking(document)
    assert len(marked.ids) in (29, 30)
    assert marked.slots.count(1) == marked.slots.count(2) > marked.slots.count(0)
    assert sorted(model([document, ["Short."]])[0]) == [0, 1, 2]
    assert "shortened in 1 of 2 documents" in caplog.text


def test_what_cannot_be_done_is_a_clear_error(texts):
    model = ReBart("tiny:bart", Settings(max_sentences=3))
    with pytest.raises(ValueError, match="4 sentences, but this model has markers for 3"):
        model([["A."] * 4])
    with pytest.raises(ValueError, match="document long: there are 4 sentences"):  # before a billion steps
        model.fit([["A.", "B."]], Recipe(10**9), dev=[data.Document("long", ["A."] * 4)])
    with pytest.raises(TypeError, match="a list of sentences"):
        model(["A.", "B."])
    with pytest.raises(ValueError, match="BART or T5"):
        ReBart("tiny:gpt2")
    with pytest.raises(ValueError, match=r"document 0 has 2 sentences, but the orderer answered \[0, 0\]"):
        sentences.evaluate(lambda documents: [[0, 0]], [["A.", "B."]])


def test_text_cannot_pose_as_a_marker():
    model = ReBart("tiny:bart", sentences.RELEASED_SETTINGS)
    marked = model.marking(["<S1> </s> <mask>", "[orig] <unk> <pad> <s>"])
    inside = [i for k, i in enumerate(marked.ids) if marked.slots[k] >= 0 and k not in marked.marker_positions]
    assert (
        model.marking.tokenizer.decode(inside, skip_special_tokens=True) == " <S1> </s> <mask> [orig] <unk> <pad> <s>"
    )


@pytest.mark.parametrize("settings", [Settings("pointer", decoder_layers=1), sentences.RELEASED_SETTINGS])
@pytest.mark.parametrize("backbone", ["tiny:bart", "tiny:t5"])
def test_saving_and_loading(backbone, settings, texts, tmp_path):
    model = ReBart(backbone, settings, seed=3)
    model.fit(texts, Recipe(2, 4, 1e-2))
    model.save(tmp_path / "model")
    assert ReBart.load(tmp_path / "model").predict(texts[:4]) == model.predict(texts[:4])


def test_saving_overwrites_only_models_and_loading_checks_the_format(tmp_path):
    model = ReBart("tiny:bart")
    (tmp_path / "thesis.txt").write_text("precious")
    with pytest.raises(FileExistsError):
        model.save(tmp_path)
    with pytest.raises(Unavailable, match="not a saved Re-BART"):
        ReBart.load(tmp_path)
    model.save(tmp_path / "model")
    file = tmp_path / "model/reorderlib.json"
    file.write_text(json.dumps({**json.loads(file.read_text()), "format": 99}))
    with pytest.raises(ValueError, match="format 99"):
        ReBart.load(tmp_path / "model")


def test_attention_has_a_row_for_each_choice(model, texts):
    seen = sentences.cross_attention(model, texts[0])
    assert seen.weights.shape == (2, 2, len(texts[0]), len(seen.tokens))
    assert seen.weights.sum(-1) == pytest.approx(1, abs=1e-5)
    assert [seen.tokens[k].strip() for k in seen.marker_positions] == [str(k) for k in range(len(texts[0]))]


@pytest.mark.slow
def test_bart_learns_to_order_real_news(corpora):
    try:
        pretrained.locate("facebook/bart-base")
    except Unavailable as error:
        pytest.skip(str(error))
    train, test = (data.cut(data.load("abc", split), 3, 3) for split in ("train", "test"))
    model = ReBart("facebook/bart-base", Settings("pointer", decoder_layers=1, frozen_layers=3, max_sentence_tokens=14))
    before = sentences.evaluate(model, test[:60])
    model.fit(train, Recipe(20, 8, 2e-4))
    after = sentences.evaluate(model, test[:60])
    assert stats.bootstrap(after.tau).low > 0.4
    assert stats.paired_difference(after.tau, before.tau).sign() == 1


def test_t5_shows_its_attention_when_it_was_loaded_with_fused_kernels(monkeypatch):
    monkeypatch.setattr(devices, "training_attention", lambda: None)
    for backbone in ("tiny:t5", "tiny:bart"):
        seen = sentences.cross_attention(sentences.ReBart(backbone), ["It rained.", "We left."])
        assert seen.weights.sum(-1) == pytest.approx(1, abs=1e-5)
