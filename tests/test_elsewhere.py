"""What GPUs, other toolkits' files and flaky servers do, imitated on the CPU."""

import hashlib
import http.server
import json
import shutil
import threading

import pandas as pd
import pytest
import torch
import transformers
from safetensors.torch import save_model

from reorderlib import coherence, devices, lm, pretrained, sentences, training
from reorderlib.data import downloads
from reorderlib.errors import Unavailable
from reorderlib.lab import cache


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


def test_t5_shows_its_attention_when_it_was_loaded_with_fused_kernels(monkeypatch):
    monkeypatch.setattr(devices, "training_attention", lambda: None)
    for backbone in ("tiny:t5", "tiny:bart"):
        seen = sentences.cross_attention(sentences.ReBart(backbone), ["It rained.", "We left."])
        assert seen.weights.sum(-1) == pytest.approx(1, abs=1e-5)


def test_mpnet_takes_as_many_tokens_as_we_say_and_no_more():
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    model = transformers.MPNetModel(transformers.MPNetConfig(vocab_size=9, max_position_embeddings=20, **sizes))
    most = pretrained.max_length(model.config, None)
    assert model(torch.full((1, most), 5)).last_hidden_state.shape[1] == most
    with pytest.raises(IndexError):
        model(torch.full((1, most + 1), 5))


def test_xlnet_is_no_left_to_right_model():
    with pytest.raises(ValueError, match="not a left-to-right"):
        lm.CausalScorer("tiny:xlnet")


def test_a_cached_model_is_found_in_either_format_and_not_with_a_shard_missing(tmp_path, monkeypatch):
    shutil.copy(pretrained.locate("tiny:bert") / "config.json", tmp_path)

    def offline(name, allow_patterns, local_files_only):
        if not local_files_only or not any(tmp_path.glob(allow_patterns[-1])):
            raise OSError("incomplete.\nAsk for access.")
        return tmp_path

    monkeypatch.setattr("huggingface_hub.snapshot_download", offline)
    (tmp_path / "pytorch_model.bin.index.json").write_text(json.dumps({"weight_map": {"w": "pytorch_model-1.bin"}}))
    with pytest.raises(Unavailable, match=r"incomplete\. Ask for access"):
        pretrained.locate("someone/model")
    (tmp_path / "pytorch_model-1.bin").touch()
    assert pretrained.locate("someone/model") == tmp_path


def test_training_ignores_the_launchers_mixed_precision(monkeypatch, texts):
    from accelerate.state import AcceleratorState

    def loss():
        AcceleratorState._reset_state()
        recipe = training.Recipe(1, precision="float32")
        return sentences.ReBart("tiny:bart").fit(texts[:8], recipe)["loss"].item()

    exact = loss()
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", "bf16")
    assert loss() == exact


def test_an_unused_gpu_is_pointed_out_and_mps_is_opt_in(monkeypatch):
    monkeypatch.delenv("ACCELERATE_USE_CPU", raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(devices.shutil, "which", lambda name: name)
    assert "Device: cpu" in devices.describe() and "NVIDIA's driver" in devices.describe()
    monkeypatch.setattr(devices.shutil, "which", lambda name: None)
    assert "REORDERLIB_MPS=1" in devices.describe()
    monkeypatch.setenv("REORDERLIB_MPS", "1")
    assert devices.kind() == "mps"
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert devices.kind() == "cpu"


def test_a_result_that_was_cached_on_other_hardware_says_so(workspace, monkeypatch, caplog):
    compute = cache.table(lambda: pd.DataFrame({"x": [1]}))
    compute(), compute()
    assert not caplog.text
    monkeypatch.setattr(devices, "kind", lambda: "another device")
    compute()
    assert "are used on another device" in caplog.text


@pytest.mark.parametrize("refusals", [downloads.RETRIES, downloads.RETRIES + 1])
def test_a_download_is_tried_again_and_then_gives_the_status(refusals, tmp_path, monkeypatch):
    statuses = [429] * refusals + [200]

    class Busy(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(statuses.pop(0))
            self.end_headers()
            self.wfile.write(b"text")

    monkeypatch.setenv("REORDERLIB_CACHE", str(tmp_path))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)
    with http.server.HTTPServer(("127.0.0.1", 0), Busy) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        entry = {"url": f"http://127.0.0.1:{server.server_port}/a", "sha256": hashlib.sha256(b"text").hexdigest()}
        monkeypatch.setitem(downloads.FILES, "toy/a.txt", entry)
        try:
            if refusals > downloads.RETRIES:
                with pytest.raises(Unavailable, match="HTTP status 429"):
                    downloads.fetch("toy/a.txt")
            else:
                assert downloads.fetch("toy/a.txt").read_text() == "text"
        finally:
            server.shutdown()


def test_a_start_token_is_not_taken_for_a_classification_token(tmp_path):
    pretrained.load_model(transformers.AutoModel, "tiny:llama").save_pretrained(tmp_path)
    pretrained.load_tokenizer("tiny:roberta").save_pretrained(tmp_path)  # which writes a start token, as Llama's does
    first, second = coherence.CoherenceModel(tmp_path, pooling="cls")([["It rained."], ["We left early."]])
    assert first != pytest.approx(second, rel=1e-4)
