"""Corpora of text as people write it: features, instructions, dialogue and mixed genres.

The papers use none of them. They train and test the packaged models.
"""

import json
import re
from pathlib import Path
from typing import Any

from reorderlib.data.abstracts import carve_dev
from reorderlib.data.downloads import FILES, fetch
from reorderlib.data.splits import Splits, deal, without_duplicates
from reorderlib.data.text import corpus_sentences, ends_sentence
from reorderlib.documents import Document, render

_SPOKEN_GENRES = ("conversation", "court", "podcast", "vlog")  # of GUM
_DEV, _TEST = 0.08, 0.26  # so that even a small corpus has 200 test passages


def _json_lines(file: str) -> list[dict[str, Any]]:
    with fetch(file).open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def _document(key: str, paragraphs: list[list[str]], by_paragraph: bool) -> Document:
    sentences = [sentence for paragraph in paragraphs for sentence in paragraph]
    return Document(key, [render(paragraph) for paragraph in paragraphs if paragraph] if by_paragraph else sentences)


def onestop(by_paragraph: bool = False) -> Splits:
    documents = []
    for file in sorted(file for file in FILES if file.startswith("onestop/")):
        lines = fetch(file).read_text(encoding="utf-8-sig").splitlines()
        paragraphs = [corpus_sentences(line) for line in lines if ends_sentence(line)]  # no subheadings
        documents.append(_document(Path(file).stem.removesuffix("-adv"), paragraphs, by_paragraph))
    return deal(documents)


def _gum_part(part: str, by_paragraph: bool) -> list[Document]:
    documents = []
    for text in fetch(f"gum/en_gum-ud-{part}.conllu").read_text(encoding="utf-8").split("# newdoc id = ")[1:]:
        key, blocks = text.partition("\n")[0], text.split("# newpar\n")[1:]
        prose = [block for block in blocks if not re.search(r"^# newpar_block = .*\b(head|figure)\b", block, re.M)]
        paragraphs = [re.findall(r"^# text = (.*)", block, re.M) for block in prose]
        if key.split("_")[1] not in _SPOKEN_GENRES:
            documents.append(_document(key, paragraphs, by_paragraph))
    return documents


def gum(by_paragraph: bool = False) -> Splits:
    """It has no training split: it is the test of text from sources that no packaged model has met."""
    return without_duplicates({"train": []} | {part: _gum_part(part, by_paragraph) for part in ("dev", "test")})


def wikihow() -> Splits:
    articles: dict[str, dict[int, str]] = {}
    for part in ("train", "dev", "test"):
        for step in (row["question_metadata"] for row in _json_lines(f"wikihow/{part}.jsonl")):
            if "query" in step:  # a few articles have no text
                articles.setdefault(step["url"].rpartition("/")[2], {})[int(step["step_id"])] = step["query"].strip()
    documents = [Document(key, [steps[k] for k in sorted(steps)]) for key, steps in articles.items()]
    return deal(documents, _DEV, _TEST)


def myfixit() -> Splits:
    """Guides often begin with another guide's steps. We keep a step only in the first guide that has it."""
    guides = _json_lines("myfixit/Appliance.json") + _json_lines("myfixit/Vehicle.json")
    documents, seen = [], set[str]()
    for guide in sorted(guides, key=lambda guide: guide["Guidid"]):
        steps = [render([step["Text_raw"]]) for step in sorted(guide["Steps"], key=lambda step: step["Order"])]
        last_seen = max((k for k, step in enumerate(steps) if step in seen), default=-1)
        if own := [step for step in steps[last_seen + 1 :] if step]:
            documents.append(Document(f"{guide['Category'].replace('#', '')}#{guide['Guidid']}", own))
        seen.update(filter(None, steps))
    return deal(documents, _DEV, _TEST)  # the guides to one device stay in one split


def _dialogues(part: str) -> list[Document]:
    """A speaker's tag would give away who opens."""
    rows = _json_lines(f"dialogsum/{part}.jsonl")
    turns = {row["fname"]: re.split(r"#Person\d+#:", row["dialogue"]) for row in rows}
    return [Document(key, [render([turn]) for turn in found if turn.strip()]) for key, found in turns.items()]


def dialogsum() -> Splits:
    return carve_dev(_dialogues("dev"), _dialogues("test"), 50)
