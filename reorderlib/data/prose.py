"""The corpora of news, stories, bills, posts and encyclopedia entries."""

import csv
import html
import json
import re
from pathlib import Path

from reorderlib.data import bills, syntax
from reorderlib.data.abstracts import carve_dev, eos_lines
from reorderlib.data.downloads import fetch, nltk_corpus
from reorderlib.data.splits import Splits, deal, without_duplicates
from reorderlib.data.text import corpus_sentences, detokenize, ends_sentence
from reorderlib.documents import Document

_AFTERTHOUGHT = re.compile(r"^\W*(tl\W{0,2}dr|edit|update)\b", re.IGNORECASE)


def _blocks(text: str) -> list[list[str]]:
    return [[line.strip() for line in block.splitlines()] for block in re.split(r"\n\s*\n", text.strip())]


def _rows(file: str) -> list[dict[str, str]]:
    with fetch(file).open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines))


def sample() -> Splits:
    """Short model-written texts that come with the package, for examples and tests."""
    blocks = _blocks(Path(__file__).with_name("sample.txt").read_text(encoding="utf-8"))
    return deal((Document(f"sample-{k}", lines) for k, lines in enumerate(blocks)), dev=0.15, test=0.25)


def abc() -> Splits:
    files, documents = nltk_corpus("abc"), []
    for name, encoding in (("rural", "utf-8"), ("science", "cp1252")):
        for k, (_headline, *lines) in enumerate(_blocks(files[f"{name}.txt"].decode(encoding))):
            sentences = [line for line in lines if ends_sentence(line) or len(line.split()) > 10]  # no subheadings
            documents.append(Document(f"{name}-{k}", sentences))
    return deal(document for document in documents if document.sentences)


def from_tagged(name: str) -> Splits:
    """A corpus of `syntax.tagged_documents` as plain text."""
    tagged = syntax.tagged_documents(name)
    return deal(Document(key, [sentence.text for sentence in sentences]) for key, sentences in tagged.items())


def wsj_layout() -> dict[str, str]:
    """Each WSJ article with its own line and paragraph breaks."""
    raw = {name[4:]: text for name, text in nltk_corpus("treebank").items() if name.startswith("raw/wsj")}
    return {name: raw[name].decode("latin-1").replace(".START", "").strip() for name in sorted(raw)}


def _rocstories_part(name: str) -> list[Document]:
    with fetch(f"rocstories/{name}.tsv").open(encoding="utf-8", newline="") as lines:
        rows = csv.reader(lines, delimiter="\t")
        return [Document(f"{name}-{k}", [cell.strip() for cell in row]) for k, row in enumerate(rows)]


def rocstories() -> Splits:
    return carve_dev(_rocstories_part("valid"), _rocstories_part("test"), 500)


def rocstories_full() -> Splits:
    """The published training part, with the dev and test stories of `rocstories`."""
    return without_duplicates(rocstories() | {"train": _rocstories_part("train")})


def sind() -> Splits:
    return carve_dev(eos_lines("sind/dev.tsv", "dev"), eos_lines("sind/test.tsv", "test"), 300)


def sind_full() -> Splits:
    """The published training part, with the dev and test stories of `sind`."""
    return without_duplicates(sind() | {"train": eos_lines("sind/train.tsv", "train")})


def movie_plots() -> Splits:
    plots = (re.sub(r"\[\d+\]", "", row["Plot"]) for row in _rows("movie-plots/wiki_movie_plots_deduped.csv"))
    return deal(Document(f"plot-{k}", corpus_sentences(plot)) for k, plot in enumerate(plots) if plot.strip())


def billsum() -> Splits:
    lines = fetch("billsum/billsum_test_200.jsonl").read_text(encoding="utf-8").strip().split("\n")
    return deal(Document(f"bill-{k}", bills.sentences(json.loads(line)["source"])) for k, line in enumerate(lines))


def reddit_tifu() -> Splits:
    documents = []
    for row in _rows("reddit-tifu/tifu.csv"):
        text = re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", html.unescape(html.unescape(row["selftext"])))
        sentences = corpus_sentences(re.sub(r"[*~^`]+|_{2,}|^\s*[>#-]+", "", text, flags=re.MULTILINE))
        story = [s for s in sentences if re.search(r"\w", s)]
        notes = [k for k, sentence in enumerate(story) if _AFTERTHOUGHT.search(sentence)]
        # A note at the very start is one sentence; any later one runs to the end of the post.
        story = story[int(0 in notes) : min((k for k in notes if k), default=len(story))]
        if story and row["over_18"] != "True":
            documents.append(Document(row["id"], story))
    return deal(documents)


def wikipedia() -> Splits:
    documents = []
    for name in ("dev", "test"):
        for k, lead in enumerate(json.loads(fetch(f"wikipedia/{name}_revised.json").read_text(encoding="utf-8"))):
            documents.append(Document(f"{name}-{k}", [detokenize(tokens) for tokens in lead["sents"]]))
    return deal(documents)
