import json
import shutil
from dataclasses import replace

import peft
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from reorderlib import adapters, coherence, lm, pretrained, sentences, storage, training
from reorderlib.errors import Unavailable
from reorderlib.models import checksums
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
        layer = plain.backbone.get_submodule(name.removeprefix("base_model.model.").partition(".lora_A")[0])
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


@pytest.mark.parametrize("kind", SAVED)
def test_peft_alone_opens_a_saved_adapter_as_the_same_network(kind, texts, tmp_path):
    model = SAVED[kind]()
    model.fit(texts, RECIPE)
    model.save(tmp_path)
    ours = (model.encoder if hasattr(model, "encoder") else model.backbone).cpu()
    inputs = {"input_ids": torch.tensor([[0, 20, 300, 2]])}
    if ours.config.is_encoder_decoder:
        inputs["decoder_input_ids"] = torch.tensor([[2, 0, 50]])
    kept = {"num_decoder_layers": 1} if "T5" in kind else {}
    theirs = peft.AutoPeftModel.from_pretrained(tmp_path, **kept).eval()
    torch.testing.assert_close(theirs(**inputs)[0], ours(**inputs)[0], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("kind", SAVED)
@pytest.mark.parametrize("merged", [False, True])
def test_the_constructor_opens_a_saved_model_with_its_own_settings(kind, merged, texts, tmp_path):
    model = SAVED[kind]()
    model.fit(texts, RECIPE)
    (model.merge() if merged else model).save(tmp_path)
    opened = type(model)(tmp_path)
    assert opened.settings == model.settings
    torch.testing.assert_close(numbers(opened, texts), numbers(model, texts))


def test_settings_that_are_given_change_a_saved_model_but_their_defaults_do_not_undo_it(tmp_path):
    ReBart("tiny:bart", Settings("pointer", adapter_rank=2)).save(tmp_path / "pointer")
    with pytest.raises(ValueError, match="trained with head='pointer'"):
        ReBart(tmp_path / "pointer", Settings(max_tokens=99))
    opened = ReBart(tmp_path / "pointer", Settings("pointer", max_tokens=99))
    assert opened.settings == Settings("pointer", max_tokens=99, adapter_rank=2)
    coherence.CoherenceModel("tiny:bert", pooling="cls", window=3).save(tmp_path / "scorer")
    settings = coherence.CoherenceModel(encoder=tmp_path / "scorer", window=4).settings
    assert (settings["pooling"], settings["window"]) == ("cls", 4)


@pytest.fixture
def project(tmp_path):
    """A folder with an adapter and its backbone."""
    shutil.copytree(pretrained.locate("tiny:bart"), tmp_path / "project/base")
    ReBart(tmp_path / "project/base", Settings(adapter_rank=2)).save(tmp_path / "project/adapter")
    return tmp_path / "project"


@pytest.mark.parametrize("name", ["tokenizer.json", "config.json", "tokenizer_config.json", "added_tokens.json"])
def test_a_changed_tokenizer_or_configuration_is_refused_by_name(project, name):
    file = project / "base" / name
    file.write_text(json.dumps((json.loads(file.read_text()) if file.exists() else {}) | {"changed": 1}))
    with pytest.raises(ValueError, match=f"another {name}"):
        ReBart.load(project / "adapter")


def test_an_adapter_is_not_saved_over_its_own_backbone(tmp_path):
    ReBart("tiny:bart").save(tmp_path)
    with pytest.raises(FileExistsError, match="backbone"):
        ReBart(tmp_path, Settings(adapter_rank=2)).save(tmp_path)
    assert ReBart.load(tmp_path).settings == Settings()


def test_the_same_weights_in_another_file_are_accepted(project):
    torch.save(load_file(project / "base/model.safetensors"), project / "base/pytorch_model.bin")
    (project / "base/model.safetensors").unlink()
    assert ReBart.load(project / "adapter").settings.adapter_rank == 2


def test_the_remedy_for_a_moved_backbone_works(project):
    moved = project.rename(project.with_name("moved"))
    with pytest.raises(Unavailable, match=r'"base_model_name_or_path" in .*adapter_config\.json'):
        ReBart.load(moved / "adapter")
    file = moved / "adapter/adapter_config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"base_model_name_or_path": str(moved / "base")}))
    assert ReBart.load(moved / "adapter").settings.adapter_rank == 2


def test_a_backbone_that_was_checked_is_not_read_again(project, monkeypatch):
    monkeypatch.setenv("REORDERLIB_CACHE", str(project / "cache"))
    monkeypatch.setattr(checksums, "LARGE", 0)
    ReBart.load(project / "adapter")
    read, sha256 = [], storage.sha256
    monkeypatch.setattr(storage, "sha256", lambda file: read.append(file.parent.name) or sha256(file))
    monkeypatch.delattr(adapters, "digest")
    ReBart.load(project / "adapter")
    assert "base" not in read
    (project / "base/config.json").write_text((project / "base/config.json").read_text().replace("gelu", "relu"))
    with pytest.raises(ValueError, match=r"another config\.json"):
        ReBart.load(project / "adapter")


@pytest.mark.parametrize("folder", ["alone", "both"])
def test_an_adapter_from_elsewhere_is_refused_with_the_remedy(folder, tmp_path):
    shutil.copytree(pretrained.locate("tiny:gpt2"), tmp_path / "both")
    base = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "both")
    config = peft.LoraConfig(r=2, target_modules=["c_attn"], fan_in_fan_out=True)
    peft.get_peft_model(base, config).save_pretrained(tmp_path / folder)
    with pytest.raises(ValueError, match="merge_and_unload"):
        lm.CausalScorer(tmp_path / folder)
