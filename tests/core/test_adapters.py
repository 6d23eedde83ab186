import json
import shutil
import subprocess
import sys
import tarfile
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file

from reorderlib import adapters, coherence, pretrained, sentences, training
from reorderlib.sentences import ReBart, Settings
from reorderlib.shuffle.classifier import ShuffleClassifier
from reorderlib.training import Recipe

RECIPE = Recipe(3, 4, 1e-2, precision="float32")
SAVED = {
    "marker": lambda: ReBart("tiny:bart", Settings(adapter_rank=2, frozen_layers=1)),
    "pointer on T5": lambda: ReBart("tiny:t5", Settings("pointer", decoder_layers=1, adapter_rank=2)),
    "new markers": lambda: ReBart("tiny:bart", Settings(markers="new", train_embeddings=True, adapter_rank=2)),
    "text-to-text": lambda: sentences.TextToText("tiny:bart", adapter_rank=2),
    "coherence": lambda: coherence.CoherenceModel("tiny:bert", adapter_rank=2),
    "coherence on GPT-2": lambda: coherence.CoherenceModel("tiny:gpt2", adapter_rank=2),
    "classifier": lambda: ShuffleClassifier("tiny:xlnet", adapter_rank=2),
}
BASELINES = {
    "B-TSort": lambda: sentences.BTSort("tiny:bert", adapter_rank=2),
    "BERSON": lambda: sentences.BERSON("tiny:bert", max_sentence_tokens=4, adapter_rank=2),
    "RankTxNet": lambda: sentences.RankTxNet("tiny:bert", adapter_rank=2),
}


@torch.no_grad()
def numbers(model, texts):
    """Something that depends on every weight."""
    scores = isinstance(model, coherence.CoherenceModel)
    return torch.tensor(model(texts[:3])) if scores else model.loss([(text, 1) for text in texts[:3]]).cpu()


@pytest.mark.parametrize("kind", SAVED | BASELINES)
def test_the_adapter_learns_and_the_weights_below_it_stay_exact(kind, texts):
    model = (SAVED | BASELINES)[kind]()
    before = {name: p.clone() for name, p in model.named_parameters()}
    model.fit(texts, Recipe(2, 4, 1e-2, precision="bfloat16"))
    moved = {name for name, p in model.named_parameters() if not torch.equal(p, before[name])}
    assert any("lora_B" in name for name in moved)
    assert not any("base_layer" in name or "ayer_norm" in name or "LayerNorm" in name for name in moved)
    assert {p.dtype for p in model.parameters()} == {torch.float32}


@pytest.mark.parametrize("kind", BASELINES)
def test_a_baseline_with_an_adapter_is_scored_on_dev_in_bfloat16_training(kind, texts):
    texts = [text[:2] for text in texts[:2]]
    assert -1 <= BASELINES[kind]().fit(texts, Recipe(1, 2, precision="bfloat16"), dev=texts).tau.item() <= 1


def test_the_released_format_learns_and_saves_its_new_markers_under_an_adapter(texts, tmp_path):
    model = ReBart("tiny:bart", replace(sentences.RELEASED_SETTINGS, adapter_rank=2))
    new_tokens = slice(len(model.marking.tokenizer), None)
    before = model.backbone.get_input_embeddings().weight[new_tokens].clone()
    model.fit([texts[0][:3]], RECIPE)
    model.save(tmp_path)
    loaded = ReBart.load(tmp_path).backbone
    embeddings = loaded.get_input_embeddings().weight
    assert (embeddings[new_tokens] != before).any(1).all()
    assert torch.equal(embeddings, model.backbone.get_input_embeddings().weight)
    assert embeddings is loaded.lm_head.weight


def test_frozen_weights_are_held_in_the_training_precision(texts):
    model, seen = SAVED["marker"](), set()
    layer = model.backbone.get_decoder().layers[0].fc1
    layer.register_forward_pre_hook(lambda m, _: seen.add((m.base_layer.weight.dtype, m.lora_A.default.weight.dtype)))
    model.fit(texts, Recipe(1, 4, precision="bfloat16"))
    assert seen == {(torch.bfloat16, torch.float32)}


@pytest.mark.parametrize("kind", SAVED)
def test_saving_merging_and_training_further(kind, texts, tmp_path):
    model = SAVED[kind]()
    untrained = numbers(model, texts)
    model.fit(texts, RECIPE)
    expected = numbers(model, texts)
    assert not torch.allclose(expected, untrained, atol=1e-3)
    model.save(tmp_path / "adapter")
    assert not (tmp_path / "adapter/model.safetensors").exists()

    loaded = type(model).load(tmp_path / "adapter")
    assert torch.equal(numbers(loaded, texts), expected)
    for each in (model, loaded):
        each.fit(texts, RECIPE)
    expected = numbers(model, texts)
    assert torch.equal(numbers(loaded, texts), expected)

    model.merge().save(tmp_path / "merged")
    assert not any("lora" in name for name, _ in model.named_parameters())
    torch.testing.assert_close(numbers(type(model).load(tmp_path / "merged"), texts), expected, atol=1e-3, rtol=1e-3)


