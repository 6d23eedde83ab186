"""The commands' frozen models answer as the ordinary ones do."""

import subprocess
import sys

import pytest
import torch

from reorderlib import coherence, sentences, words
from reorderlib.own_text import loading

TOLERANCES = {"float32": 1e-4, "bfloat16": 0.2}


def saved_with_a_trained_adapter(model, folder):
    torch.manual_seed(0)
    for name, weights in model.named_parameters():
        if "lora_B" in name:
            weights.data.normal_(std=0.1)
    model.save(folder)
    return model


@pytest.mark.parametrize("precision", TOLERANCES)
@pytest.mark.parametrize("backbone", ["tiny:bart", "tiny:t5"])
def test_an_orderer(backbone, precision, texts, tmp_path):
    model = saved_with_a_trained_adapter(sentences.ReBart(backbone, sentences.Settings(adapter_rank=2)), tmp_path / "m")
    for text, (order, log_probability) in zip(
        texts, loading.orderer(tmp_path / "m", precision).predict(texts[:6]), strict=False
    ):
        assert log_probability == pytest.approx(model.log_probability(text, order), abs=TOLERANCES[precision])


@pytest.mark.parametrize("precision", TOLERANCES)
@pytest.mark.parametrize("encoder", ["tiny:bert", "tiny:gpt2", "tiny:xlnet"])
def test_a_scorer(encoder, precision, texts, tmp_path):
    model = saved_with_a_trained_adapter(coherence.CoherenceModel(encoder, adapter_rank=2), tmp_path / "m")
    found = loading.scorer(tmp_path / "m", precision)(texts[:6])
    assert found == pytest.approx(model(texts[:6]), abs=TOLERANCES[precision] / 10)


def test_a_word_orderer(texts, tmp_path):
    model = saved_with_a_trained_adapter(words.BagBart("tiny:bart", adapter_rank=2), tmp_path / "m")
    bags = [text[0].split()[:6] for text in texts[:4]]
    assert loading.word_model(tmp_path / "m", "float32")(bags) == model(bags)


MISTAKES = [
    ["order", "missing.txt"],
    ["order", "good.txt", "--votes=0"],
    ["order", "good.txt", "--model=packaged:none"],
    ["check", "bad.jsonl"],
    ["score", "good.txt", "--by=author"],
    ["words", "a b", "--beam-size=0"],
    ["words", "missing.txt"],
]


def test_mistakes_are_reported_before_torch_loads(tmp_path):
    (tmp_path / "good.txt").write_text("It rained. We left.")
    (tmp_path / "bad.jsonl").write_text('{"text": "It rained. We left."}\n{"text": ')
    code = f"import sys; from reorderlib.cli.main import main; print(*map(main, {MISTAKES}), 'torch' in sys.modules)"
    ran = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert ran.stdout.split() == [*("2" for _ in MISTAKES), "False"]
