"""The backbone that an adapter was trained on: where it is, and how we know it again."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from reorderlib import storage
from reorderlib.models import checksums, hub


@dataclass(frozen=True)
class Backbone:
    """An adapter is of use only on the very weights, configuration and tokenizer that it was trained with."""

    name: str  # a hub name, a folder or `tiny:<architecture>`
    revision: str | None = None  # the commit on the hub
    digest: str = ""  # of the weights, whatever their file
    #: Checksums by file name. Format 2 has none.
    weights: dict[str, str] = field(default_factory=dict)
    config_and_tokenizer: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str | Path, folder: Path) -> Self:
        """What lies in the folder that a name led to. Its `digest` is still to be filled in."""
        if str(name).startswith("tiny:"):  # it is built on the spot, and its files differ with transformers' version
            return cls(str(name))
        name, revision = hub.origin(folder) or (str(folder.resolve()), None)
        weights = hub.files(folder, hub.WEIGHTS[:1]) or hub.files(folder, hub.WEIGHTS)
        others = hub.files(folder, hub.CONFIG_AND_TOKENIZER)
        return cls(name, revision, "", _checksums(weights), _checksums(others))

    def changed_files(self, now: Self) -> list[str]:
        """The files of the configuration and the tokenizer that are not as they were."""
        before, after = self.config_and_tokenizer, now.config_and_tokenizer
        if before and not (self.revision or now.revision):
            names = before.keys() | after.keys()
        else:  # the hub's cache need not hold every file of a revision
            names = before.keys() & after.keys()
        return sorted(name for name in names if before.get(name) != after.get(name))


def _checksums(files: list[Path]) -> dict[str, str]:
    return {file.name: checksums.sha256(file) for file in files}


def write(backbone: Backbone, folder: Path) -> None:
    """Store what PEFT's own file does not say. That one has the name and the revision."""
    record = {key: value for key, value in vars(backbone).items() if key not in ("name", "revision")}
    if backbone.name.startswith("tiny:"):  # PEFT is given its folder
        record["name"] = backbone.name
    storage.write_text(folder / storage.BACKBONE_FILE, json.dumps(record, indent=1))


def read(folder: Path) -> Backbone | None:
    """The backbone of the adapter in a folder. None if the folder holds no adapter of ours."""
    if (file := folder / storage.FORMAT_2_ADAPTER_FILE).is_file():
        record = storage.read_object(file, needs=["backbone", "digest"])
        return Backbone(record["backbone"], digest=record["digest"])
    if not (folder / storage.BACKBONE_FILE).is_file():
        return None
    config = storage.read_object(folder / storage.PEFT_FILE, needs=["base_model_name_or_path"])
    record = storage.read_object(folder / storage.BACKBONE_FILE, needs=["digest", "weights", "config_and_tokenizer"])
    name = record.pop("name", config["base_model_name_or_path"])
    return Backbone(name, config.get("revision"), **record)


def where_named(folder: Path) -> str:
    """Where a user can change the name of an adapter's backbone."""
    if (file := folder / storage.FORMAT_2_ADAPTER_FILE).is_file():
        return f'"backbone" in {file}'
    return f'"base_model_name_or_path" in {folder / storage.PEFT_FILE}'