def test_the_saved_matrices_are_lora_s(texts, tmp_path):
    """Without PEFT: adding 2 B A to the backbone's own weights gives the same model."""
    model, plain = SAVED["marker"](), ReBart("tiny:bart")
    model.fit(texts, RECIPE)
    model.save(tmp_path)
    stored = load_file(tmp_path / adapters.WEIGHTS_FILE)
    assert not any("encoder.layers.0" in name for name in stored)
    for name in (name for name in stored if "lora_A" in name):
        layer = plain.backbone.get_submodule(name.partition(".lora_A")[0])
        layer.weight.data += (2 * stored[name.replace("lora_A", "lora_B")] @ stored[name]).to(layer.weight.device)
    torch.testing.assert_close(numbers(plain, texts), numbers(model, texts), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("kind", ["marker", "coherence"])
def test_resuming_is_exact_from_a_checkpoint_without_the_backbone(kind, precision, texts, tmp_path, monkeypatch):
    recipe, file, steps = Recipe(6, 4, 1e-2, precision=precision), tmp_path / "checkpoint", iter(range(99))
    objective = [coherence.Objective("full", n_negatives=2, n_ranked=3, mine_every=2, momentum=0.5)]
    arguments = [texts, recipe, *objective * (kind == "coherence")]
    (whole := SAVED[kind]()).fit(*arguments)

    def interrupted(*args, backward=training._backward):
        if next(steps) == 3:
            raise KeyboardInterrupt
        return backward(*args)

    monkeypatch.setattr(training, "_backward", interrupted)
    monkeypatch.setitem(training.train.__kwdefaults__, "checkpoint_seconds", 0)
    with pytest.raises(KeyboardInterrupt):
        SAVED[kind]().fit(*arguments, checkpoint=file)
    assert not any("base_layer" in name for name in load_file(file))
    (resumed := SAVED[kind]()).fit(*arguments, checkpoint=file)
    assert next(steps) == 7  # three steps, the interruption, and three more
    assert all(map(torch.equal, resumed.parameters(), whole.parameters()))


def test_an_adapter_refuses_another_backbone_or_other_settings(tmp_path):
    backbone = shutil.copytree(pretrained.locate("tiny:bart"), tmp_path / "backbone")
    ReBart(backbone, Settings(adapter_rank=2)).save(adapter := tmp_path / "adapter")
    with pytest.raises(ValueError, match="adapter of rank 2"):
        ReBart(adapter, Settings(adapter_rank=4))
    with pytest.raises(ValueError, match="other layers frozen"):
        ReBart(adapter, Settings(adapter_rank=2, frozen_layers=1))
    with pytest.raises(ValueError, match="at least 1"):
        ReBart(backbone, Settings(adapter_rank=0))
    weights = {name: tensor.clone() for name, tensor in load_file(backbone / "model.safetensors").items()}
    weights["model.decoder.layers.1.fc2.weight"][0, 0] += 1e-6
    save_file(weights, backbone / "model.safetensors", {"format": "pt"})
    with pytest.raises(ValueError, match=r"trained on other weights than those of .*backbone"):
        ReBart.load(adapter)


FIRST_RELEASE = """
import json
from reorderlib import coherence, data, sentences, storage, training
assert storage.MODEL_FORMAT == 1
texts = [document.sentences for document in data.load("sample")]
orderer, scorer = sentences.ReBart("tiny:bart", sentences.RELEASED_SETTINGS), coherence.CoherenceModel("tiny:bert")
for name, model in {"orderer": orderer, "scorer": scorer}.items():
    model.fit(texts, training.Recipe(3, 4, 1e-2))
    model.save(name)
print(json.dumps([orderer.predict(texts[:8], 3), scorer(texts[:8])]))
"""


@pytest.mark.slow
def test_what_the_first_release_saved_predicts_the_same(texts, tmp_path):
    command = ["git", "archive", "--output", tmp_path / "release.tar", "22b0ae7", "reorderlib"]
    if not shutil.which("git") or subprocess.run(command, cwd=Path(__file__).parents[2]).returncode:
        pytest.skip("this copy lacks the git history")
    with tarfile.open(tmp_path / "release.tar") as archive:
        archive.extractall(tmp_path, filter="data")
    orders, scores = json.loads(subprocess.check_output([sys.executable, "-c", FIRST_RELEASE], cwd=tmp_path))
    found = ReBart.load(tmp_path / "orderer").predict(texts[:8], 3)
    assert found == [(order, pytest.approx(log_probability, abs=1e-4)) for order, log_probability in orders]
    assert coherence.CoherenceModel.load(tmp_path / "scorer")(texts[:8]) == pytest.approx(scores, abs=1e-5)
