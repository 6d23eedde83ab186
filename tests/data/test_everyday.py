"""The corpora of everyday text: made-up files in the sources' layouts, and the real ones where they are at hand."""

import json

import pytest

from reorderlib import data
from reorderlib.data import everyday

GUM = """# newdoc id = GUM_news_{part}
# newpar
# newpar_block = head (1 s)
# text = A title
# newpar
# newpar_block = p (2 s)
# text = It rained on {part}.
1\tIt\tit
# text = We left.
# newpar
# newpar_block = figure (1 s) | caption (1 s)
# text = A photo.
# newpar
# newpar_block = p (1 s)
# text = The sun came out.
# newdoc id = GUM_vlog_{part}
# newpar
# text = So, hi.
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setattr(everyday, "fetch", lambda file: tmp_path / file.replace("/", "-"))

    def write(file, content):
        text = content if isinstance(content, str) else "".join(json.dumps(row) + "\n" for row in content)
        everyday.fetch(file).write_text(text, encoding="utf-8")

    return write


def test_gum_has_the_written_genres_without_headings_and_captions(write):
    for part in ("dev", "test"):
        write(f"gum/en_gum-ud-{part}.conllu", GUM.format(part=part))
    assert data.load("gum", "dev") == [
        data.Document("GUM_news_dev", ["It rained on dev.", "We left.", "The sun came out."])
    ]
    assert data.load("gum-paragraphs", "dev")[0].sentences == ["It rained on dev. We left.", "The sun came out."]
    assert data.load("gum", "train") == []


def test_a_repair_guide_loses_the_steps_that_it_takes_from_another(write):
    def guide(number, *steps):
        rows = [{"Order": k, "Text_raw": step} for k, step in enumerate(steps)]
        return {"Guidid": number, "Category": "Toaster", "Steps": rows[::-1]}

    write("myfixit/Appliance.json", [guide(2, "Unplug it.", "Open it.", "Swap the wire.", "Close it.")])
    write("myfixit/Vehicle.json", [guide(1, "Unplug it.", "Open it.")])
    found = {document.id: document.sentences for document in data.load("myfixit")}
    assert found == {"Toaster#1": ["Unplug it.", "Open it."], "Toaster#2": ["Swap the wire.", "Close it."]}


def test_a_dialogue_has_no_speakers_tags(write):
    write("dialogsum/dev.jsonl", [])
    write("dialogsum/test.jsonl", [{"fname": "a", "dialogue": "#Person1#: Tea?\n#Person2#:Yes,\nplease."}])
    assert data.load("dialogsum") == [data.Document("a", ["Tea?", "Yes, please."])]


@pytest.mark.parametrize(
    ("name", "sizes"),
    {
        "onestop": [142, 19, 28],
        "gum": [0, 22, 22],
        "wikihow": [531, 64, 209],
        "myfixit": [482, 64, 179],
        "dialogsum": [438, 49, 496],
    }.items(),
)
def test_the_real_files_give_the_documented_splits(corpora, name, sizes):
    assert [len(part) for part in data.CORPORA[name]().values()] == sizes


def test_onestop_s_paragraphs_are_split_as_its_sentences_are(corpora):
    by_sentence, by_paragraph = (data.load(name, "test") for name in ("onestop", "onestop-paragraphs"))
    assert [data.render(d.sentences) for d in by_sentence] == [data.render(d.sentences) for d in by_paragraph]
    assert "\ufeff" not in "".join(d.sentences[0] for d in by_sentence)
