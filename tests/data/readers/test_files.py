import csv
import gzip
import io
import json
import lzma
import textwrap

import pandas as pd
import pytest

from reorderlib import data
from reorderlib.data.readers import blocks, decoding

DOCUMENTS = [
    ['Zoë said, "Come in; it\'s late."', "Dr. Lee paid $3.50 for the café's last bun.", "Then they left."],
    ["The tag <S1> is only text, as are </s> and <mask>.", "Nothing else happened.", "Nothing else happened."],
]


def table(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return text.getvalue()


def json_lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


WIDE = [["storyid", "Sentence1", "SENTENCE 2", "sentence_3"], *([k, *d] for k, d in enumerate(DOCUMENTS))]
FILES = {
    "lines.txt": "\n\n".join("\n".join(d) for d in DOCUMENTS),
    "paragraphs.txt": "\n \n\n".join(" ".join(d) for d in DOCUMENTS),
    "wrapped.txt": "\n\n".join(textwrap.fill(" ".join(d), 38) for d in DOCUMENTS),
    "text.csv": table([["id", "Text"], *([k, " ".join(d)] for k, d in enumerate(DOCUMENTS))]),
    "wide.csv": table(WIDE),
    "semicolons.csv": table([["My stories", "", ""], [], WIDE[0], WIDE[1], ["", "", "", ""], WIDE[2]], ";"),
    "wide.tsv": table(WIDE, "\t"),
    "table.txt": table(WIDE, "\t"),
    "joined.csv": table([["id", "text"], [1, " ".join(DOCUMENTS[0])], ["text", "id"], [" ".join(DOCUMENTS[1]), 2]]),
    "eos.tsv": "\n".join(" <eos> ".join(d) for d in DOCUMENTS),
    "notes.md": "---\ntags:\n- a\n---\n# Title\n\n" + "\n\n***\n\n".join(" ".join(d) for d in DOCUMENTS),
    "lines.md": "\n\n".join("\n".join(d) for d in DOCUMENTS),
    "lists.txt": json.dumps(DOCUMENTS),
    "wrapped.json": json.dumps({"abstract": "Two texts.", "data": [{"sentences": d} for d in DOCUMENTS]}),
    "no-gold.jsonl": json_lines({"shuf_sents": d, "orig_sents": []} for d in DOCUMENTS),
    "lists.json": json.dumps(DOCUMENTS, indent=1),
    "objects.json": json.dumps({"documents": [{"text": " ".join(d)} for d in DOCUMENTS]}),
    "objects.jsonl": json_lines({"id": k, "Sentences": d} for k, d in enumerate(DOCUMENTS)),
    "rebart.jsonl": json_lines({"shuf_sents": [d[1], d[2], d[0]], "orig_sents": ["2", "0", "1"]} for d in DOCUMENTS),
}
FRAME = pd.DataFrame({"id": ["x", "y"], "text": ["It hailed.", "We hid."]})
SAVED_AS = {
    "utf-8": lambda text: text.encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-32": lambda text: text.encode("utf-32"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.fixture
def load(tmp_path):
    def write_and_load(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [document.sentences for document in data.load(tmp_path / name, **options)]

    return write_and_load


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_documents(load, name, saved_as):
    assert load(name + ".gz" * (saved_as == "gzip"), SAVED_AS[saved_as](FILES[name])) == DOCUMENTS


@pytest.mark.parametrize("name", ["lines.txt", "wide.csv", "lists.json", "objects.jsonl"])
def test_the_format_is_told_from_the_content_when_the_name_is_silent(load, name):
    assert load("stdin", FILES[name]) == DOCUMENTS


def test_odd_cells_and_other_scripts_stay_text(load):
    assert load("a.csv", "sentence1,sentence2\nNA,null\n007,\n") == [["NA", "null"], ["007"]]
    assert load("a.txt", "他来了。她走了。\n\nОн пришёл. Она ушла.") == [
        ["他来了。", "她走了。"],
        ["Он пришёл.", "Она ушла."],
    ]
    assert load("a.json", '[[], ["One."]]') == [[], ["One."]]


def test_quotation_marks_are_paired_by_their_shapes(load):
    found = load("a.txt", "Er rief: „Es brennt.“ Alle liefen. Dann kam Regen. „Endlich“, sagte sie.", language="de")
    assert found == [["Er rief: „Es brennt.“", "Alle liefen.", "Dann kam Regen.", "„Endlich“, sagte sie."]]


def test_lower_case_prose_is_split(load):
    assert load("a.txt", "the bus came. i got on.") == [["the bus came.", "i got on."]]


def test_a_folder(tmp_path, caplog):
    for name in ("lines.txt", "wide.csv"):
        (tmp_path / name).write_text(FILES[name])
    (tmp_path / "photo.png").write_bytes(b"\x89PNG")
    assert [d.id for d in data.load(tmp_path)] == ["lines.txt:1", "lines.txt:2", "wide.csv:0", "wide.csv:1"]
    assert "photo.png" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message", "option", "expected"),
    [
        ("a.csv", "who,kind,said\nAl,plot,Go on", "line 1.*`column`", {"column": "said"}, ["Go on"]),
        ("a.csv", ",kind,said\n0,plot,Go.", "line 1.*`column`", {"column": "said"}, ["Go."]),
        ("a.csv", 'text\n"Go" he said.', "line 2.*`quoting`", {"quoting": "none"}, ['"Go" he said.']),
        (
            "a.tsv",
            'sentence1\tsentence2\n"Go.\tNow."\nNo.',
            "line 2.*`quoting`",
            {"quoting": "none"},
            ['"Go.', 'Now."'],
        ),
        (
            "a.json",
            '{"text": ["Go. Now.", "Stay. Sit."]}',
            "line 1.*`layout`",
            {"layout": "lines"},
            ["Go. Now.", "Stay. Sit."],
        ),
        ("a.csv", "text,body\nA.,B.", "line 1.*`column`", {"column": "BODY"}, ["B."]),
        ("a.tsv", "It rained.\tWe left.", "line 1.*`column`", {"column": "*"}, ["It rained.", "We left."]),
        ("a.csv", "text\nWet, we left.", "line 2.*`delimiter`", {"delimiter": "\t"}, ["Wet, we left."]),
        ("a.csv", "id,text\n1,A.\n1,B.", "line 3.*`id_column`", {"id_column": ""}, ["A."]),
        (
            "a.txt",
            "Ok.\nОн пришёл.".encode("cp1251"),
            "line 2.*`encoding`",
            {"encoding": "cp1251"},
            ["Ok.", "Он пришёл."],
        ),
        (
            "a.json",
            '["It rained. We left.", "Fine."]',
            "line 1.*`layout`",
            {"layout": "prose"},
            ["It rained.", "We left."],
        ),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(load, name, content, message, option, expected):
    with pytest.raises(ValueError, match=f"{name}, {message}"):
        load(name, content)
    assert load(name, content, **option)[0] == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '["A."]\n["B.",\n', "not valid JSON"),
        ("a.jsonl", '["A."]\n{"sentences": [1]}', "line 2: expected a text or a list"),
        ("a.jsonl", '{"shuf_sents": ["A.", "B."], "orig_sents": ["0", "0"]}', "each slot of shuf_sents once"),
        ("a.csv", 'text\nFine.\n"Never closed.\nMore.', "line 3"),
        ("a.txt.gz", gzip.compress(b"Some text.")[:-6], "incomplete gzip"),
        ("a.txt", b"It rained.\nWe left.\0\n\n", "line 2: not utf-8 text, or a NUL"),
        ("a.csv", b"PK\x03\x04\x14\0 a spreadsheet", "Office file"),
        ("a.txt.xz", lzma.compress(b"Some text."), "archive"),
        ("a.parquet", FRAME.to_parquet(), "Parquet"),
        ("a.csv", FRAME.assign(text=[["A.", "B."], ["C."]]).to_csv(), "line 2: the text is a printed list"),
        ("a.csv", "text\n['A.' 'B.']", "line 2: the text is a printed list"),
        ("a.json", FRAME.to_json(orient="split"), "by columns"),
        ("a.json", json.dumps(FRAME.to_dict("list")), "by columns"),
        ("a.json", FRAME.to_json(), "expected a text or a list"),
        ("a.rtf", r"{\rtf1\ansi We hid.}", "RTF"),
        ("a.txt", "<!DOCTYPE html>\n<p>We hid.</p>", "HTML"),
        ("a.csv", "sentence1,sentence3\nA.,B.", "line 1: .* no gap"),
        ("a.csv", "sentence2,sentence3\nA.,B.", "line 1: .* no gap"),
        ("a.jsonl", '{"sentence1": "A.", "sentense2": "B."}', "line 1: .* no gap"),
        ("a.jsonl", '["Fine."]\n["Cut \\ud83e"]', "line 2: .* half of a character"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(load, name, content, message):
    with pytest.raises(ValueError, match=message):
        load(name, content)


@pytest.mark.parametrize("end", ["\r", "\r\n", "\r\r\n"])
def test_every_kind_of_line_end_keeps_documents_apart(load, end):
    assert load("a.txt", "It rained.\nWe left.\n\nAlone.\n".replace("\n", end)) == [
        ["It rained.", "We left."],
        ["Alone."],
    ]


@pytest.mark.parametrize("sentence", ["Он пришёл домой.", "他回家了。", "He came home."])
def test_utf_16_without_a_mark_needs_its_encoding(load, sentence):
    content = f"{sentence}\n".encode("utf-16-le")
    with pytest.raises(ValueError, match=r"`encoding`.*utf-16-le"):
        load("a.txt", content)
    assert load("a.txt", content, encoding="utf-16-le") == [[sentence]]


@pytest.mark.parametrize("encoding", ["klingon", "hex", "utf-32"])
def test_an_encoding_that_cannot_read_the_file_is_named(load, encoding):
    with pytest.raises(ValueError, match=f"a.txt cannot be read as '{encoding}.*`encoding`"):
        load("a.txt", "It rained.", encoding=encoding)


@pytest.mark.parametrize("offset", range(3))
def test_a_character_across_the_end_of_the_sampled_bytes_is_still_utf_8(load, monkeypatch, caplog, offset):
    monkeypatch.setattr(decoding, "_HEAD", 64)
    sentence = "W" + "e" * offset + " saw 他来了" * 20 + "."
    assert load("a.txt", sentence) == [[sentence]] and not caplog.text


def test_a_row_without_text_is_kept_and_announced(load, caplog):
    assert load("a.csv", "id,text\n1,It rained.\n2,\n") == [["It rained."], []]
    assert "1 of 2 documents have no text, the first on line 3" in caplog.text


def test_the_limits(load, monkeypatch):
    monkeypatch.setattr(blocks, "MAX_CHARACTERS", 50)
    with pytest.raises(ValueError, match="line 3: a document of 59 characters"):
        load("a.txt", "Short. Brief.\n\n" + "word " * 12)
    monkeypatch.setattr(decoding, "MAX_BYTES", 1000)
    with pytest.raises(ValueError, match="limit of 1,000 bytes"):
        load("a.txt.gz", gzip.compress(b"a" * 5000))


@pytest.mark.parametrize("text", ["; £5", "½ each", "∑ §", "\x1b[2J\x07\x08 é"])
def test_valid_utf_8_is_never_taken_for_another_encoding(load, text):
    assert load("a.txt", text) == load("a.txt", f"\ufeff{text}") == [[text]]


@pytest.mark.parametrize(
    "opening", ["Summary", "Story", "Plot, he thought, was all.", "Body | Part one", "Text\tA title"]
)
def test_piped_text_that_opens_with_a_columns_name_keeps_its_first_line(load, opening):
    assert load("stdin", f"{opening}\nWet, we hid.", layout="lines") == [[" ".join(opening.split()), "Wet, we hid."]]


def test_a_document_a_line_is_suggested_and_read(load, caplog):
    text = "It hailed. We hid.\nThe sun rose. Birds sang.\n"
    assert load("a.txt", text, layout="documents") == [["It hailed.", "We hid."], ["The sun rose.", "Birds sang."]]
    assert not caplog.text
    assert len(load("a.txt", text)) == 1
    assert "'documents'" in caplog.text


def test_lines_that_are_not_split_are_announced(load, caplog):
    assert load("a.txt", "It hailed.\nWe hid. We waited.") == [["It hailed.", "We hid. We waited."]]
    assert "`layout`" in caplog.text


@pytest.mark.parametrize("layout", [None, "prose"])
def test_a_lists_number_stays_on_its_line(load, layout):
    steps = ["9. Sand the board.", "10. Paint it."]
    assert load("a.txt", "\n".join(steps), layout=layout) == [steps]


def test_quotation_marks_in_a_table_of_tabs(load):
    rows = [["id", "text"], ["1", '"Run.'], ["2", 'Now," she said.']]
    assert (
        load("a.tsv", "\n".join(map("\t".join, rows)))
        == load("a.tsv", table(rows, "\t"))
        == [['"Run.'], ['Now," she said.']]
    )
    assert load("a.tsv", table([["id", "text"], ["1", "A\ttab."]], "\t")) == [["A tab."]]
    assert load("a.tsv", "Wet, we hid.\nDry, we left.", column="*") == [["Wet, we hid."], ["Dry, we left."]]


def test_markdown_gives_its_paragraphs_and_counts_the_rest(load, caplog):
    text = "Title\n===\n\nWe *ran* to [the `dock`](a.html).![](b.png)\n\n```\nx = 1\n```\n\n- Row.\n- Rest.\n\n> Go."
    assert load("a.md", text) == [["We ran to the dock."], ["Row.", "Rest."], ["Go."]]
    assert "2 headings, titles" in caplog.text


def test_joined_files_missing_ids_and_null_texts(tmp_path):
    (file := tmp_path / "a.jsonl").write_text(
        '{"id": 2, "text": "Go."}\n\ufeff{"text": null}\n{"text": "Sit."}', "utf-8"
    )
    assert data.load(file) == [data.Document("2", ["Go."]), data.Document("row 2", []), data.Document("3", ["Sit."])]


def test_a_language_is_a_code(load):
    for code in ("de", "DE", "de-AT"):
        assert load("a.txt", "Sie kam am 5. Juni. Er ging.", language=code) == [["Sie kam am 5. Juni.", "Er ging."]]
    with pytest.raises(ValueError, match="code such as 'de'"):
        load("a.txt", "Sie kam.", language="Deutsch")


def test_eos_lines_may_open_with_a_single_sentence(load):
    assert load("a.txt", "go .\nsit .\xa0<eos> stay .\n") == [["go ."], ["sit .", "stay ."]]


def test_a_table_pasted_with_its_code_fence(load):
    assert load("a.csv", "```csv\nsentence1,sentence2\nGo.,Sit.\n```\n") == [["Go.", "Sit."]]
