"""The corpora of paper abstracts."""

import gzip
import hashlib
import io
import json
import logging
import re
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from reorderlib.data.downloads import cache_folder, data_folders, fetch
from reorderlib.data.splits import Splits, deal, without_duplicates
from reorderlib.data.text import corpus_sentences
from reorderlib.documents import Document
from reorderlib.errors import Unavailable

log = logging.getLogger(__name__)
_PAPER_ID = re.compile(r'"id":\s*"([^"]+)"')
_AWARD_NUMBER = re.compile(r"\b([A-Z]{2,4}[- ]*)?\d{2}-?\d{5}\b")


def eos_lines(file: str, prefix: str) -> list[Document]:
    """A document a line, with `<eos>` between its sentences."""
    lines = fetch(file).read_text(encoding="utf-8").split("\n")
    rows = ([sentence.strip() for sentence in line.split("<eos>") if sentence.strip()] for line in lines)
    return [Document(f"{prefix}-{k}", row) for k, row in enumerate(rows) if row]


def carve_dev(train: list[Document], test: list[Document], size: int) -> Splits:
    """Splits for a corpus of which only two parts are public: dev is the end of the first."""
    return without_duplicates({"train": train[:-size], "dev": train[-size:], "test": test})


def neurips() -> Splits:
    files = {"train": "train", "dev": "val", "test": "test"}
    return without_duplicates({part: eos_lines(f"neurips/{name}.lower", name) for part, name in files.items()})


def _rerun_rows() -> list[list[str]]:
    """A row for each pair of sentences in the standard test set, as a rerun of B-TSort wrote them."""
    lines = fetch("neurips/test_results.tsv").read_text(encoding="utf-8").strip().split("\n")
    return [line.split("\t") for line in lines]


def _best_copy(copies: list[str]) -> str:
    """Where a pair was too long for BERT, the file holds a shortened copy of a sentence, between its special tokens."""
    whole = [copy for copy in copies if not copy.startswith("[CLS] ")]
    return max(whole or copies, key=len).removeprefix("[CLS] ").removesuffix(" [SEP]")


def _rerun_abstracts(rows: list[list[str]]) -> dict[str, list[str]]:
    """Each abstract's sentences, by the label that its rows share."""
    copies: dict[str, dict[int, list[str]]] = {}
    for label, first, second, _, first_at, second_at, *_ in rows:
        for position, sentence in ((first_at, first), (second_at, second)):
            copies.setdefault(label, {}).setdefault(int(position), []).append(sentence)
    return {label: [_best_copy(at[k]) for k in range(len(at))] for label, at in copies.items()}


def rerun_logits() -> dict[tuple[str, str], float]:
    """The rerun's logit of the first sentence standing before the second. It read each pair in one order only."""
    rows = _rerun_rows()
    abstracts, logits = _rerun_abstracts(rows), {}
    for label, *_, first_at, second_at, no, yes, _ in rows:
        sentences = abstracts[label]
        logits[sentences[int(first_at)], sentences[int(second_at)]] = float(yes) - float(no)
    return logits


def neurips_standard() -> Splits:
    """`neurips` with the 402 test abstracts behind the published figures, rebuilt from a list of sentence pairs."""
    abstracts = _rerun_abstracts(_rerun_rows())
    test = [Document(f"standard-{label.partition('-')[0]}", sentences) for label, sentences in abstracts.items()]
    return without_duplicates(neurips() | {"test": test}) | {"test": test}  # the test set stays as published


def aan() -> Splits:
    def read(name: str) -> list[Document]:
        entries = re.split(r"\n\s*\n", fetch(f"aan/{name}.dat").read_text(encoding="utf-8").strip())
        # The text is tokenised, so a full stop that stands alone ends a sentence.
        abstracts = (re.split(r"(?<= [.?!]) ", " ".join(entry.partition("\n")[2].split())) for entry in entries)
        return [Document(f"{name}-{k}", sentences) for k, sentences in enumerate(abstracts) if sentences[0]]

    return carve_dev(read("dev"), read("test"), 100)


def acl() -> Splits:
    documents = []
    for name in ("P18", "P19", "N19", "2020.acl"):
        for volume in ElementTree.parse(fetch(f"acl/{name}.xml")).iter("volume"):
            for paper in volume.iter("paper"):
                text = "".join(piece for abstract in paper.iter("abstract") for piece in abstract.itertext())
                if sentences := corpus_sentences(text):
                    documents.append(Document(f"{name}-{volume.get('id')}-{paper.get('id')}", sentences))
    return deal(documents)


def _own_download(name: str, patterns: tuple[str, ...], what: str) -> list[Path]:
    for folder in data_folders():
        if files := sorted(file for pattern in patterns for file in (folder / name).rglob(pattern)):
            return files
    raise Unavailable(f"{name} needs your own download: put {what} in {cache_folder() / name}")


def _our_sample(name: str) -> dict[str, str]:
    """The ids of the documents that we take from a far larger source, each with its `text_digest`."""
    lines = Path(__file__).with_name(f"{name}-ids.txt").read_text(encoding="utf-8").splitlines()
    return dict(map(str.split, lines))


