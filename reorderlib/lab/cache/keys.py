"""Describing a step's arguments so that equal ones look equal on every computer, and no text or path is stored."""

import dataclasses
import functools
import hashlib
import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from safetensors import deserialize

from reorderlib import packaged, storage
from reorderlib.storage import file_digest

LONGEST_LIST = 20  # a longer one stands as its checksum
LONGEST_NAME = 60  # a longer string is taken for text, and stands as its checksum too


@dataclasses.dataclass
class Model:
    """A model that a step trained. Pass it to another step, which gets its folder.

    The training runs only if something needs that folder. So stored results can be redrawn without the model.
    """

    key: Any
    find: Callable[[], Path] = dataclasses.field(repr=False)
    records: Any = dataclasses.field(default=None, repr=False)  # what the step returned, such as a learning curve
    arguments: Mapping[str, Any] = dataclasses.field(default_factory=dict, repr=False)
    is_here: bool = False  # whether `folder` is there without training

    @property
    def folder(self) -> Path:
        folder, self.is_here = self.find(), True
        return folder


def digest(parts: Any) -> str:
    """A short checksum of plain data."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


@functools.cache
def _tensor_digests(file: Path, contents: str) -> list[str]:
    return [hashlib.sha256(tensor["data"]).hexdigest() for _, tensor in deserialize(file.read_bytes())]


def path_digest(path: Path) -> str:
    """A checksum of a file or a folder. That of a saved model covers what its answers depend on, in any format."""
    if path.is_file():
        return digest(file_digest(path))
    files = [file for file in sorted(path.rglob("*")) if file.is_file() and not file.name.startswith(".")]
    if not (path / storage.MODEL_FILE).is_file():
        return digest([(file.relative_to(path).as_posix(), file_digest(file)) for file in files])
    settings = json.loads((path / storage.MODEL_FILE).read_bytes())
    settings.pop("format", None)
    if any(path.glob("adapter*.json")):  # the backbone is checked when the adapter is loaded
        parts = [part for file in path.glob("*.safetensors") for part in _tensor_digests(file, file_digest(file))]
    else:
        about = (storage.MODEL_FILE, storage.CHECKSUMS_FILE, "README.md")
        parts = [file_digest(file) for file in files if file.name not in about]
    return digest([sorted(settings.items()), sorted(parts)])


def _changed_fields(value: Any) -> dict[str, Any]:
    """Only the fields that differ from their defaults, so that adding a field changes no key."""
    values = ((field, getattr(value, field.name)) for field in dataclasses.fields(value))
    return {field.name: given for field, given in values if given != field.default}


def _contents(item: Any) -> Any:
    """How `json` reads the examples in a list: documents, pairs, tagged sentences."""
    if dataclasses.is_dataclass(item):
        return vars(item)
    if isinstance(item, np.generic | np.ndarray):
        return item.tolist()
    raise TypeError(f"a step cannot tell whether a {type(item).__name__} has changed; pass what it is made from")


def _checksum_of_examples(examples: Any) -> dict[str, Any]:
    return {"n": len(examples), "digest": digest(json.dumps(examples, default=_contents, sort_keys=True))}


def _names_a_file(text: str) -> bool:
    return any(map(str.isalnum, text)) and os.path.exists(os.path.expanduser(text))


def _is_examples(items: list[Any]) -> bool:
    return len(items) > LONGEST_LIST or any(_is_example(item) for item in items)


def _is_example(item: Any) -> bool:
    if isinstance(item, list | tuple):
        return any(isinstance(part, str) or _is_example(part) for part in item)  # such as a sentence's words
    is_record = dataclasses.is_dataclass(item) and not isinstance(item, Model | type)
    return is_record or (isinstance(item, str) and " " in item and not _names_a_file(item))


def plain(value: Any) -> Any:
    """A value as JSON's types. Examples, files and saved models stand as checksums, and a hub name for itself."""
    if isinstance(value, Model):
        return value.key
    if isinstance(value, str) and value.startswith(packaged.PREFIX):
        return path_digest(packaged.folder(value))
    if isinstance(value, Path) or (isinstance(value, str) and _names_a_file(value)):
        return path_digest(Path(value).expanduser())
    if isinstance(value, str):
        return value if len(value) <= LONGEST_NAME else digest(value)
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, Mapping):
        return {plain(str(name)): plain(part) for name, part in value.items()}
    if isinstance(value, list | tuple | range):
        return _checksum_of_examples(list(value)) if _is_examples(list(value)) else list(map(plain, value))
    if isinstance(value, pd.DataFrame):
        return _checksum_of_examples(value.to_dict("records"))
    if isinstance(value, type) or (callable(value) and "<" not in getattr(value, "__qualname__", "<")):
        return value.__qualname__
    if dataclasses.is_dataclass(value):
        return {type(value).__name__: plain(_changed_fields(value))}
    return plain(_contents(value))


def describe(arguments: Mapping[str, Any]) -> str:
    """Equal for equal arguments, on any computer."""
    return json.dumps({name: plain(value) for name, value in arguments.items()}, sort_keys=True)
