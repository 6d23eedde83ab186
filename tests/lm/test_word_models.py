import json
import math
import random

import pytest
import tokenizers
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import save_model

from reorderlib import data, lm, pretrained
from reorderlib.lm.incremental import extend_by_runs
from reorderlib.training import Recipe


@pytest.fixture(scope="module")
def text():
    return [sentence.words for sentence in data.load_tagged("sample")]


def test_kneser_ney_by_hand(caplog):
    model = lm.NgramLM.fit([["a", "b"], ["a", "a"]], order=2)
    # a follows two different words, b one and </s> two. The discounts free 2.5 of 5 for a, b, </s> and <unk>.
    a, b = (2 - 1) / 5 + 0.5 / 4, (1 - 0.5) / 5 + 0.5 / 4
    expected = [(2 - 1) / 2 + 0.5 * a, (1 - 0.5) / 3 + 0.5 * b, 0.5 * b]
    assert lm.sentence_scores(model, [["a", "b", "b"]]) == pytest.approx([math.log(math.prod(expected))])
    assert "Too little text" in caplog.text


corpus = st.lists(
    st.lists(st.sampled_from(["a", "b", "c", "<s>", "</s>", "<unk>"]), max_size=6), min_size=1, max_size=30
)


@given(corpus.filter(any), st.integers(1, 6), st.lists(st.sampled_from(["a", "b", "z", "</s>"]), max_size=5))
def test_every_context_has_a_distribution(token_lists, order, context):
    model = lm.NgramLM.fit(token_lists, order)
    words = sorted({"<unk>", *(word for tokens in token_lists for word in tokens)})
    [so_far], [state] = extend_by_runs(model.extend, [model.start()], [context])
    end = model.log_probabilities([context])[0] - so_far
    assert sum(map(math.exp, [end, *model.extend([state] * len(words), words)[0]])) == pytest.approx(1)


def test_the_ptb_5gram_matches_kenlms(corpora):
    train, test = ([sentence.words for sentence in data.load_tagged("ptb", split)] for split in ("train", "test"))
    model = lm.NgramLM.fit(train, order=5)
    assert [len(level.word) for level in model.levels[1:]] == [264_990, 586_558, 717_733, 737_952]
    assert model.perplexity(test) == pytest.approx(141.19, abs=0.05)


def test_kenlm_reads_our_arpa_file_and_gives_our_scores(text, tmp_path):
    kenlm = pytest.importorskip("kenlm", reason="the oracle is optional: pip install kenlm")
    model = lm.NgramLM.fit(text[:150], order=4)
    model.to_arpa(tmp_path / "model.arpa")
    theirs = kenlm.Model(str(tmp_path / "model.arpa"))
    expected = [theirs.score(" ".join(words)) * math.log(10) for words in text]
    assert model.log_probabilities(text) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("order", "name"), [(1, "m.arpa"), (3, "m.arpa"), (5, "m.arpa.gz")])
def test_arpa_round_trip(text, tmp_path, order, name):
    text = [["<s>", "\\</s>", "\\end\\", "#", "他"], *text]
    model = lm.NgramLM.fit(text[:100], order)
    model.to_arpa(tmp_path / name)
    again = lm.NgramLM.from_arpa(tmp_path / name)
    assert again.log_probabilities(text) == pytest.approx(model.log_probabilities(text))
    assert again.unigram("the") == model.unigram("the")


def test_a_truncated_arpa_file_and_untokenised_text_are_refused(text, tmp_path):
    lm.NgramLM.fit(text).to_arpa(file := tmp_path / "m.arpa")
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:-5]))
    with pytest.raises(ValueError, match="not a whole ARPA file"):
        lm.NgramLM.from_arpa(file)
    with pytest.raises(TypeError, match="split it into words"):
        lm.NgramLM.fit(["a whole sentence"])


@pytest.mark.parametrize("layers", [1, 2])
def test_the_lstm_learns_and_word_by_word_equals_all_at_once(text, tmp_path, layers):
    text = text[:8]
    model = lm.LstmLM(lm.Vocabulary.of(text), size=32, layers=layers, dropout=0.1)
    before = model.perplexity(text), lm.sentence_scores(model, text)
    model.fit(text, Recipe(120, 8, 3e-2, precision="float32"))
    assert model.perplexity(text) < before[0] / 8
    with torch.no_grad():
        expected = [-model.loss([(words, 0)])[:-1].sum().item() for words in text]
    model.save(tmp_path / "lstm")
    assert lm.sentence_scores(lm.LstmLM.load(tmp_path / "lstm"), text) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("name", ["tiny:gpt2", "tiny:llama"])
def test_a_causal_model_word_by_word_equals_the_whole_text(text, name):
    sentences = [text[0], text[0][:3] + text[1], random.Random(0).sample(text[0], 6), data.tokenize('"It isn\'t $5."')]
    whole = lm.CausalScorer(name).token_scores([[data.detokenize(words)] for words in sentences])
    model = lm.CausalWordLM(name, text)
    assert lm.sentence_scores(model, sentences) == pytest.approx(
        whole.groupby("document").log_probability.sum().tolist(), abs=1e-3
    )
    assert model.unigram("the") > model.unigram("parrot") > model.unigram("zyzzyva")


@torch.no_grad()
def test_a_sentencepiece_model_gets_no_space_before_punctuation(tmp_path):
    text = 'We rang (twice), and "Nobody" came.'
    pieces = tokenizers.Tokenizer(tokenizers.models.BPE(unk_token="<unk>"))
    pieces.pre_tokenizer = tokenizers.pre_tokenizers.Sequence(
        [
            tokenizers.pre_tokenizers.Metaspace(),
            tokenizers.pre_tokenizers.Split(tokenizers.Regex("▁?[^▁\\w]"), "isolated"),
        ]
    )
    trainer = tokenizers.trainers.BpeTrainer(special_tokens=["<unk>", "<s>", "</s>"], show_progress=False)
    pieces.train_from_iterator([text, "Nobody twice 0 , ."], trainer)
    learned = json.loads(pieces.to_str())["model"]
    tokenizer = transformers.LlamaTokenizer(vocab=learned["vocab"], merges=list(map(tuple, learned["merges"])))
    model = transformers.AutoModelForCausalLM.from_pretrained(pretrained.locate("tiny:llama"))
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer(text, add_special_tokens=False).input_ids]])
    expected = -model(ids, labels=ids).loss.item() * (ids.shape[1] - 1)
    words = data.tokenize(text)
    assert lm.sentence_scores(lm.CausalWordLM(tmp_path, [words]), [words]) == pytest.approx([expected], abs=1e-3)


def test_an_lstm_whose_weights_share_a_buffer_is_saved_and_an_earlier_file_opens(tmp_path):
    text = [["a", "b", "a"]]
    model = lm.LstmLM(lm.Vocabulary.of(text), size=4, seed=3)
    expected = lm.sentence_scores(model, text)
    model.save(tmp_path / "earlier")
    (tmp_path / "earlier/checksums.json").unlink()
    save_model(model, str(tmp_path / "earlier/model.safetensors"))  # as the first release did

    weights = list(model.lstm.parameters())
    buffer = torch.cat([p.detach().flatten() for p in weights])  # as cuDNN does
    for p, part in zip(weights, buffer.split([p.numel() for p in weights]), strict=True):
        p.data = part.view_as(p)
    model.save(tmp_path / "packed")
    for name in ("earlier", "packed"):
        assert lm.sentence_scores(lm.LstmLM.load(tmp_path / name), text) == pytest.approx(expected)
