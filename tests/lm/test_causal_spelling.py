"""A causal model reads a text as its own tokenizer spells it, from the token that its texts begin with."""

import pytest
import tokenizers
import torch
import transformers

from reorderlib import data, lm, pretrained
from reorderlib.lm import causal

TEXTS = ["My sister's dog didn't bark.", "Didn't it (the dog) bark, Ada?", '"It isn\'t $5."']


@pytest.mark.parametrize("family", ["Metaspace", "ByteLevel"])
@torch.no_grad()
def test_subwords_that_span_two_words_are_scored_as_in_the_whole_text(tmp_path, family):
    pieces = tokenizers.Tokenizer(tokenizers.models.BPE(unk_token="<unk>"))
    options = {"add_prefix_space": False} if family == "ByteLevel" else {}
    pieces.pre_tokenizer = getattr(tokenizers.pre_tokenizers, family)(**options)
    trainer = tokenizers.trainers.BpeTrainer(special_tokens=["<unk>", "<s>", "</s>"], show_progress=False)
    pieces.train_from_iterator([*TEXTS, "0 a"], trainer)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=pieces, bos_token="<s>", eos_token="</s>")
    model = transformers.AutoModelForCausalLM.from_pretrained(pretrained.locate("tiny:llama"))
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    rows = [torch.tensor([[tokenizer.bos_token_id, *tokenizer(text).input_ids]]) for text in TEXTS]
    expected = [-model(ids, labels=ids).loss.item() * (ids.shape[1] - 1) for ids in rows]
    words = list(map(data.tokenize, TEXTS))
    assert lm.sentence_scores(lm.CausalWordLM(tmp_path, words), words) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("configured", "expected"), [(1, 1), (None, 2), (0, 2)])
def test_a_chat_model_starts_with_the_token_between_texts_and_not_the_end_of_a_turn(tmp_path, configured, expected):
    pieces = tokenizers.Tokenizer(tokenizers.models.BPE({"a": 0}, []))
    pieces.add_special_tokens(["<|endoftext|>", "<|im_end|>"])
    transformers.PreTrainedTokenizerFast(tokenizer_object=pieces, eos_token="<|im_end|>").save_pretrained(tmp_path)
    transformers.LlamaConfig(vocab_size=3, bos_token_id=configured, eos_token_id=2).save_pretrained(tmp_path)
    assert causal.start_token(tmp_path) == expected
