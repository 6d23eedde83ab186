"""Finding corpus files on this computer, or fetching them. Every file is checked against `files.json`."""

import functools
import hashlib
import json
import logging
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pooch
from filelock import FileLock

from reorderlib import storage
from reorderlib.errors import Unavailable

log = logging.getLogger(__name__)
FILES: dict[str, dict[str, str]] = json.loads(Path(__file__).with_name("files.json").read_text(encoding="utf-8"))
RETRIES = 2
NLTK_CORPORA = ("abc", "brown", "conll2000", "dependency_treebank", "treebank")


class DownloadFailed(Unavailable):
    """The publisher's address gave no file, or the wrong one."""


def cache_folder() -> Path:
    """Where downloads are kept: `REORDERLIB_CACHE`, or the system's cache folder."""
    return Path(os.environ.get("REORDERLIB_CACHE") or pooch.os_cache("reorderlib")).expanduser()


def data_folders() -> list[Path]:
    """The folders searched before anything is downloaded."""
    mirror = os.environ.get("REORDERLIB_DATA")
    if mirror and not Path(mirror).expanduser().is_dir():
        raise Unavailable(f"REORDERLIB_DATA names {mirror}, which is not a folder")
    return [Path(mirror).expanduser(), cache_folder()] if mirror else [cache_folder()]


def git_blob_id(path: Path) -> str:
    """The checksum by which git knows a file. A repository lists it, so it can be pinned without a download."""
    header = f"blob {path.stat().st_size}\0".encode()
    with path.open("rb") as content:
        return hashlib.file_digest(content, lambda: hashlib.sha1(header)).hexdigest()


def _is_intact(file: str, path: Path) -> bool:
    """Whether `path` has the checksum that `files.json` gives for `file`: a `sha256`, or a `git_blob_id`."""
    if "git_blob_id" in FILES[file]:
        return git_blob_id(path) == FILES[file]["git_blob_id"]
    return storage.sha256(path) == FILES[file]["sha256"]


def _download(file: str, target: Path) -> None:
    pooch.get_logger().setLevel(logging.ERROR)
    checksums, urls = {target.name: FILES[file].get("sha256")}, {target.name: FILES[file]["url"]}
    with storage.replacing(target) as arrived:
        pooch.Pooch(arrived.parent, "", checksums, urls, retry_if_failed=RETRIES).fetch(arrived.name)
        if not _is_intact(file, arrived):  # pooch knows no blob ids
            raise ValueError(f"{file} has the wrong checksum")


def fetch(file: str) -> Path:
    """The verified copy of a file that `files.json` lists, downloaded if there is none."""
    for path in (folder / file for folder in data_folders()):
        if path.is_file():
            if _is_intact(file, path):
                return path
            log.warning(f"{path} is damaged or a different version (wrong checksum), so it is not used.")
    url, target = FILES[file]["url"], cache_folder() / file
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if not (target.is_file() and _is_intact(file, target)):  # another process may have fetched it meanwhile
                _download(file, target)
        return target
    except (OSError, ValueError) as error:
        cause = "what arrived has the wrong checksum" if isinstance(error, ValueError) else type(error).__name__
        if (response := getattr(error, "response", None)) is not None:
            cause = f"HTTP status {response.status_code}, {response.reason}"
        raise DownloadFailed(f"{file} could not be downloaded ({cause}). Save {url} as {target}") from error


def _read_all(path: Path) -> dict[str, bytes]:
    if path.is_dir():
        return {f.relative_to(path).as_posix(): f.read_bytes() for f in path.rglob("*") if f.is_file()}
    with zipfile.ZipFile(path) as archive:
        return {name.partition("/")[2]: archive.read(name) for name in archive.namelist() if not name.endswith("/")}


def _verified(name: str, path: Path) -> dict[str, bytes] | None:
    """A corpus's files, if they are the expected ones. Copies are zipped differently, so the contents are checked."""
    try:
        files = {file: data for file, data in _read_all(path).items() if not file.endswith(".DS_Store")}
    except zipfile.BadZipFile:
        files = {}
    digest = hashlib.sha256(b"".join(file.encode() + b"\0" + files[file] for file in sorted(files)))
    if digest.hexdigest() == FILES[f"nltk/{name}.zip"]["contents_sha256"]:
        return files
    log.warning(f"{path} is damaged or a different version (wrong checksum), so it is not used.")
    return None


def _nltk_folders() -> Iterator[Path]:
    yield from (folder / "nltk" for folder in data_folders())
    named = [Path(folder) for folder in os.environ.get("NLTK_DATA", "").split(os.pathsep) if folder]
    prefixes = [Path(prefix, part) for prefix in (sys.prefix, "/usr/local", "/usr") for part in ("", "share", "lib")]
    yield from (folder / "corpora" for folder in named + [p / "nltk_data" for p in [Path.home(), *prefixes]])


def _find_or_download(name: str) -> dict[str, bytes]:
    for folder in _nltk_folders():
        for path in (folder / f"{name}.zip", folder / name):
            if path.exists() and (files := _verified(name, path)):
                return files
    return _read_all(fetch(f"nltk/{name}.zip"))


def nltk_corpus(name: str) -> dict[str, bytes]:
    """The files of one of NLTK's corpora, by their path inside it."""
    try:
        return _find_or_download(name)
    except DownloadFailed:
        if not _take_from_conda_forge():
            raise
        return _find_or_download(name)


@functools.cache  # one try is enough
def _take_from_conda_forge() -> bool:
    """Copy the five corpora, and nothing else, out of conda-forge's `nltk_data`. Returns whether that worked."""
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), os.environ.get("MAMBA_EXE"))
    if not conda:
        return False
    log.warning("NLTK's download failed. Trying conda-forge, once: about 5 minutes, with 4 GB of temporary files.")
    cache_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
        command = [conda, "create", "--yes", "--quiet", "--no-deps", "--prefix", f"{scratch}/env"]
        command += ["--override-channels", "--channel", "conda-forge", "nltk_data"]
        environment = {**os.environ, "CONDA_PKGS_DIRS": f"{scratch}/packages"}  # so that the rest is not kept
        result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        for name in NLTK_CORPORA:
            source = Path(scratch, "env/lib/nltk_data/corpora", name)
            if not (source.is_dir() and _verified(name, source)):
                log.warning(f"conda-forge did not supply {name}. {result.stderr.strip()[-300:]}")
                return False
            with storage.replacing(cache_folder() / "nltk" / name) as copy:
                shutil.copytree(source, copy)
    return True
