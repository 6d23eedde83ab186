"""What earlier releases stored still opens, and answers alike.

A fixture describes the folders that a release saved: their JSON files, and each tensor's name and shape. The weights
come from a seeded generator. The answers are those that the last release with format 2 gave for these very folders.
"""

import json
import zlib
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from reorderlib import coherence, lm, sentences, storage, words
from reorderlib.shuffle.classifier import ShuffleClassifier

TEXTS = [["a b .", "c a d .", "d ."], ["b b c .", "a ."]]
#: For each kind of model: its class, and numbers that depend on all its weights.
ASK = {
    "Re-BART": (sentences.ReBart, lambda m: [[*p.order, p.log_probability] for p in m.best_orders(TEXTS, 6)[0]]),
    "text-to-text": (sentences.TextToText, lambda m: m.loss([(text, 1) for text in TEXTS]).tolist()),
    "bag-BART": (words.BagBart, lambda m: [p.log_probability for p in m.predict([["b", "a", "."], ["d", "c"]])]),
    "coherence": (coherence.CoherenceModel, lambda m: m(TEXTS)),
    "shuffle classifier": (ShuffleClassifier, lambda m: m(TEXTS)),
    "LSTM": (lm.LstmLM, lambda m: lm.sentence_scores(m, [["a", "b"], ["b", "b", "a"]])),
}
FIXTURES = {
    version: json.loads((Path(__file__).parents[1] / f"fixtures/models-{version}.json").read_text(encoding="utf-8"))
    for version in (1, 2)
}


def weights(name, shape):
    generator = np.random.RandomState(zlib.crc32(name.encode()))  # its numbers are the same in every NumPy
    return generator.uniform(-0.7, 0.7, [int(size) for size in shape.split("x")]).astype(np.float32)


def rebuild(folder, files):
    folder.mkdir()
    for file, content in files.items():
        if file.endswith(".safetensors"):
            save_file({name: weights(name, shape) for name, shape in content.items()}, folder / file, {"format": "pt"})
        elif file != "checksums.json":
            (folder / file).write_text(json.dumps(content))
    if "checksums.json" in files:
        checksums = {file: storage.sha256(folder / file) for file in files["checksums.json"]}
        (folder / "checksums.json").write_text(json.dumps(checksums))


def answers(folder):
    kind, ask = ASK[json.loads((Path(folder) / "reorderlib.json").read_text())["kind"]]
    return kind.load(folder), np.ravel(ask(kind.load(folder))).tolist()


@pytest.mark.parametrize(("version", "name"), [(v, name) for v in FIXTURES for name in FIXTURES[v]["answers"]])
def test_an_earlier_format_answers_alike_and_so_does_its_conversion(version, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folders, expected = FIXTURES[version]["folders"], FIXTURES[version]["answers"][name]
    assert folders[name]["reorderlib.json"]["format"] == version
    rebuild(tmp_path / name, folders[name])
    if adapter := folders[name].get("adapter.json"):
        rebuild(tmp_path / adapter["backbone"], folders[adapter["backbone"]])
    model, found = answers(name)
    assert found == pytest.approx(expected, abs=1e-4)

    model.save(name)
    assert json.loads(Path(name, "reorderlib.json").read_text())["format"] == storage.MODEL_FORMAT
    assert not list(Path(name).glob("adapter.*"))
    assert answers(name)[1] == pytest.approx(expected, abs=1e-4)


def test_a_format_2_adapter_whose_backbone_has_moved_says_where_to_name_it(tmp_path):
    files = FIXTURES[2]["folders"]["marker adapter"]
    rebuild(
        tmp_path / "adapter", files | {"adapter.json": files["adapter.json"] | {"backbone": str(tmp_path / "gone")}}
    )
    with pytest.raises(RuntimeError, match=r'"backbone" in .*adapter\.json'):
        sentences.ReBart.load(tmp_path / "adapter")
