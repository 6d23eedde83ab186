"""Writing so that a crash or a full disk leaves the earlier version whole; and saved models' folders."""

import contextlib
import functools
import hashlib
import json
import logging
import os
import re
import shutil
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock
from safetensors import SafetensorError, safe_open

from reorderlib import packaged
from reorderlib.errors import Unavailable

log = logging.getLogger(__name__)
MODEL_FILE = "reorderlib.json"
MODEL_FORMAT = 3
CHECKSUMS_FILE = "checksums.json"
CARD_FILE = "README.md"
HISTORY_FILE = "history.json"
BACKBONE_FILE = "backbone.json"
PEFT_FILE = "adapter_config.json"
FORMAT_2_ADAPTER_FILE = "adapter.json"
_EDITABLE = (MODEL_FILE, PEFT_FILE, FORMAT_2_ADAPTER_FILE)  # settings, and where a backbone lies: they get no checksum
#: What a model without checksums can consist of. Any other file in its folder is the user's.
_MODELS_OWN = re.compile(
    r"(reorderlib|adapter|backbone|history|(adapter_|generation_|tokenizer_)?config)\.json"
    r"|(tokenizer|special_tokens_map|added_tokens|vocab)\.json|(vocab|merges)\.txt|(spiece|tokenizer)\.model"
    r"|(model(-\d+-of-\d+)?|head|adapter(_model)?)\.safetensors(\.index\.json)?"
)


def remove(path: Path) -> None:
    """Delete a file or a folder, if it exists."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextlib.contextmanager
def _work_folder(lock: Path, timeout: float) -> Iterator[Path]:
    """Hold the folder of one write. At the end, put back what it moved aside but did not replace."""
    work = lock.with_suffix("")
    with FileLock(lock, timeout=timeout):  # the system frees it when its process is killed
        try:
            yield work
        finally:
            for earlier in work.glob("old/*"):
                if not (work.parent / earlier.name).exists():
                    earlier.rename(work.parent / earlier.name)
            remove(work)
            with contextlib.suppress(PermissionError):  # Windows deletes no open file; there FileLock does it later
                remove(lock)


def recover(folder: Path) -> None:
    """Wind up the writes into a folder whose process was killed."""
    for lock in folder.glob(".writing-*.lock"):
        # OSError: the write is still going on, or the folder is read-only.
        with contextlib.suppress(OSError), _work_folder(lock, timeout=0):
            pass


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name. The file or folder written there then takes the place of `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    recover(path.parent)
    with _work_folder(path.with_name(f".writing-{uuid.uuid4().hex[:12]}.lock"), timeout=-1) as work:
        (work / "new").mkdir(parents=True)
        yield work / "new" / path.name
        if path.is_dir():  # a folder cannot be renamed over another
            (work / "old").mkdir()
            os.replace(path, work / "old" / path.name)
        os.replace(work / "new" / path.name, path)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text, all of it or none."""
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")


def sha256(path: Path) -> str:
    """The checksum of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stamp(file: Path) -> tuple[int, ...]:
    """Numbers that change whenever a file is written to or replaced."""
    status = file.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@functools.cache
def _sha256_at(file: Path, stamp: tuple[int, ...]) -> str:
    return sha256(file)


def file_digest(file: Path) -> str:
    """`sha256`, computed once for as long as the file stays as it is."""
    return _sha256_at(file.resolve(), stamp(file))


def follow_umask(folder: Path) -> None:
    """safetensors writes files that only their owner can read. Give them the permissions of their new folder."""
    for file in folder.glob("*.safetensors"):
        file.chmod(folder.stat().st_mode & 0o666)


def _damaged(file: Path, problem: object) -> ValueError:
    return ValueError(f"{file} is damaged ({problem}); restore it from a copy, or make the model again")


def read_object(file: Path, needs: Sequence[str] = ()) -> dict[str, Any]:
    """One of a model's JSON files, which must have the keys in `needs`."""
    try:
        found = json.loads(file.read_bytes())
    except ValueError as error:
        raise _damaged(file, "it is not valid JSON") from error
    if not isinstance(found, dict):
        raise _damaged(file, "it is not a JSON object")
    if lacking := [key for key in needs if key not in found]:
        raise _damaged(file, f"it lacks `{lacking[0]}`")
    return found


def _models_files(folder: Path) -> set[str]:
    """The names in a model's folder that belong to the model."""
    with contextlib.suppress(OSError, ValueError):  # a model with damaged checksums can still be saved over
        return {*read_object(folder / CHECKSUMS_FILE), CHECKSUMS_FILE, *_EDITABLE}
    return {CHECKSUMS_FILE, *(file.name for file in folder.glob("*") if _MODELS_OWN.fullmatch(file.name))}


