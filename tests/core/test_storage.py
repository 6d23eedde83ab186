"""Saved models and checkpoints: damage is named, and nothing else is lost."""

import importlib
import json
import os
import re
import subprocess
import sys

import pytest
import transformers

from reorderlib import coherence, lm, pretrained, sentences, storage, training
from reorderlib.coherence import CoherenceModel
from reorderlib.models import cards

RECIPE = training.Recipe(1, 2, precision="float32")


@pytest.fixture(scope="module")
def model():
    return CoherenceModel("tiny:bert")


def zero_half(file):
    content = file.read_bytes()
    file.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))


DAMAGE = {
    "deleted": lambda file: file.unlink(),
    "cut": lambda file: file.write_bytes(file.read_bytes()[:20]),
    "zeroed": zero_half,
}


@pytest.mark.parametrize("with_checksums", [True, False])
@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(
    "name", ["model.safetensors", "config.json", "tokenizer.json", "tokenizer_config.json", "reorderlib.json"]
)
def test_a_damaged_file_is_named_in_one_line(model, tmp_path, name, damage, with_checksums):
    model.save(tmp_path)
    if not with_checksums:
        (tmp_path / storage.CHECKSUMS_FILE).unlink()
    DAMAGE[damage](tmp_path / name)
    with pytest.raises((ValueError, OSError, RuntimeError), match=name) as caught:
        CoherenceModel.load(tmp_path)
    assert "\n" not in str(caught.value)


def test_a_model_opens_without_checksums_and_with_them_one_changed_weight_shows(model, texts, tmp_path):
    model.save(tmp_path)
    head = tmp_path / "head.safetensors"
    head.write_bytes((whole := head.read_bytes())[:-4] + b"\1\1\1\1")
    with pytest.raises(ValueError, match=r"head\.safetensors is damaged"):
        CoherenceModel.load(tmp_path)
    head.write_bytes(whole)
    (tmp_path / storage.CHECKSUMS_FILE).unlink()
    assert CoherenceModel.load(tmp_path)(texts[:2]) == model(texts[:2])


@pytest.mark.skipif(sys.platform == "win32", reason="it has no umask")
@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o077, 0o600)])
@pytest.mark.parametrize("rank", [None, 2])
def test_every_saved_file_follows_the_umask(tmp_path, umask, mode, rank):
    model, earlier = CoherenceModel("tiny:bert", adapter_rank=rank), os.umask(umask)
    try:
        model.save(tmp_path / "model")
    finally:
        os.umask(earlier)
    assert {file.stat().st_mode & 0o777 for file in (tmp_path / "model").iterdir()} == {mode}


def test_the_card_tells_of_every_training_unless_the_user_has_edited_it(texts, tmp_path):
    model, card = CoherenceModel("tiny:bert", adapter_rank=2), tmp_path / "README.md"
    model.fit(texts[:4], RECIPE)
    model.save(tmp_path)
    model = CoherenceModel.load(tmp_path)
    curve = model.fit(texts[:6], RECIPE, dev=coherence.make_pairs(texts[6:9]))
    model.save(tmp_path)
    assert "on 4 examples" in card.read_text() and "on 6 examples" in card.read_text()
    assert f"dev accuracy, {curve.accuracy.item():.3f}" in card.read_text()
    card.write_text("Mine.")
    for _ in range(2):
        model.save(tmp_path)
        assert card.read_text() == "Mine."
    card.unlink()
    CoherenceModel.load(tmp_path).save(tmp_path)
    assert "on 6 examples" in card.read_text()


@pytest.mark.parametrize("kind", cards.KINDS)
def test_the_example_on_a_card_runs(kind, tmp_path, monkeypatch, capsys):
    about = cards.KINDS[kind]
    build = getattr(importlib.import_module(f"reorderlib.{about.module}"), about.class_name)
    monkeypatch.chdir(tmp_path)
    start = "tiny:bert" if about.tag == "coherence" else "tiny:bart"
    build(lm.Vocabulary.of([["private"] * 3]) if kind == "LSTM" else start).save("mine")
    card = (tmp_path / "mine/README.md").read_text()
    exec(re.search(r"```python\n(.*?)```", card, re.DOTALL)[1], {})
    assert capsys.readouterr().out.startswith("[")
    assert str(tmp_path) not in card and "private" not in card


