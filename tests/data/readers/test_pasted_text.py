"""Text as people paste it. All the examples are model-written."""

import io
import json

import pytest

from reorderlib import data
from reorderlib.data import readers, text
from reorderlib.data.readers import layouts

STORY = ["Tom lost his key.", "He searched the hall.", "It was in his coat."]
PROSE = " ".join(STORY)
STEPS = ["Sift the flour", "Crack two eggs", "Whisk until smooth"]


def entries(content, name="a.txt", **options):
    return readers.stream_entries(io.BytesIO(content.encode()), name, layouts.Options(**options))


def load(content, name="a.txt", **options):
    return [entry.document.sentences for entry in entries(content, name, **options)]


@pytest.mark.parametrize(
    "sentences",
    [
        ["We moved in May.", "I collected the keys."],
        ["The dog looked at me.", "I lifted it up.", "She said no.", "I left."],
        ["We met Ms. Voss at the gate.", "She showed us the orchard."],
        ["Back in the '90s we had a farm.", "It had six cows.", "The neighbours' farm had more."],
        ['"The mill closed in May.', 'We left in June."'],
        ["It rained; I left.", "Then Tom came; Ann went."],
        ["We use Node.Js here.", "It works."],
    ],
)
def test_everyday_prose_is_split(sentences):
    assert data.split_sentences(" ".join(sentences)) == sentences


def test_the_named_corpora_keep_their_splitter():
    assert text.corpus_sentences("We met Ms. Voss. She left.") == ["We met Ms.", "Voss.", "She left."]


@pytest.mark.parametrize("between", [" ", "\n", "\n\n"])
@pytest.mark.parametrize("mark", [" 😞", "👍🏽", " ❤️", " :)", "[^1]", "[12]", " [3, 4]", "[1][2]", "²", "*", "†", "7"])
def test_a_mark_after_a_full_stop_stays_with_its_sentence(mark, between):
    sentences = [STORY[0] + mark, STORY[1], STORY[2] + mark]
    assert load(between.join(sentences)) == [sentences]


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
@pytest.mark.parametrize("between", ["\n", "\n\n"])
@pytest.mark.parametrize("bullet", ["-", "*", "•"])
def test_a_lists_items_stay_apart_and_whole(name, bullet, between):
    items = ["a warm coat", "Take a map. Fold it.", "a small torch"]
    content = "Packing is easy. You need these:\n" + between.join(f"{bullet} {item}" for item in items)
    assert load(content, name) == [["Packing is easy.", "You need these:"], items]


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
@pytest.mark.parametrize("mark", [".", ")"])
def test_a_numbered_list_on_one_line(name, mark):
    items = [f"{k}{mark} {sentence}" for k, sentence in enumerate(STORY, 1)]
    assert load(" ".join(items), name) == [items]
    assert load("Do this: " + " ".join(items), name) == [["Do this:"], items]


def test_points_in_the_middle_of_a_paragraph_are_sentences():
    sentences = ["We found two things.", "1. It was cold.", "2. It was wet.", "So we left."]
    assert load(" ".join(sentences)) == [sentences]


@pytest.mark.parametrize("first", ["The oven broke 😞", "the oven broke"])
def test_a_line_of_chat_is_no_title(first):
    assert load(f"{first}\nI called the landlord.") == [[first, "I called the landlord."]]


@pytest.mark.parametrize("end", ["\n", "\n\n"])
def test_two_numbered_lists_stay_two(end):
    assert load(f"1. Go.{end}2. Sit.\n\n1. Run.{end}2. Rest.") == [["1. Go.", "2. Sit."], ["1. Run.", "2. Rest."]]


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
@pytest.mark.parametrize("end", ["\n", "\n\n"])
def test_words_that_a_pdf_broke_are_joined(name, end):
    lines = [
        "The board read the pro-",
        "posal of a well-",
        "known firm. Its anti-",
        "French tone was ap\xad",
        "proved.",
    ]
    expected = ["The board read the proposal of a well-known firm.", "Its anti-French tone was approved."]
    assert load(end.join(lines), name) == [expected]


@pytest.mark.parametrize("name", ["a.vtt", "a.srt", "a.txt", "stdin"])
@pytest.mark.parametrize(("opening", "comma"), [("WEBVTT\n\nNOTE by us\n\n", "."), ("", ",")])
def test_subtitles_give_their_speech(name, opening, comma):
    cues = ["<i>Tom lost his key.</i> He searched", "the hall.\n- It was in his coat."]
    content = "\n\n".join(f"{k}\n00:00:0{k}{comma}000 --> 00:00:0{k}{comma}900\n{cue}" for k, cue in enumerate(cues))
    assert load(opening + content, name) == [STORY]


