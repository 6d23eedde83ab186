"""Our own parsers, on random input: each gives a result or a one-line ValueError, and loses no text."""

import csv
import gzip
import io
import json
import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reorderlib import lm
from reorderlib.data import layouts, readers, trees

WORDS = [
    "We",
    "left",
    "it.",
    "Go!",
    "Dr.",
    "2.",
    "é",
    "他。",
    '"',
    '"Hi,"',
    "'",
    ",",
    ";",
    "|",
    " ",
    " ",
    "\t",
    "\n",
    "\n\n",
]
NAMES = ["text", "id", "sentence1", "sentence2", "data", "shuf_sents", "orig_sents"]
MARKS = ["[", "]", "{", "}", " <eos> ", "# ", "- ", "*", "`", "---\n", "<b>", "\r", "\ufeff", "\0"]
many = settings(max_examples=300)


def joined(pieces):
    return st.lists(st.sampled_from(pieces), max_size=25).map("".join)


def result_of(parse, *arguments):
    """What the parser gives, or None if it refuses in one line that names the file."""
    try:
        return parse(*arguments)
    except ValueError as error:
        assert re.fullmatch(r".*input.*", str(error))
        return None


def read(content, suffix, **options):
    stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    return result_of(readers.read_stream, stream, f"input{suffix}", layouts.Options(**options))


def ink(texts):
    return "".join("".join(texts).split())


@many
@given(joined(WORDS), st.sampled_from([None, *layouts.LAYOUTS]))
def test_no_layout_loses_a_character(text, layout):
    documents = read(text, ".txt", layout=layout)
    if documents is None:
        assert layout is None or re.match(r"\s*[\[{]", text)
    else:
        assert ink(sentence for document in documents for sentence in document.sentences) == ink([text])


@many
@given(st.lists(st.tuples(joined(WORDS), joined(WORDS)), min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_a_table_gives_back_what_was_written(rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(
        [["id", "sentence1", "sentence2"], *([k, *row] for k, row in enumerate(rows))]
    )
    documents = read(text.getvalue(), ".csv", quoting="csv" if delimiter == "\t" else None)
    assert [d.sentences for d in documents] == [
        [" ".join(cell.split()) for cell in row if cell.strip()] for row in rows
    ]


@many
@given(joined(WORDS), st.sampled_from([None, "csv", "none"]))
def test_any_table_is_refused_or_keeps_its_words(text, quoting):
    if (documents := read(text, ".tsv", column="*", quoting=quoting)) is not None:
        assert ink(s for d in documents for s in d.sentences).replace('"', "") == ink([text]).replace('"', "")


VALUES = st.recursive(
    st.none() | st.integers(0, 2) | st.floats() | joined(WORDS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(NAMES), inner, max_size=3),
    max_leaves=6,
)


@many
@given(joined(WORDS + NAMES + MARKS) | st.binary(max_size=30) | VALUES.map(json.dumps))
def test_anything_gives_documents_or_a_refusal(content):
    for suffix in ("", ".txt", ".md", ".csv", ".tsv", ".json"):
        documents = read(content, suffix) or []
        assert len({document.id for document in documents}) == len(documents)
        assert all(sentence == sentence.strip() != "" for d in documents for sentence in d.sentences)


@many
@given(joined(["(S ", "(NP", "( ", ")", ")", "(NN word)", "( NN word )", " word ", "(-NONE- *)", "\n"]))
def test_a_tree_keeps_every_word(text):
    text = re.sub(r"\(\s*word", "(X", text)  # in that place it would be a label
    if (found := result_of(trees.parse, text, "input")) is not None:
        assert sum(trees.flatten(tree).words.count("word") for tree in found) == text.count("word")


@pytest.mark.parametrize(
    ("text", "message"), [("(S\n(NP the cat))", "line 2: 'the' has no tag"), ("(S " * 999, "levels deep")]
)
def test_a_broken_tree_is_named(text, message):
    with pytest.raises(ValueError, match=message):
        trees.parse(text, "input")


ARPA = """\\data\\
ngram 1=4
ngram 2=2

\\1-grams:
-2\t<unk>
-99\t<s>\t-0.5
-1\t</s>
-0.25\tgeese\t-0.125

\\2-grams:
-0.75\t<s> geese
-0.5\tgeese </s>

\\end\\
"""


def log10(file, words):
    return lm.NgramLM.from_arpa(file).log_probabilities([words])[0] / math.log(10)


@pytest.mark.parametrize(
    "content",
    [
        ARPA.replace("<unk>", "<UNK>").encode(),
        ARPA.replace("ngram ", "ngram   ").replace("=", "=    ").encode(),
        f"Sections begin so:\n\\1-grams:\nngram 1=9\n\n{ARPA}".encode(),
        ARPA.replace("\n", "\r\n").encode("utf-8-sig"),
        ARPA.replace("1=4", "1=5").replace("-1\t", "-3\tgänse\n-1\t").encode("latin-1"),
    ],
    ids=["capital UNK", "padded counts", "preamble", "Windows", "Latin-1"],
)
def test_another_toolkits_arpa_file(tmp_path, content):
    (file := tmp_path / "model.arpa").write_bytes(content)
    assert log10(file, ["geese", "honk"]) == pytest.approx(-0.75 + (-0.125 - 2) - 1)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.bin", b"mmap lm \xff\0\1", "not a binary model"),
        ("model.gz", gzip.compress(ARPA.encode())[:-30], "incomplete gzip"),
        ("model.arpa", ARPA.replace("-0.25", "nan").encode(), "line 9"),
    ],
)
def test_what_is_no_arpa_file_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        lm.NgramLM.from_arpa(tmp_path / name)


PIECES = re.split(r"(\s)", ARPA)


@many
@given(st.dictionaries(st.integers(0, len(PIECES) - 1), st.sampled_from([*PIECES, "inf", "\\3-grams:"]), max_size=3))
def test_a_damaged_arpa_file_is_refused_or_keeps_every_n_gram(tmp_path, changes):
    text = "".join(changes.get(k, piece) for k, piece in enumerate(PIECES))
    (file := tmp_path / "input.arpa").write_text(text)
    if model := result_of(lm.NgramLM.from_arpa, file):
        assert len(model.levels[1].word) == 2
        assert math.isfinite(model.log_probabilities([["geese", "honk"]])[0])