def test_a_card_written_after_saving_is_no_damage(model, texts, tmp_path):
    model.save(tmp_path)
    (tmp_path / "README.md").write_text("A card.")
    (tmp_path / "stages.json").write_text("[]")
    assert CoherenceModel.load(tmp_path)(texts[:2]) == model(texts[:2])


@pytest.mark.parametrize("kind", ["Bert", "Roberta", "T5"])
def test_a_real_tokenizer_without_its_vocabulary_is_refused(tmp_path, kind):
    getattr(transformers, f"{kind}Config")().save_pretrained(tmp_path)
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": f"{kind}Tokenizer"}))
    with pytest.raises(ValueError, match=r"no tokenizer\.json"):
        pretrained.load_tokenizer(tmp_path)


@pytest.mark.parametrize("with_checksums", [True, False])
def test_saving_replaces_the_model_and_keeps_everything_else(model, tmp_path, with_checksums):
    model.save(tmp_path)
    if not with_checksums:
        (tmp_path / storage.CHECKSUMS_FILE).unlink()
    (tmp_path / "earlier").mkdir()
    mine = [tmp_path / name for name in ("notes.json", "backup.safetensors", "earlier/config.json")]
    for file in mine:
        file.write_text("mine")
    with storage.saving_model(tmp_path, "other", {}) as files:
        (files / "weights").touch()
    assert [file.read_text() for file in mine] == ["mine"] * 3
    assert not (tmp_path / "model.safetensors").exists()
    assert storage.model_settings(tmp_path, "other") == {}


KILLED = """
import os, sys
from reorderlib import storage
def replace(source, target, real=os.replace):
    real(source, target)
    if "old" in target.parts:
        os._exit(9)
with storage.saving_model(sys.argv[1], "toy", {"version": 1}):
    pass
os.replace = replace
with storage.saving_model(sys.argv[1], "toy", {"version": 2}):
    pass
"""


def test_after_a_kill_between_the_renames_the_earlier_model_is_found_and_no_litter_stays(tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path / "model"]).returncode == 9
    assert not (tmp_path / "model").exists()
    assert storage.model_settings(tmp_path / "model", "toy") == {"version": 1}
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_a_write_in_progress_is_not_taken_for_litter(tmp_path):
    with storage.replacing(tmp_path / "slow") as temporary:
        temporary.write_text("whole")
        storage.write_text(tmp_path / "quick", "")
    assert (tmp_path / "slow").read_text() == "whole"


@pytest.mark.parametrize(
    ("kind", "same", "other"),
    [
        (CoherenceModel, {}, {"pooling": "cls"}),
        (CoherenceModel, {}, {"encoder": "tiny:roberta"}),
        (coherence.LCD, {"contextual": False}, {"contextual": True}),
        (coherence.UNC, {"size": 8}, {"encoder": "tiny:roberta"}),
        (sentences.HAN, {"size": 8}, {"dropout": 0.5}),
        (sentences.BTSort, {}, {"n_pairs": 2}),
        (sentences.BTSort, {}, {"segments": True}),
        (sentences.RankTxNet, {}, {"max_sentence_tokens": 9}),
    ],
)
def test_a_checkpoint_resumes_only_into_the_same_model(kind, same, other, texts, tmp_path, monkeypatch):
    def fit(**changes):
        return kind(**{"encoder": "tiny:bert"} | same | changes).fit(texts[:2], RECIPE, checkpoint=tmp_path / "file")

    monkeypatch.setitem(training.train.__kwdefaults__, "checkpoint_seconds", 0)
    assert fit().equals(fit())  # the seconds too, so the second run trained nothing
    with pytest.raises(ValueError, match="another model"):
        fit(**other)