def test_lines_without_full_stops_in_a_file_a_cell_and_a_field():
    lines = "\n".join(STEPS)
    assert load(lines) == load(f'id,text\n1,"{lines}"', "a.csv") == load(json.dumps({"text": lines}), "a.json")
    assert load(lines) == load("\n\n".join(STEPS)) == [STEPS]


def test_a_cell_keeps_its_title():
    assert load(f'text\n"The key\n{PROSE}"', "a.csv") == [["The key", *STORY]]


def test_double_spaced_texts_are_parted_by_wider_gaps():
    spaced = "\n\n".join(STORY)
    assert load(spaced) == load(spaced, "a.md") == [STORY]
    assert load(f"{spaced}\n\n\n\n{spaced}") == [STORY, STORY]
    assert load(spaced, layout="documents") == [[sentence] for sentence in STORY]


@pytest.mark.parametrize(
    "body", [PROSE, "\n".join(STORY), "Tom lost his key. He searched\nthe hall. It was in his coat."]
)
@pytest.mark.parametrize(
    "frame",
    [
        "The Lost Key\n{}",
        "The Lost Key\n\n{}",
        "The Lost Key\nby Ann Lee\n\n{}\n\n12",
        "The Lost Key\n====\n{}",
        "The Lost Key\nA true story\n{}",
        "{}\n\nBest regards\nTom\ntom@example.com",
        "Hi Ann,\n{}\nBest regards,\nTom",
        "From: Tom\nSubject: My key\n\nDear Dr. Lee,\n\n{}\n\nKind regards,\nTom Voss\nAcme Ltd.",
        "Hello Ann,\n\n{}\n\nThanks,\n\nTom",
    ],
)
def test_titles_greetings_and_signatures_are_no_sentences(frame, body, caplog):
    assert load(frame.format(body)) == [STORY]
    assert "are not read as sentences" in caplog.text


def test_paragraphs_beside_a_text_with_a_sentence_a_line():
    assert load(PROSE + "\n\n" + "\n".join(STORY)) == [STORY, STORY]


def test_the_writers_own_characters_are_kept():
    sentences = [
        "“It’s late,” she said.",
        "The fee was 10\xa0000\u202f€.",
        "The sign read „Zu“.",
        "Cafe\u0301 is shut.",
    ]
    assert load("\n".join(sentences)) == load(json.dumps([sentences]), "a.json") == [sentences]


def test_prose_between_rules_is_no_front_matter():
    assert load("---\nNote: it rained. We hid.\n---\n", "a.md") == [["Note: it rained.", "We hid."]]
    assert load(f"---\ntitle: It rained.\n---\n{PROSE}", "a.md") == [STORY]


@pytest.mark.parametrize("column", ["summary", "Review body", "output"])
def test_the_evident_text_column_is_found(column):
    assert load(f"document,system,{column}\nd1,big model,{PROSE}", "a.csv") == [STORY]
    assert load(json.dumps({"document": "d1", "n": 3, column: PROSE}), "a.jsonl") == [STORY]


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        (f"source,output\n{PROSE},{PROSE}", "'source', 'output'"),
        ("document,score\nd1,3\nd2,4", "'document', 'score'"),
        (f"story,words\nThe Key,{PROSE}", "'story', 'words'"),
    ],
)
def test_a_doubtful_table_lists_its_columns(content, columns):
    with pytest.raises(ValueError, match=f"{columns}.*`column`"):
        load(content, "a.csv")


def test_a_table_with_a_sentence_a_row():
    first, second = entries("document,line,sentence\nd1,1,It was lit.\nd1,2,Pots went in.\nd2,1,It snowed.", "a.csv")
    assert first.document == data.Document("d1", ["It was lit.", "Pots went in."])
    assert first.rows == [["d1", "1", "It was lit."], ["d1", "2", "Pots went in."]]
    assert second.document == data.Document("d2", ["It snowed."])


def test_each_document_comes_with_its_row():
    [entry] = entries(f"n;text;n\n007;{PROSE};NA", "a.csv")
    assert (entry.columns, entry.rows, entry.delimiter) == (["n", "text", "n"], [["007", PROSE, "NA"]], ";")
    row = {"gold": [2, 0, 1], "sentences": STORY, "id": 7}
    [entry] = entries(json.dumps(row), "a.jsonl")
    assert list(entry.row.items()) == list(row.items())


@pytest.mark.parametrize(
    ("name", "header", "document"),
    [("a.txt", "", f"{PROSE}\n\n"), ("a.csv", "n,text\n", f"1,{PROSE}\n"), ("a.jsonl", "", f'{{"text": "{PROSE}"}}\n')],
)
def test_the_first_document_comes_before_a_large_file_is_read(name, header, document):
    stream = io.BytesIO((header + document * 300_000).encode())
    found = readers.stream_entries(stream, name)
    assert next(found).document.sentences == STORY
    assert stream.tell() < len(stream.getvalue()) / 3
