"""Our own parsers, on random input: each gives a result or a one-line ValueError, and loses no text."""

import csv
import io
import json
import re

from fuzzing import joined, many, result_of
from hypothesis import given
from hypothesis import strategies as st

from reorderlib.data import readers
from reorderlib.data.readers import layouts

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


def read(content, suffix, **options):
    stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    return result_of(readers.read_stream, stream, f"input{suffix}", layouts.Options(**options))


def ink(texts):
    return "".join("".join(texts).split())


@many
@given(joined(WORDS), st.sampled_from(layouts.LAYOUTS))
def test_no_layout_loses_a_character(text, layout):
    documents = read(text, ".txt", layout=layout)
    if documents is None:
        assert re.match(r"\s*[\[{]", text)
    else:
        assert ink(sentence for document in documents for sentence in document.sentences) == ink([text])


@many
@given(joined(WORDS))
def test_a_cell_loses_no_character(text):
    assert ink(layouts.sentences_of(text, layouts.Options(), "input")) == ink([text])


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
