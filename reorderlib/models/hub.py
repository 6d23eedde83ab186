"""Models on the Hugging Face hub, named `owner/model` or `owner/model@revision`, and their copies in its cache."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from reorderlib import packaged, storage
from reorderlib.errors import Unavailable
from reorderlib.models import checksums

_VOCABULARIES = ["tokenizer.json", "vocab*", "*.model", "sentencepiece*"]
CONFIG_AND_TOKENIZER = ["config.json", "generation_config.json", "tokenizer*", "merges.txt", "*.codes", *_VOCABULARIES]
CONFIG_AND_TOKENIZER += ["special_tokens_map.json", "added_tokens.json"]
WEIGHTS = ("model*.safetensors*", "pytorch_model*.bin*")  # in order of preference
_ADAPTER_WEIGHTS = "adapter*.safetensors"
_SAVED_BY_US = [storage.MODEL_FILE, storage.CHECKSUMS_FILE, storage.BACKBONE_FILE, storage.HISTORY_FILE]
_SAVED_BY_US += ["adapter*.json", _ADAPTER_WEIGHTS, "head.safetensors"]


def is_name(name: str | Path) -> bool:
    """Whether a name has the form `owner/model`, and is not a path that exists."""
    return bool(re.fullmatch(r"\w[\w.-]*/\w[\w.-]*(@.+)?", str(name))) and not Path(name).exists()


def files(folder: Path, patterns: Iterable[str]) -> list[Path]:
    return sorted({file for pattern in patterns for file in folder.glob(pattern) if file.is_file()})


def origin(folder: Path) -> tuple[str, str] | None:
    """The name and the commit of a folder in the hub's cache. None for any other folder."""
    from huggingface_hub import constants

    folder = folder.resolve()
    repository = folder.parent.parent
    if folder.parent.name != "snapshots" or repository.parent != Path(constants.HF_HUB_CACHE).expanduser().resolve():
        return None
    return repository.name.removeprefix("models--").replace("--", "/"), folder.name


def _wanted(*weights: str) -> list[str]:
    return [*CONFIG_AND_TOKENIZER, *_SAVED_BY_US, *weights]


def _has_weights(folder: Path, pattern: str) -> bool:
    """Whether the weights are all there. A large model has an index, which lists its shards."""
    found = files(folder, [pattern, _ADAPTER_WEIGHTS])
    indexes = [storage.read_object(file) for file in found if file.suffix == ".json"]
    return bool(found) and all((folder / shard).exists() for index in indexes for shard in index["weight_map"].values())


def _is_whole(folder: Path) -> bool:
    """Whether more than the weights is there. Other libraries fetch only the files that they need."""
    if (folder / storage.MODEL_FILE).is_file():
        return all((folder / name).is_file() for name in storage.checksums(folder))
    return (folder / "config.json").is_file() and bool(files(folder, _VOCABULARIES))


def _cached(repository: str, revision: str | None) -> Path | None:
    """A whole copy in the cache, if there is one."""
    from huggingface_hub import snapshot_download

    for weights in WEIGHTS:
        try:
            found = snapshot_download(
                repository, revision=revision, allow_patterns=_wanted(weights), local_files_only=True
            )
        except (OSError, ValueError):  # not cached, cached in part, or not a valid name
            continue
        if _has_weights(Path(found), weights) and _is_whole(Path(found)):
            return Path(found)
    return None


def _download(repository: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    for weights in WEIGHTS:
        folder = Path(snapshot_download(repository, revision=revision, allow_patterns=_wanted(weights)))
        if missing := [name for name in storage.checksums(folder) if not (folder / name).exists()]:
            snapshot_download(repository, revision=folder.name, allow_patterns=missing)  # a tokenizer's rarer files
        if _has_weights(folder, weights):
            checksums.remember(folder, {})  # a file that was damaged may have been fetched anew
            return folder
    raise FileNotFoundError("it has no PyTorch weights")


def _is_intact(file: Path, first_seen: dict[str, str]) -> bool:
    # A file in the cache is a link to a blob, whose name is the hub's checksum of it.
    blob = file.readlink().name if file.is_symlink() else ""
    if re.fullmatch(r"[0-9a-f]{40}", blob):
        return checksums.git_blob_id(file) == blob
    if re.fullmatch(r"[0-9a-f]{64}", blob):
        return checksums.sha256(file) == blob
    # Where there are no links, as on Windows, we rely on this: the files of a commit never change.
    return first_seen.setdefault(file.name, checksums.sha256(file)) == checksums.sha256(file)


def verify(folder: Path) -> None:
    """Refuse a copy in the cache whose files are no longer the hub's."""
    known = checksums.recall(folder)
    first_seen, used = dict(known), files(folder, _wanted(*WEIGHTS))
    if damaged := [file for file in used if not _is_intact(file, first_seen)]:
        names = " and ".join(file.name for file in damaged)
        stored = " and ".join(str(file.resolve()) for file in damaged)
        raise ValueError(f"there is damage to the cached {names} in {folder}; delete {stored} for a new download")
    if first_seen != known:
        checksums.remember(folder, first_seen)


def _parts(name: str) -> tuple[str, str | None]:
    repository, _, revision = name.partition("@")
    return repository, revision or packaged.REVISIONS.get(repository)


def is_cached(name: str) -> bool:
    """Whether a model can be used with no download."""
    return _cached(*_parts(name)) is not None


def fetch(name: str, *, or_cached_main: bool = False) -> Path:
    """A model's folder in the cache, downloaded if need be.

    If the revision cannot be had, a cached `main` stands in: for a plain name, or with `or_cached_main`.
    """
    repository, revision = _parts(name)
    if folder := _cached(repository, revision):
        return folder
    try:
        return _download(repository, revision)
    except Exception as error:  # the hub's client raises many unrelated types
        if (or_cached_main or name == repository) and (folder := _cached(repository, None)):
            return folder
        problem = f"{type(error).__name__}: {' '.join(str(error).split())}"
        if os.environ.get("HF_ENDPOINT"):
            problem += "; the mirror in HF_ENDPOINT must serve the hub's listing API as well as its files"
        raise Unavailable(
            f"the model {name!r} is not a folder, is not cached and could not be fetched ({problem})"
        ) from error
