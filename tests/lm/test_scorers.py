import itertools
import math
import random

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from reorderlib import data, lm, permutations, pretrained, seeds
from reorderlib.lm import scoring
from reorderlib.shuffle import shuffle_test


def plain(auto_class, name):
    folder = pretrained.locate(name)
    return auto_class.from_pretrained(folder).eval(), transformers.AutoTokenizer.from_pretrained(folder)


def family(texts):
    """Texts of several lengths, of which some share beginnings, one is a prefix of another, and one repeats."""
    first = texts[0]
    return [first, first[:2], first[::-1], [first[0], *first[:0:-1]], texts[1], ["Hi"], first]


@pytest.fixture(params=["tuned", "as transformers defines it"])
def either_path(request, monkeypatch):
    if request.param != "tuned":
        monkeypatch.setattr(scoring, "TUNED", ())


@pytest.mark.parametrize("name", ["tiny:gpt2", "tiny:llama"])
@torch.no_grad()
def test_causal_scores_are_the_models_own_loss(name, texts, either_path):
    model, tokenizer = plain(transformers.AutoModelForCausalLM, name)
    inputs = [tokenizer("<s>" + " ".join(text), return_tensors="pt").input_ids for text in family(texts)]
    expected = [-model(ids, labels=ids).loss.item() for ids in inputs]
    assert lm.CausalScorer(name)(family(texts)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", ["tiny:bert", "tiny:roberta"])
@torch.no_grad()
def test_masked_scores_are_the_models_own_loss(name, texts, either_path):
    model, tokenizer = plain(transformers.AutoModelForMaskedLM, name)
    documents, expected = [texts[0][:2], texts[1][:1], ["Hi"]], []
    for document in documents:
        ids = tokenizer(" ".join(document), return_tensors="pt").input_ids
        hidden = torch.eye(ids.shape[1], dtype=torch.bool)[1:-1]
        copies, labels = ids.masked_fill(hidden, tokenizer.mask_token_id), ids.masked_fill(~hidden, -100)
        expected.append(-model(copies, labels=labels).loss.item())
    assert lm.MaskedScorer(name)(documents) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", ["tiny:gpt2", "tiny:llama"])
@torch.no_grad()
def test_past_the_window_each_token_is_scored_once_after_the_start_token_and_its_context(name, texts):
    model, tokenizer = plain(transformers.AutoModelForCausalLM, name)
    ids, expected = tokenizer("<s>" + " ".join(texts[0])).input_ids, []
    for k in range(1, len(ids)):
        stop = min(max(16, 16 + 6 * math.ceil((k - 16) / 6)), len(ids) - 1)
        expected.append(
            model(torch.tensor([[ids[0], *ids[stop - 15 : k]]])).logits[0, -1].log_softmax(-1)[ids[k]].item()
        )
    scores = lm.CausalScorer(name, window=16, stride=6).token_scores(texts[:1])
    assert len(ids) > 40
    assert "".join(scores.token) == " ".join(texts[0])
    assert scores.log_probability.tolist() == pytest.approx(expected, abs=1e-4)


@torch.no_grad()
def test_a_masked_window_keeps_its_special_tokens(texts):
    model, tokenizer = plain(transformers.AutoModelForMaskedLM, "tiny:bert")
    ids = tokenizer(" ".join(texts[0])).input_ids
    last = model(torch.tensor([[ids[0], *ids[-15:-2], tokenizer.mask_token_id, ids[-1]]])).logits[0, -2]
    scores = lm.MaskedScorer("tiny:bert", window=16).token_scores(texts[:1]).log_probability
    assert len(scores) == len(ids) - 2
    assert scores.iloc[-1] == pytest.approx(last.log_softmax(-1)[ids[-2]].item(), abs=1e-4)


@pytest.mark.parametrize(("name", "window"), [("tiny:bert", 512), ("tiny:roberta", 24)])
@torch.no_grad()
def test_a_few_passes_score_as_a_loop_that_masks_a_tokens_companions_with_it(name, window, texts, either_path):
    model, tokenizer = plain(transformers.AutoModelForMaskedLM, name)
    documents, expected = [texts[0][:3], ["Hi", "", texts[1][0]], []], []
    for document in documents:
        ids, turns = tokenizer(data.render(document), add_special_tokens=False).input_ids, []
        for sentence in filter(None, reversed(document)):
            own = tokenizer(f" {sentence}", add_special_tokens=False).input_ids
            length = len(ids) - len(turns) if sentence == document[0] else len(own)
            turns += [(seeds.derive(*own) + k) % 4 for k in range(length)]
        turns.reverse()
        for start, first, stop in scoring.windows(len(ids), window - 2, window // 2):
            for k in range(first, stop):
                hidden = [j for j in range(first, stop) if turns[j] == turns[k]]
                copy = [tokenizer.mask_token_id if j in hidden else ids[j] for j in range(start, stop)]
                logits = model(torch.tensor([[tokenizer.bos_token_id, *copy, tokenizer.eos_token_id]])).logits
                expected.append(logits[0, 1 + k - start].log_softmax(-1)[ids[k]].item())
    found = lm.MaskedScorer(name, passes=4, window=window).token_scores(documents)
    assert found.log_probability.tolist() == pytest.approx(expected, abs=1e-4)


def test_a_sentence_has_the_same_masks_in_every_order_and_a_text_costs_its_passes():
    scorer, inputs = lm.MaskedScorer("tiny:roberta", passes=5), []
    scorer.model.register_forward_pre_hook(lambda _, __, given: inputs.extend(given["input_ids"]), with_kwargs=True)
    sentences, seen = ["morning came to the old town.", "water ran under the bridge all day.", "We left."], set()
    opening, later = pretrained.tokenize(scorer.tokenizer, ["morning", " morning"])
    assert len(opening) != len(later)  # the hard case
    for order in itertools.permutations(sentences):
        inputs.clear()
        tokens = scorer.token_scores([order]).token
        assert "".join(tokens) == " ".join(order)
        assert len(inputs) == 5
        # In which passes do the last three tokens of the sentences meet?
        turns = (torch.stack(inputs) == scorer.tokenizer.mask_token_id).int().argmax(0)[1:-1].tolist()
        ends = dict(zip(order, tokens.index[tokens == "."], strict=True))
        last = [turns[ends[sentence] - back] for sentence in sentences for back in range(3)]
        seen.add(tuple(last.index(turn) for turn in last))
    assert len(seen) == 1


def test_more_passes_than_a_sentence_has_tokens_are_exact(texts):
    sentence = texts[0][0]
    exact, many, few = (lm.MaskedScorer("tiny:bert", passes=passes) for passes in (None, 200, 2))
    assert many([[sentence]]) == pytest.approx(exact([[sentence]]), abs=1e-5)
    assert many.score_texts([f"{sentence}\n"]) == pytest.approx(exact.score_texts([f"{sentence}\n"]), abs=1e-5)
    assert few.score_texts([sentence]) != pytest.approx(exact.score_texts([sentence]), abs=1e-3)


@pytest.mark.parametrize("passes", [0, 1, 2.5, "16", True])
def test_an_impossible_number_of_passes_is_refused(passes):
    with pytest.raises(ValueError, match="passes must be a whole number of at least 2"):
        lm.MaskedScorer("tiny:bert", passes=passes)


@given(st.integers(0, 60), st.integers(2, 12), st.integers(1, 12))
def test_windows_cover_everything_once(length, size, stride):
    spans = scoring.windows(length, size, min(stride, size))
    assert [k for _, first, stop in spans for k in range(first, stop)] == list(range(length))
    assert all(0 <= start <= first and stop - start <= size for start, first, stop in spans)


@pytest.mark.parametrize(("kind", "name"), [(lm.CausalScorer, "tiny:gpt2"), (lm.MaskedScorer, "tiny:bert")])
def test_white_space_changes_nothing_and_special_tokens_stay_text(kind, name):
    scorer = kind(name)
    clean, messy, empty = scorer([["It rained.", "We left."], [" It\trained.\n", "\n We  left. "], []])
    assert clean == messy
    assert math.isnan(empty)
    assert len(scorer.token_scores([["</s>"], ["<mask>"]])) > 4


def test_the_wrong_kind_of_model_is_refused():
    with pytest.raises(ValueError, match="use MaskedScorer"):
        lm.CausalScorer("tiny:roberta")
    with pytest.raises(ValueError, match="use CausalScorer"):
        lm.MaskedScorer("tiny:gpt2")  # although its tokenizer has a mask token
    with pytest.raises(ValueError, match="window <= 512"):
        lm.MaskedScorer("tiny:roberta", window=514)


def test_an_order_blind_scorer_gets_nothing_but_ties(texts):
    def blind(documents):  # rounding makes these sums differ in their last digits
        return [torch.tensor([random.Random(s).random() for s in document]).sum().item() for document in documents]

    assert set(shuffle_test(blind, texts).outcome) == {"tie"}


def test_wins_and_losses(texts):
    def knows(documents):
        return [document in texts for document in documents]

    assert set(shuffle_test(knows, texts).outcome) == {"win"}
    assert set(shuffle_test(lambda documents: [-known for known in knows(documents)], texts).outcome) == {"loss"}
    with pytest.raises(ValueError, match="NaN"):
        shuffle_test(lambda documents: [math.nan] * len(documents), texts)


@given(
    st.lists(st.sampled_from(["A.", "B.", "C.", "A. A.", "A. B."]), max_size=6), st.integers(1, 4), st.integers(1, 30)
)
def test_shuffles_are_distinct_and_as_many_as_exist(sentences, size, count):
    blocks = [" ".join(sentences[k : k + size]) for k in range(0, len(sentences), size)]
    possible = {" ".join(order) for order in itertools.permutations(blocks)} - {" ".join(sentences)}
    orders = permutations.distinct_shuffles(sentences, count, 0, size)
    found = {" ".join(permutations.apply(order, sentences)) for order in orders}
    assert found <= possible
    assert len(found) == len(orders) == min(count, len(possible))


def test_short_documents_are_left_out_and_counted(caplog):
    documents = [data.Document("long", list("abcde")), data.Document("short", list("ab")), data.Document("none", [])]
    records = shuffle_test(lambda texts: [0] * len(texts), documents, block_size=[1, 2], n_shuffles=9)
    assert records.groupby(["block_size", "id"]).size().to_dict() == {(1, "long"): 9, (1, "short"): 1, (2, "long"): 5}
    assert records.attrs["left_out"] == {1: 1, 2: 2}
    assert "Block size 2: 2 of 3 documents" in caplog.text


def test_each_block_size_can_have_its_own_number_of_shuffles():
    def orders(block_size, n_shuffles):
        rows = shuffle_test(
            lambda texts: [0] * len(texts), [list("abcdefg")], block_size=block_size, n_shuffles=n_shuffles
        )
        return rows.order.tolist()

    assert orders([1, 2], {1: 3, 2: 1}) == orders(1, 3) + orders(2, 1)
    with pytest.raises(ValueError, match=r"block sizes \[1\], but block_size is \[1, 2\]"):
        orders([1, 2], {1: 3})


def test_shuffles_depend_on_the_seed_and_the_document_alone():
    documents = data.load("sample")

    def orders(documents, seed):
        return shuffle_test(lambda texts: [0] * len(texts), documents, n_shuffles=2, seed=seed).order.tolist()

    assert orders(documents, 0)[-2:] == orders(documents[-1:], 0)
    assert orders(documents, 0) != orders(documents, 1)


def test_xlnet_is_no_left_to_right_model():
    with pytest.raises(ValueError, match="not a left-to-right"):
        lm.CausalScorer("tiny:xlnet")
