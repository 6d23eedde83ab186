"""The corpora of tokenised sentences, with whatever annotation each has."""

import dataclasses
import re
import zipfile
from pathlib import Path

from reorderlib.data import trees
from reorderlib.data.downloads import fetch, nltk_corpus
from reorderlib.data.splits import SPLITS
from reorderlib.data.trees import Tagged

PASSAGE = 20  # Brown's samples are long, and are cut into passages of this many sentences
_BROWN_GENRES = {"brown-fiction": "ck", "brown-government": "ch", "brown-nonfiction": "c[abcdefgj]"}
_TREEBANK_SECTIONS = {"train": range(2, 22), "dev": [22], "test": [23]}


def _columns(text: str) -> list[list[tuple[str, ...]]]:
    """For each sentence of a file with a word a line, its columns."""
    blocks = re.split(r"\n\s*\n", text.strip())
    return [list(zip(*(line.split() for line in block.splitlines()), strict=True)) for block in blocks]


def chunks(labels: tuple[str, ...]) -> list[tuple[int, int]]:
    """The noun phrases that CoNLL's labels mark, as (start, stop)."""
    spans: list[tuple[int, int]] = []
    for k, label in enumerate(labels):
        if label.endswith("-NP"):
            continues = label == "I-NP" and spans and spans[-1][1] == k
            spans.append((spans.pop()[0] if continues else k, k + 1))
    return spans


def _wsj() -> dict[str, list[Tagged]]:
    brackets, dependencies, articles = nltk_corpus("treebank"), nltk_corpus("dependency_treebank"), {}
    for name in sorted(Path(file).stem for file in brackets if file.startswith("combined/wsj")):
        parsed = trees.parse(brackets[f"combined/{name}.mrg"].decode("latin-1"), name)
        heads = [[int(h) - 1 for h in column] for _, _, column in _columns(dependencies[f"{name}.dp"].decode())]
        articles[name] = [dataclasses.replace(trees.flatten(t), heads=h) for t, h in zip(parsed, heads, strict=True)]
    return articles


def _brown(prefix: str) -> dict[str, list[Tagged]]:
    passages = {}
    for name, content in sorted(nltk_corpus("brown").items()):
        if not re.fullmatch(rf"{prefix}\d\d", name):
            continue
        sentences = []
        for line in filter(str.strip, content.decode("latin-1").splitlines()):
            pairs = [token.rpartition("/")[::2] for token in line.split()]
            if not any("-hl" in tag for _, tag in pairs):  # a headline
                pairs = [p for k, p in enumerate(pairs) if not (k and p[0] in ";:?!" and p == pairs[k - 1])]
                sentences.append(Tagged([word for word, _ in pairs], [tag.upper() for _, tag in pairs]))
        for k in range(len(sentences) // PASSAGE):
            passages[f"{name}#{k}"] = sentences[k * PASSAGE : (k + 1) * PASSAGE]
    return passages


def _sample() -> dict[str, list[Tagged]]:
    documents = {}
    text = Path(__file__).with_name("sample-trees.txt").read_text(encoding="utf-8")
    for k, block in enumerate(text.strip().split("\n\n")):
        lines = (line.split("\t") for line in block.splitlines())
        documents[f"sample-trees-{k}"] = [
            dataclasses.replace(trees.flatten(trees.parse(tree, "sample")[0]), heads=list(map(int, heads.split())))
            for tree, heads in lines
        ]
    return documents


def tagged_documents(name: str) -> dict[str, list[Tagged]]:
    """The annotated sentences of each document of `wsj`, a Brown genre or `sample-trees`, by document id."""
    if name in _BROWN_GENRES:
        return _brown(_BROWN_GENRES[name])
    if name not in ("wsj", "sample-trees"):
        raise ValueError(f"{name} has no tagged documents; these have: wsj, sample-trees, {', '.join(_BROWN_GENRES)}")
    return _wsj() if name == "wsj" else _sample()


def conll2000() -> dict[str, list[Tagged]]:
    """The shared task's data. It has no dev split, so the last 500 training sentences serve."""
    files = nltk_corpus("conll2000")
    train, test = (
        [Tagged(list(words), list(tags), chunks(labels)) for words, tags, labels in _columns(files[name].decode())]
        for name in ("train.txt", "test.txt")
    )
    return {"train": train[:-500], "dev": train[-500:], "test": test}


def ptb() -> dict[str, list[Tagged]]:
    """Mikolov's text. Its training part contains `conll2000`'s test sentences and nearly all of `wsj`."""
    with zipfile.ZipFile(fetch("ptb/ptb.zip")) as archive:
        texts = {Path(name).name: archive.read(name).decode() for name in archive.namelist() if name.endswith(".txt")}
    lines = (texts[f"ptb.{name}.txt"].splitlines() for name in ("train", "valid", "test"))
    return {split: [Tagged(line.split()) for line in part] for split, part in zip(SPLITS, lines, strict=True)}


def treebank(folder: Path) -> dict[str, list[Tagged]]:
    """The sentences of `treebank_articles`."""
    parts = treebank_articles(folder).items()
    return {split: [sentence for article in articles.values() for sentence in article] for split, articles in parts}


def treebank_articles(folder: Path) -> dict[str, dict[str, list[Tagged]]]:
    """The licensed Treebank's `wsj_SSNN.mrg` files, in the usual sections: 02-21, 22 and 23."""
    files = sorted(f for f in folder.rglob("*") if re.fullmatch(r"wsj_\d{4}\.mrg", f.name, re.IGNORECASE))
    parts = {}
    for split, sections in _TREEBANK_SECTIONS.items():
        chosen = [file for file in files if int(file.name[4:6]) in sections]
        if not chosen:
            raise ValueError(f"{folder} has no {split} files: expected names like wsj_{sections[0]:02}00.mrg")
        parts[split] = {f.stem: list(map(trees.flatten, trees.parse(f.read_text("latin-1"), str(f)))) for f in chosen}
    return parts
