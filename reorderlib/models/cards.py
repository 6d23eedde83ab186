"""A saved model's card: the README.md that the hub shows, with its metadata."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd
import yaml

from reorderlib import packaged, storage
from reorderlib.models import backbones, hub

#: A section's content: Markdown, a table, or several of those.
Content: TypeAlias = str | pd.DataFrame | Sequence[str | pd.DataFrame]
_SENTENCES = '["She ate it.", "Ann bought a pear.", "She washed it."]'
_BAG = '["sat", "The", "cat", "."]'
_ORDER = f"print(model([{_SENTENCES}]))  # the sentences' indices, in their best order"
_SCORE = f"print(model([{_SENTENCES}]))  # higher is more coherent"


class Kind(NamedTuple):
    summary: str
    tag: str
    module: str
    class_name: str
    use: str


KINDS = {
    "Re-BART": Kind(
        "A Re-BART model, which puts sentences in order", "sentence-ordering", "sentences", "ReBart", _ORDER
    ),
    "text-to-text": Kind(
        "A model that writes sentences out in order", "sentence-ordering", "sentences", "TextToText", _ORDER
    ),
    "coherence": Kind("A model that scores a text's coherence", "coherence", "coherence", "CoherenceModel", _SCORE),
    "shuffle classifier": Kind(
        "A model that tells a text from its shuffles", "coherence", "shuffle.classifier", "ShuffleClassifier", _SCORE
    ),
    "encoder scorer": Kind("An encoder with a linear score", "coherence", "lm.encoder", "EncoderScorer", _SCORE),
    "bag-BART": Kind(
        "A model that puts a bag of words in order", "word-ordering", "words", "BagBart", f"print(model([{_BAG}]))"
    ),
    "LSTM": Kind(
        "An LSTM language model", "word-ordering", "lm", "LstmLM", 'print(model.extend([model.start()], ["The"])[0])'
    ),
}


def in_words(settings: Mapping[str, Any]) -> str:
    """Settings for a sentence, as in "batch size 8, learning rate 0.0004"."""
    return ", ".join(f"{name.replace('_', ' ')} {_value(value)}" for name, value in settings.items())


def _value(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def numbered(lines: Sequence[str]) -> str:
    return "\n".join(f"{k}. {line}" for k, line in enumerate(lines, 1))


def history(folder: Path) -> list[str]:
    """What a model that goes on from this folder has been through: a sentence for each training."""
    if folder.resolve().parent == packaged.FOLDER.resolve():
        return [f"It started as `{packaged.PREFIX}{folder.name}`, whose card gives its training text and its terms."]
    file = folder / storage.HISTORY_FILE
    return list(storage.read_object(file, needs=["history"])["history"]) if file.is_file() else []


def _markdown(content: Content) -> str:
    if isinstance(content, pd.DataFrame):
        return str(content.to_markdown(index=False, disable_numparse=True))
    return content if isinstance(content, str) else "\n\n".join(map(_markdown, content))


def _example(kind: Kind, name: str) -> str:
    remark = "" if name.startswith(packaged.PREFIX) else "  # its folder, or its name on the hub"
    opening = f"model = {kind.class_name}.load({json.dumps(name, ensure_ascii=False)}){remark}"
    return f"```python\nfrom reorderlib.{kind.module} import {kind.class_name}\n\n{opening}\n{kind.use}\n```"


def _terms(backbone: str, corpora: Sequence[str]) -> Content:
    rows = [(f"`{corpus}`", packaged.TERMS[corpus]) for corpus in corpora]
    return [
        f"The backbone's licence is {packaged.LICENCES.get(backbone, 'on its own card')}. The training text has the "
        "terms below. Whether trained weights inherit the terms of their text is unsettled, so check them before any "
        "commercial use.",
        pd.DataFrame(rows, columns=["corpus", "credit and terms"]),
    ]


def write(
    folder: Path,
    name: str,
    sections: Mapping[str, Content] | None = None,
    *,
    summary: str = "",
    corpora: Sequence[str] = (),
) -> None:
    """Write the card of the model that is saved in a folder, in place of any README.md there.

    `name` is what the example loads. `sections` maps headings to their content, and one called "Training" replaces
    the model's own history. `corpora` names training text from `packaged.TERMS`, whose terms the card then states.
    """
    settings = storage.read_object(folder / storage.MODEL_FILE)
    kind, backbone = KINDS.get(settings.pop("kind")), backbones.read(folder)
    del settings["format"]
    metadata: dict[str, Any] = {"library_name": "peft" if backbone else "reorderlib", "tags": ["reorderlib"]}
    about = f"{kind.summary}." if kind else ""
    parts: dict[str, Content] = {}
    if kind:  # a user's own subclass has none
        metadata["tags"].append(kind.tag)
        parts["Use"] = _example(kind, name)
    if backbone and (backbone.revision or hub.is_name(backbone.name)):
        metadata |= {"base_model": backbone.name, "base_model_relation": "adapter"}
        about += f" It is a LoRA adapter on `{backbone.name}`, at revision `{backbone.revision or 'main'}`."
    elif backbone:  # the path would tell of the author's computer
        about += f" It is a LoRA adapter on `{Path(backbone.name).name}`, which is not on the hub."
    parts["Training"] = numbered(history(folder)) or "No training is recorded."
    parts |= sections or {}
    shown = [(f"`{key}`", _value(value)) for key, value in settings.items() if isinstance(value, str | int | float)]
    parts["Settings"] = pd.DataFrame(shown, columns=["setting", "value"])
    if corpora:
        metadata |= {"language": "en", "license": "other", "license_name": "see-terms-in-card"}
        parts["Terms"] = _terms(backbone.name if backbone else "", corpora)

    blocks = [f"---\n{yaml.safe_dump(metadata, sort_keys=False)}---", f"# {name}", f"{about} {summary}".strip()]
    blocks += [f"## {heading}\n\n{_markdown(content)}" for heading, content in parts.items()]
    storage.write_card(folder, "\n\n".join(blocks) + "\n")


def write_first(folder: Path, trainings: list[str]) -> None:
    """Give a model that is being saved its history and its card."""
    storage.write_text(folder / storage.HISTORY_FILE, json.dumps({"history": trainings}, indent=1))
    write(folder, folder.name)
