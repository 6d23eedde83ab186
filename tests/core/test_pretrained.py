"""Finding and loading other toolkits' models."""

import json
import shutil

import pytest
import torch
import transformers

from reorderlib import pretrained
from reorderlib.errors import Unavailable


def test_transposed_weights_are_loaded_contiguous(tmp_path):
    model = pretrained.load_model(transformers.AutoModel, "tiny:xlnet")
    model.config.save_pretrained(tmp_path)
    weights = {name: w.T.contiguous().T if w.dim() == 2 else w for name, w in model.state_dict().items()}
    torch.save(weights, tmp_path / "pytorch_model.bin")
    loaded = pretrained.load_model(transformers.AutoModel, tmp_path)
    assert all(p.is_contiguous() and torch.equal(p, weights[name]) for name, p in loaded.named_parameters())


def test_a_model_without_its_vocabulary_is_refused(tmp_path):
    transformers.DebertaV2Config().save_pretrained(tmp_path)
    with pytest.raises(ValueError, match=r"no tokenizer\.json"):
        pretrained.load_tokenizer(tmp_path)


def test_mpnet_takes_as_many_tokens_as_we_say_and_no_more():
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    model = transformers.MPNetModel(transformers.MPNetConfig(vocab_size=9, max_position_embeddings=20, **sizes))
    most = pretrained.max_length(model.config, None)
    assert model(torch.full((1, most), 5)).last_hidden_state.shape[1] == most
    with pytest.raises(IndexError):
        model(torch.full((1, most + 1), 5))


def test_a_cached_model_is_found_in_either_format_and_not_with_a_shard_missing(tmp_path, monkeypatch):
    for name in ("config.json", "tokenizer.json"):
        shutil.copy(pretrained.locate("tiny:bert") / name, tmp_path)

    def offline(name, revision, allow_patterns, local_files_only=False):
        if not local_files_only or not any(tmp_path.glob(allow_patterns[-1])):
            raise OSError("incomplete.\nAsk for access.")
        return tmp_path

    monkeypatch.setattr("huggingface_hub.snapshot_download", offline)
    (tmp_path / "pytorch_model.bin.index.json").write_text(json.dumps({"weight_map": {"w": "pytorch_model-1.bin"}}))
    with pytest.raises(Unavailable, match=r"incomplete\. Ask for access"):
        pretrained.locate("someone/model")
    (tmp_path / "pytorch_model-1.bin").touch()
    assert pretrained.locate("someone/model") == tmp_path