def text_digest(sentences: list[str]) -> str:
    """A short checksum, which shows whether a download gives the sentences that we had."""
    return hashlib.sha256("\n".join(sentences).encode()).hexdigest()[:6]


def _deal_sample(name: str, found: dict[str, list[str]], what: str) -> Splits:
    """The splits of our sample. With one document fewer they would all change, so none may be missing."""
    sample = _our_sample(name)
    if missing := [key for key in sample if not found.get(key)]:
        raise Unavailable(
            f"your download of {name} lacks {len(missing)} of the {len(sample)} abstracts in our sample, "
            f"such as {missing[0]}. The folder {name}/ should hold {what}"
        )
    if revised := [key for key in sample if text_digest(found[key]) != sample[key]]:
        log.warning(
            f"{len(revised)} of the {len(sample)} abstracts of {name} differ from our copies, such as {revised[0]}. "
            "Their source may have revised them. Stored results that depend on them will not be reused."
        )
    return deal(Document(key, found[key]) for key in sample)


def _unzipped(file: Path | io.BytesIO) -> Iterator[tuple[str, bytes]]:
    """A zip's files, and those of the zips inside it."""
    with zipfile.ZipFile(file) as archive:
        for name in archive.namelist():
            content = archive.read(name)
            yield from _unzipped(io.BytesIO(content)) if name.endswith(".zip") else [(name, content)]


def _members(file: Path) -> Iterator[tuple[str, bytes]]:
    if file.suffix == ".txt":
        yield file.name, file.read_bytes()
    elif file.suffix == ".zip":
        yield from _unzipped(file)
    else:
        with tarfile.open(file) as tar:
            yield from ((m.name, content.read()) for m in tar if m.isfile() and (content := tar.extractfile(m)))


def _without_giveaways(lines: list[str]) -> str:
    """An abstract without its heading (title, award number, investigator) and its closing `***`."""
    numbered = [k for k, line in enumerate(lines[:6]) if _AWARD_NUMBER.search(line) and len(line.split()) <= 8]
    start = numbered[-1] + 1 if numbered else 0
    while start < len(lines) - 1 and len(lines[start].split()) <= 4 and not lines[start].endswith("."):
        start += 1
    return " ".join(re.sub(r"[*%]{2,}/*", " ", _AWARD_NUMBER.sub("", " ".join(lines[start:]))).split())


def nsf(keep_giveaways: bool = False) -> Splits:
    """A sample of the awards of 1999 to 2001."""
    what = "all the archives of the UCI repository's 'NSF Research Award Abstracts 1990-2003' (Part1.zip ...)"
    sample, lines = _our_sample("nsf"), {}
    for file in _own_download("nsf", ("*.zip", "*.tar.gz", "a*.txt"), what):
        for name, content in _members(file):
            if (award := Path(name).stem) not in sample:
                continue
            if found := re.search(r"^Abstract\s*:(.*)", content.decode("latin-1"), re.MULTILINE | re.DOTALL):
                lines[award] = [line.strip() for line in found[1].splitlines() if line.strip()]
    parts = _deal_sample("nsf", {award: corpus_sentences(_without_giveaways(lines[award])) for award in lines}, what)
    if keep_giveaways:  # the same awards in the same splits
        return {
            name: [Document(d.id, corpus_sentences(" ".join(lines[d.id]))) for d in part]
            for name, part in parts.items()
        }
    return parts


def opening_digest(document: Document) -> str:
    """A checksum of the first 100 letters and digits, which two copies of an abstract share however they are split."""
    letters = re.sub(r"\W+", "", "".join(document.sentences).casefold())
    return hashlib.sha256(letters[:100].encode()).hexdigest()[:12]


def arxiv_with_acl() -> Splits:
    """A sample of the computer-science abstracts of 2019."""
    what = "arXiv's metadata snapshot (JSON lines with `id` and `abstract`, gzipped or not; unpack a zip)"
    sample, found = _our_sample("arxiv"), {}
    for file in _own_download("arxiv", ("*.json", "*.jsonl", "*.gz"), what):
        with (gzip.open if file.suffix == ".gz" else open)(file, "rt", encoding="utf-8") as lines:
            for line in lines:
                # The snapshot has millions of lines, so only ours are parsed.
                if (paper := _PAPER_ID.search(line)) and paper[1] in sample:
                    found[paper[1]] = corpus_sentences(json.loads(line)["abstract"])
    return _deal_sample("arxiv", found, what)


def arxiv() -> Splits:
    """Without the abstracts that are also in `acl`. They go after the deal, so that no other changes its split."""
    # The `opening_digest` of each abstract in `acl`, so that `acl` need not be downloaded.
    in_acl = set(Path(__file__).with_name("acl-openings.txt").read_text(encoding="utf-8").split())
    return {name: [d for d in part if opening_digest(d) not in in_acl] for name, part in arxiv_with_acl().items()}
