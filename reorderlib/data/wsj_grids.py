"""The entity grids of the Wall Street Journal split on which the grid models were published (Nguyen and Joty 2017)."""

import contextlib
import hashlib
import logging
import lzma
import re
import tarfile
from collections.abc import Callable, Iterator
from pathlib import Path

from reorderlib.data import grids
from reorderlib.data.downloads import FILES, cache_folder, data_folders
from reorderlib.data.splits import SPLITS, Splits
from reorderlib.documents import Document
from reorderlib.errors import Unavailable

log = logging.getLogger(__name__)
#: The lists of articles, the grids and the features. The folder also has stored shuffles, which we do not read.
_USED = re.compile(r"wsj\.(train|dev|test)|(EGrid\.train_dev|final_test)/wsj_\d+\.[\w.]+\.(EGrid|Feats)")


def _members(path: Path) -> Iterator[tuple[str, Callable[[], bytes]]]:
    if path.is_dir():
        yield from ((file.relative_to(path).as_posix(), file.read_bytes) for file in path.rglob("*"))
        return
    with tarfile.open(path) as archive:
        for member in archive:
            if member.isfile() and (content := archive.extractfile(member)):
                yield member.name.removeprefix("./").removeprefix("data/"), content.read


def _listed(files: dict[str, bytes], part: str) -> list[str]:
    """The articles of a split, each as the name that its grid and its features share."""
    return [line.removeprefix("data/") for line in files[f"wsj.{part}"].decode().split()]


def _used_files(path: Path) -> dict[str, bytes]:
    """The three lists, and the files that they name. The source also has grids of articles that are in no split."""
    # A damaged or incomplete copy gives nothing, and so fails the checksum.
    with contextlib.suppress(tarfile.TarError, lzma.LZMAError, EOFError, KeyError, UnicodeDecodeError):
        # Git on Windows may have changed the line ends.
        files = {name: read().replace(b"\r\n", b"\n") for name, read in _members(path) if _USED.fullmatch(name)}
        names = [f"wsj.{part}" for part in SPLITS]
        names += [f"{stem}.{kind}" for part in SPLITS for stem in _listed(files, part) for kind in ("EGrid", "Feats")]
        return {name: files[name] for name in names}
    return {}


def _find() -> dict[str, bytes]:
    source = FILES["wsj-grids/data"]
    for folder in data_folders():
        for path in filter(Path.exists, (folder / "wsj-grids/data", folder / "wsj-grids/data.tar.xz")):
            files = _used_files(path)
            digest = hashlib.sha256(b"".join(name.encode() + b"\0" + files[name] for name in sorted(files)))
            if digest.hexdigest() == source["contents_sha256"]:
                return files
            log.warning(f"{path} is incomplete, damaged or a different version (wrong checksum), so it is not used.")
    target = cache_folder() / "wsj-grids"
    raise Unavailable(
        "wsj-grids needs your own download, into a new or empty folder:\n"
        f'  git clone --filter=blob:none --no-checkout {source["repository"]} "{target}"\n'
        f'  git -C "{target}" sparse-checkout set --no-cone "/data/wsj.*" '
        '"/data/EGrid.train_dev/*.EGrid" "/data/EGrid.train_dev/*.Feats" '
        '"/data/final_test/*.EGrid" "/data/final_test/*.Feats"\n'
        f'  git -C "{target}" checkout {source["commit"]}'
    )


def _by_word(file: bytes) -> dict[str, str]:
    """A line is a word and its symbols. A few articles list their grid and their features in different orders."""
    lines = map(str.split, file.decode().splitlines())
    return {word: "".join(symbols) for word, *symbols in lines}


def wsj_grids(keep_order: bool = False) -> Splits:
    """The published split. With `keep_order`, the rows tell each entity's place in the released file."""
    files = _find()

    def article(stem: str) -> Document:
        columns, features = _by_word(files[f"{stem}.EGrid"]), _by_word(files[f"{stem}.Feats"])
        return Document(Path(stem).name.partition(".")[0], grids.rows(columns, features, keep_order=keep_order))

    return {part: [article(stem) for stem in _listed(files, part)] for part in SPLITS}
