import itertools

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from reorderlib import packaged, words
from reorderlib.training import Recipe
from reorderlib.words import constraint

BAGS = [
    ["the", "thex", "thexz", "a"],  # each of the first three is spelled as the one before, and more
    [["the", "old"], "the", "old", "boat"],
    ["</s>", "a", "a"],
    ["a"],
    [],
]


@pytest.fixture(scope="module")
def model():
    return words.BagBart("tiny:bart")


def orders(bag):
    items = [[item] if isinstance(item, str) else item for item in bag]
    return sorted({tuple(itertools.chain(*order)) for order in itertools.permutations(items)})


@torch.no_grad()
def log_probabilities(model, bag, sentence, seed=0):
    """Of each piece and of the end, by one plain pass of transformers' model."""
    ids = model.tokenizer("".join(f" {word}" for word in sentence), split_special_tokens=True, return_tensors="pt")
    logits = model.backbone(torch.tensor([model.source(bag, seed)]), labels=ids.input_ids).logits
    return logits[0].log_softmax(1).gather(1, ids.input_ids.T)[1:, 0]  # <s> is given


@given(st.lists(st.lists(st.integers(0, 1), min_size=1, max_size=3).map(tuple), max_size=4))
def test_the_constraint_allows_every_order_of_the_items_and_nothing_else(items):
    spellings = sorted(set(items))

    def complete(so_far, readings):
        if not (pieces := constraint.allowed(readings, spellings)):
            assert sum((spellings[k] for k in readings[0].order), ()) == so_far
            yield so_far
        for piece in pieces:
            yield from complete((*so_far, piece), constraint.after(readings, piece, spellings))

    assert list(complete((), constraint.start(list(map(items.count, spellings))))) == orders(items)


def test_a_wide_beam_finds_what_brute_force_finds(model):
    short, longer, longest = (model.tokenizer.tokenize(f" {word}") for word in BAGS[0][:3])
    assert (longer[:-1], longest[:-1]) == (short, longer)
    for bag, found in zip(BAGS, model.predict(BAGS, beam_size=24), strict=True):
        scores = {order: log_probabilities(model, bag, order).sum().item() for order in orders(bag)}
        assert tuple(found.words) == max(scores, key=scores.get)
        assert found.log_probability == pytest.approx(max(scores.values()), abs=1e-3)


@pytest.mark.parametrize("beam_size", [1, 3])
def test_an_answer_depends_neither_on_the_bags_order_nor_on_the_other_bags(model, beam_size):
    for bag, found in zip(BAGS, model.predict(BAGS, beam_size), strict=True):
        assert tuple(found.words) in orders(bag)
        assert model([bag[::-1]], beam_size) == [found.words]
        assert found.log_probability == pytest.approx(log_probabilities(model, bag, found.words).sum().item(), abs=1e-3)


def test_the_loss_is_of_the_sentence_given_a_shuffle_that_its_seed_decides(model):
    items = [("The", "old"), ("boat",), ("sank",), (".",)]
    expected = [log_probabilities(model, items, ["The", "old", "boat", "sank", "."], 1)]
    expected.append(log_probabilities(model, ["a"], ["a"], 2))
    assert torch.allclose(model.loss([(items, 1), ([("a",)], 2)]), -torch.cat(expected), atol=1e-4)
    sources = {model.tokenizer.decode(model.source(items, seed)) for seed in range(20)}
    assert len(sources) > 8
    assert all(" [ The old ]" in source for source in sources)


def test_it_learns_sentences_by_heart(tmp_path):
    sentences = [["the", "dog", "saw", "a", "cat"], ["a", "man", "saw", ["the", "dog"]], ["it", "was", "thex", "the"]]
    expected = [sentences[0], ["a", "man", "saw", "the", "dog"], sentences[2]]
    model = words.BagBart("tiny:bart")
    assert model(sentences) != expected
    curve = model.fit(sentences, Recipe(50, 3, 1e-2, evaluations=2, precision="float32"), dev=sentences)
    assert curve.bleu.iloc[-1] == pytest.approx(100)
    model.save(tmp_path / "model")
    assert words.BagBart.load(tmp_path / "model")(sentences) == expected


def test_an_adapter_survives_packaging_and_merging(model, tmp_path, monkeypatch):
    adapted = words.BagBart("tiny:bart", adapter_rank=2)
    adapted.fit(BAGS, Recipe(2, 4, 1e-1))
    adapted.save(tmp_path / "words")
    monkeypatch.setattr(packaged, "FOLDER", tmp_path)
    words.BagBart.load("packaged:words").merge().save(tmp_path / "merged")
    merged = words.BagBart.load(tmp_path / "merged")
    before, after, again = ([p.log_probability for p in m.predict(BAGS)] for m in (model, adapted, merged))
    assert after != pytest.approx(before, abs=1e-2)
    assert again == pytest.approx(after, abs=1e-3)


def test_what_it_cannot_take_is_refused(model):
    with pytest.raises(ValueError, match="over the model's limit of 1024"):
        model([["a"], ["zq" * 600]])
    with pytest.raises(ValueError, match="beam_size can be at most"):
        model([["a", "b"]], beam_size=10**5)
    with pytest.raises(TypeError, match="not the string"):
        model.fit(["a whole sentence"], Recipe(1))
    with pytest.raises(ValueError, match="needs a BART backbone"):
        words.BagBart("tiny:t5")