def write_card(folder: Path, text: str) -> None:
    """Write a model's card. Its checksum tells the next `save` whether the user has edited it."""
    write_text(folder / CARD_FILE, text)
    if (file := folder / CHECKSUMS_FILE).is_file():
        write_text(file, json.dumps(read_object(file) | {CARD_FILE: sha256(folder / CARD_FILE)}, indent=1))


def _has_users_card(folder: Path) -> bool:
    with contextlib.suppress(OSError, ValueError):
        return bool(sha256(folder / CARD_FILE) != read_object(folder / CHECKSUMS_FILE).get(CARD_FILE))
    return (folder / CARD_FILE).exists()


def _keep_users_files(folder: Path, new: Path) -> None:
    """Copy what lies beside the earlier model into the new model's folder."""
    own = _models_files(folder)
    if _has_users_card(folder):
        log.warning(f"{folder / CARD_FILE} may hold your own words, so it is kept. Delete it to get a new card.")
        own.discard(CARD_FILE)
        remove(new / CARD_FILE)
    for file in folder.iterdir():
        if file.name not in own and (new / file.name).exists():
            raise FileExistsError(f"saving would overwrite your {file}; move it, or choose another folder")
    shutil.copytree(
        folder, new, symlinks=True, dirs_exist_ok=True, ignore=lambda at, _: own if at == str(folder) else ()
    )


@contextlib.contextmanager
def saving_model(folder: str | Path, kind: str, settings: dict[str, Any]) -> Iterator[Path]:
    """Yield a new folder with the settings and the format version, for a model's files; it then becomes `folder`.

    An earlier model there is replaced, and whatever else lies beside it is kept.
    """
    folder = Path(folder).expanduser().resolve()
    recover(folder.parent)
    if folder.exists() and not (folder / MODEL_FILE).exists() and (folder.is_file() or any(folder.iterdir())):
        raise FileExistsError(f"{folder} holds something other than a saved model; choose a new or empty folder")
    with replacing(folder) as temporary:
        temporary.mkdir()
        write_text(temporary / MODEL_FILE, json.dumps({"format": MODEL_FORMAT, "kind": kind, **settings}, indent=1))
        yield temporary
        follow_umask(temporary)
        files = sorted(file for file in temporary.iterdir() if file.is_file() and file.name not in _EDITABLE)
        write_text(temporary / CHECKSUMS_FILE, json.dumps({file.name: sha256(file) for file in files}, indent=1))
        if folder.exists():
            _keep_users_files(folder, temporary)


def _check_file(file: Path, checksum: str | None) -> None:
    if checksum and file_digest(file) != checksum:
        raise _damaged(file, f"it differs from its entry in {CHECKSUMS_FILE}")
    if not checksum and file.suffix == ".json":
        read_object(file)
    if not checksum and file.suffix == ".safetensors":
        try:
            safe_open(file, "numpy")
        except SafetensorError as error:
            raise _damaged(file, error) from error


def checksums(folder: Path) -> dict[str, str]:
    """The checksums of the files that a model needs. Format 1 has none, and later they are optional."""
    if not ((folder / MODEL_FILE).is_file() and (folder / CHECKSUMS_FILE).is_file()):
        return {}
    if read_object(folder / MODEL_FILE).get("format") == 1:
        return {}
    return {name: checksum for name, checksum in read_object(folder / CHECKSUMS_FILE).items() if name != CARD_FILE}


def check_model(folder: Path) -> None:
    """Refuse a model's folder in which a file is missing, changed or unreadable."""
    expected = checksums(folder)
    present = {file.name for file in folder.iterdir() if _MODELS_OWN.fullmatch(file.name)}
    for name in sorted({*expected, *(present.intersection(_EDITABLE) if expected else present)}):
        if not (file := folder / name).is_file():
            raise ValueError(f"{file} is missing; restore it from a copy, or make the model again")
        _check_file(file, expected.get(name))


def model_settings(folder: str | Path, kind: str) -> dict[str, Any]:
    """The settings that `saving_model` stored, once the model's files have been checked."""
    file = packaged.folder(folder) / MODEL_FILE
    recover(file.parent.parent)
    if not file.is_file():
        raise Unavailable(f"{folder} is not a saved {kind} model: it has no {MODEL_FILE}")
    settings = read_object(file)
    if not (isinstance(settings.get("format"), int) and "kind" in settings):
        raise _damaged(file, "it lacks `format` or `kind`")
    if (version := settings.pop("format")) > MODEL_FORMAT:
        raise ValueError(f"{folder} has format {version}, and this release reads up to {MODEL_FORMAT}: upgrade it")
    if (found := settings.pop("kind")) != kind:
        raise ValueError(f"{folder} holds a {found} model, not a {kind} model")
    check_model(file.parent)
    return settings
