"""What an earlier release stored still opens whole."""

import json
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file

from reorderlib import coherence, lm, sentences, storage
from reorderlib.shuffle.classifier import ShuffleClassifier

FORMAT_1 = json.loads((Path(__file__).parents[1] / "fixtures/models-1.json").read_text())
MODELS = {
    "marker": lambda: sentences.ReBart("tiny:bart"),
    "pointer": lambda: sentences.ReBart("tiny:t5", sentences.Settings("pointer", decoder_layers=1)),
    "text-to-text": lambda: sentences.TextToText("tiny:bart"),
    "coherence": lambda: coherence.CoherenceModel("tiny:bert"),
    "classifier": lambda: ShuffleClassifier("tiny:bert"),
    "lstm": lambda: lm.LstmLM(lm.Vocabulary.of([["a", "b", "a", "b"]]), size=4),
}


@pytest.mark.parametrize("kind", MODELS)
def test_a_model_in_format_1_opens_with_every_weight(kind, tmp_path):
    """The folder is rebuilt from its released description, with a number of its own in each tensor."""
    model, released, numbers = MODELS[kind](), FORMAT_1[kind], set()
    model.save(tmp_path)  # for transformers' own files: the configuration and the tokenizer
    (tmp_path / storage.MODEL_FILE).write_text(released["settings"])
    for file in tmp_path.glob("*.safetensors"):
        file.unlink()
    for file, shapes in released["tensors"].items():
        tensors = {}
        for name, shape in shapes.items():
            numbers.add(number := 100.0 + len(numbers))
            tensors[name] = torch.full([int(size) for size in shape.split("x")], number)
        save_file(tensors, tmp_path / file, {"format": "pt"})
    opened = type(model).load(tmp_path)
    assert {tensor.mean().item() for tensor in opened.state_dict().values()} == numbers
    assert opened.settings == model.settings
