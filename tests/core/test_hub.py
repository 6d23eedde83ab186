"""Models by their hub names, against a small hub of our own on this computer."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlparse

import huggingface_hub
import pytest
from huggingface_hub import constants

from reorderlib import coherence, lm, packaged, pretrained, words
from reorderlib.cli.main import main
from reorderlib.errors import Unavailable
from reorderlib.sentences import ReBart, Settings
from reorderlib.training import Recipe


def blob_id(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, parts = self.server, urlparse(self.path).path.removeprefix("/api/models").strip("/").split("/")
        name, (action, revision, *file) = "/".join(parts[:2]), parts[2:] or ["revision", "main"]
        hub.requests.append(parts[-1])
        commit = hub.main.get(name) if revision == "main" else revision
        files = hub.commits.get((name, commit))
        if files is None or parts[-1] in hub.refused or (file and file[0] not in files):
            self.answer(404, b"", {"X-Error-Code": "EntryNotFound" if files else "RepoNotFound"})
        elif action == "resolve":
            content = files[file[0]]
            etag = hashlib.sha256(content).hexdigest() if file[0].endswith(".safetensors") else blob_id(content)
            self.answer(200, content, {"X-Repo-Commit": commit, "ETag": f'"{etag}"'})
        elif action == "tree":
            listing = [{"type": "file", "path": f, "size": len(c), "oid": blob_id(c)} for f, c in files.items()]
            self.answer(200, json.dumps(listing).encode(), {})
        else:
            about = {"id": name, "sha": commit, "siblings": [{"rfilename": f} for f in files]}
            self.answer(200, json.dumps(about).encode(), {})

    do_HEAD = do_GET

    def answer(self, status, body, headers):
        self.send_response(status)
        for key, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(key, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.main, self.commits, self.requests, self.refused = {}, {}, [], set()

    def upload(self, name, folder, **changes):
        self.main[name] = commit = f"{len(self.commits) + 1:040x}"
        self.commits[name, commit] = {file.name: file.read_bytes() for file in Path(folder).iterdir()} | changes
        return commit


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """It has `them/bart`, and the cache is empty."""
    server = Hub()
    server.first = server.upload("them/bart", pretrained.locate("tiny:bart"))
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.chdir(tmp_path)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("given_as", [str, pretrained.locate])
def test_an_uploaded_adapter_opens_elsewhere_though_its_backbone_has_changed(hub, given_as, texts):
    model = ReBart(given_as("them/bart"), Settings("pointer", adapter_rank=2))
    model.fit(texts, Recipe(2, 4, 1e-2, precision="float32"))
    model.save("mine")
    assert huggingface_hub.ModelCard.load("mine/README.md").data.base_model == "them/bart"
    assert json.loads(Path("mine/adapter_config.json").read_text())["revision"] == hub.first
    hub.upload("me/orderer", "mine")
    hub.upload("them/bart", pretrained.locate("tiny:t5"))
    shutil.rmtree("cache")

    assert ReBart.load("me/orderer").predict(texts[:3]) == model.predict(texts[:3])
    hub.requests.clear()
    assert ReBart("me/orderer").settings == model.settings
    assert not hub.requests


def test_every_command_takes_a_hub_name(hub, capsys):
    Path("story.txt").write_text("Ann bought a pear.\nShe ate it.\n")
    for command, model, argument in [
        ("order", ReBart("them/bart", Settings(adapter_rank=2)), "story.txt"),
        ("score", coherence.CoherenceModel("tiny:bert"), "story.txt"),
        ("words", words.BagBart("them/bart", adapter_rank=2), "sat The cat"),
    ]:
        model.save(command)
        hub.upload(f"me/{command}", command)
        assert main([command, argument, "--model", command]) == 0
        expected = capsys.readouterr().out
        assert main([command, argument, "--model", f"me/{command}"]) == 0
        assert capsys.readouterr().out == expected


def test_an_lstm_opens_by_its_hub_name_and_another_kind_is_refused(hub):
    model = lm.LstmLM(lm.Vocabulary.of([["a", "a"]]), size=4)
    model.save("mine")
    hub.upload("me/lstm", "mine")
    assert lm.sentence_scores(lm.LstmLM.load("me/lstm"), [["a"]]) == lm.sentence_scores(model, [["a"]])
    with pytest.raises(ValueError, match="holds a LSTM model"):
        ReBart.load("me/lstm")
    with pytest.raises(Unavailable, match="could not be fetched"):
        ReBart.load("me/nothing")


def test_a_pinned_name_gets_its_revision_and_offline_a_cached_main_stands_in(hub, monkeypatch):
    ReBart("them/bart", Settings(adapter_rank=2)).save("mine")
    shutil.rmtree("cache")
    later = hub.upload("them/bart", pretrained.locate("tiny:bart"), **{"README.md": b"New."})
    assert pretrained.locate("them/bart").name == later
    monkeypatch.setitem(packaged.REVISIONS, "them/bart", hub.first)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert pretrained.locate("them/bart").name == later
    assert ReBart.load("mine").settings.adapter_rank == 2
    with pytest.raises(Unavailable):
        pretrained.locate(f"them/bart@{hub.first}")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    assert pretrained.locate("them/bart").name == hub.first


def test_a_model_that_was_cached_without_its_tokenizer_is_completed(hub):
    for name in ("config.json", "model.safetensors"):
        huggingface_hub.hf_hub_download("them/bart", name)
    assert len(pretrained.load_tokenizer("them/bart")) == len(pretrained.load_tokenizer("tiny:bart"))


def test_the_older_file_of_weights_is_fetched_only_if_there_is_no_other(hub):
    commit = hub.upload("them/both", pretrained.locate("tiny:bart"), **{"pytorch_model.bin": b"weights"})
    hub.refused.add("model.safetensors")
    with pytest.raises(Unavailable):
        pretrained.locate("them/both")
    assert "pytorch_model.bin" not in hub.requests
    hub.commits["them/old", commit] = {f: c for f, c in hub.commits["them/both", commit].items() if "safe" not in f}
    hub.main["them/old"] = commit
    assert (pretrained.locate("them/old") / "pytorch_model.bin").read_bytes() == b"weights"


@pytest.mark.parametrize("links", [True, False])
@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json"])
def test_a_damaged_file_in_the_cache_is_named_and_deleting_it_is_the_remedy(hub, name, links, monkeypatch):
    monkeypatch.setattr("huggingface_hub.file_download.are_symlinks_supported", lambda *_: links)
    file = (pretrained.locate("them/bart") / name).resolve()
    whole = file.read_bytes()
    file.chmod(0o644)
    file.write_bytes(whole[: len(whole) // 2].ljust(len(whole), b"\0"))
    with pytest.raises(ValueError, match=f"cached {name} in") as caught:
        ReBart("them/bart")
    assert f"delete {file} " in str(caught.value)
    file.unlink()
    assert (pretrained.locate("them/bart") / name).read_bytes() == whole


def test_a_first_download_shows_its_progress(hub, monkeypatch):
    shown, download = [], huggingface_hub.snapshot_download

    def watched(*args, **options):
        shown.append(not huggingface_hub.utils.are_progress_bars_disabled())
        return download(*args, **options)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", watched)
    pretrained.load_config("them/bart")
    assert shown and all(shown)
