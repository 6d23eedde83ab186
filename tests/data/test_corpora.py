import functools
import hashlib
import http.server
import io
import itertools
import json
import pickle
import re
import threading
import zipfile
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from reorderlib import data
from reorderlib.data import bills, downloads, trees
from reorderlib.errors import Unavailable


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    """A loopback server with one corpus archive, and a computer that has nothing cached."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("toy/a.txt", "hello")
    (served := tmp_path / "served").mkdir()
    (served / "toy.zip").write_bytes(archive.getvalue())
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        entry = {
            "url": f"http://127.0.0.1:{server.server_port}/toy.zip",
            "sha256": hashlib.sha256(archive.getvalue()).hexdigest(),
            "contents_sha256": hashlib.sha256(b"a.txt\0hello").hexdigest(),
        }
        monkeypatch.setitem(downloads.FILES, "nltk/toy.zip", entry)
        monkeypatch.setenv("REORDERLIB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("PATH", str(tmp_path))
        for name in ("REORDERLIB_DATA", "MAMBA_EXE"):
            monkeypatch.delenv(name, raising=False)
        downloads._take_from_conda_forge.cache_clear()
        yield served / "toy.zip"
        server.shutdown()
    downloads._take_from_conda_forge.cache_clear()


def test_a_download_is_kept_for_offline_use(publisher):
    assert downloads.nltk_corpus("toy") == {"a.txt": b"hello"}
    publisher.unlink()
    assert downloads.nltk_corpus("toy") == {"a.txt": b"hello"}


def test_a_truncated_download_is_fetched_again(publisher, caplog):
    file = downloads.fetch("nltk/toy.zip")
    file.write_bytes(file.read_bytes()[:20])
    assert downloads.nltk_corpus("toy") == {"a.txt": b"hello"}
    assert "wrong checksum" in caplog.text


@pytest.mark.parametrize("fault", ["gone", "altered"])
def test_a_failed_download_says_which_file_to_put_where(publisher, tmp_path, fault):
    publisher.unlink() if fault == "gone" else publisher.write_bytes(b"other")
    with pytest.raises(Unavailable, match=f"Save http.*toy.zip as {re.escape(str(tmp_path))}/cache/nltk/toy.zip"):
        downloads.nltk_corpus("toy")
    assert not (tmp_path / "cache/nltk/toy.zip").exists()


@pytest.mark.parametrize(("variable", "inside"), [("REORDERLIB_DATA", "nltk"), ("NLTK_DATA", "corpora")])
def test_local_copies_come_first(publisher, tmp_path, monkeypatch, variable, inside):
    publisher.unlink()
    (folder := tmp_path / "mine" / inside / "toy").mkdir(parents=True)
    (folder / "a.txt").write_text("hello")
    monkeypatch.setenv(variable, str(tmp_path / "mine"))
    assert downloads.nltk_corpus("toy") == {"a.txt": b"hello"}


def test_conda_forge_stands_in_and_only_our_corpora_are_kept(publisher, tmp_path, monkeypatch):
    publisher.unlink()
    script = 'c="$6/lib/nltk_data/corpora"; /bin/mkdir -p "$c/toy" "$c/other"; printf hello > "$c/toy/a.txt"'
    (tmp_path / "micromamba").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "micromamba").chmod(0o755)
    monkeypatch.setattr(downloads, "NLTK_CORPORA", ("toy",))
    assert downloads.nltk_corpus("toy") == {"a.txt": b"hello"}
    assert [path.name for path in (tmp_path / "cache").rglob("*") if path.is_dir()] == ["nltk", "toy"]


#: What `git hash-object` says of a file that holds "hello\n".
HELLO_BLOB = "ce013625030ba8dba906f756967f9e9ca394464a"


def test_a_file_can_be_pinned_by_its_git_blob_id(publisher, tmp_path, monkeypatch, caplog):
    entry = {"url": downloads.FILES["nltk/toy.zip"]["url"], "git_blob_id": HELLO_BLOB}
    monkeypatch.setitem(downloads.FILES, "toy/a.txt", entry)
    with pytest.raises(Unavailable, match="what arrived has the wrong checksum"):
        downloads.fetch("toy/a.txt")
    assert not (tmp_path / "cache/toy/a.txt").exists()
    publisher.write_bytes(b"hello\n")
    downloads.fetch("toy/a.txt").write_bytes(b"jello\n")
    assert downloads.fetch("toy/a.txt").read_bytes() == b"hello\n"
    assert "wrong checksum" in caplog.text
    publisher.unlink()
    assert downloads.fetch("toy/a.txt") == tmp_path / "cache/toy/a.txt"


@pytest.fixture
def put(tmp_path, monkeypatch):
    """Puts a made-up file in the place of one that `files.json` lists. Any download fails the test."""

    def write(file, content):
        (path := tmp_path / file).parent.mkdir(exist_ok=True)
        path.write_bytes(content)
        checksum = {"sha256": hashlib.sha256(content).hexdigest(), "git_blob_id": downloads.git_blob_id(path)}
        for kind in checksum.keys() & downloads.FILES[file].keys():
            monkeypatch.setitem(downloads.FILES[file], kind, checksum[kind])

    monkeypatch.setenv("REORDERLIB_DATA", str(tmp_path))
    monkeypatch.setenv("REORDERLIB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(downloads, "_download", lambda file, target: pytest.fail(f"{file} was to be downloaded"))
    return write


@pytest.mark.parametrize(("name", "first", "between"), [("rocstories", "valid", "\t"), ("sind", "dev", " <eos> ")])
def test_a_full_corpus_changes_only_the_training_split(name, first, between, put):
    def stories(*numbers):
        return "".join(f"Day {k} began.{between}Day {k} ended.\r\n" for k in numbers).encode()

    put(f"{name}/{first}.tsv", stories(*range(600)))
    put(f"{name}/test.tsv", stories(700, 701))
    small = data.CORPORA[name]()  # which does without the training part
    put(f"{name}/train.tsv", stories(800, 599, 700, 801))  # with a dev story and a test story
    train = [data.Document(f"train-{k}", [f"Day {n} began.", f"Day {n} ended."]) for k, n in ((0, 800), (3, 801))]
    assert data.CORPORA[f"{name}-full"]() == small | {"train": train}


def test_insted_cnn_is_a_pair_set(put):
    put("insted-cnn/INSteD_intrusion_test_CNN.pkl", pickle.dumps([{"pos": ["A.", "B."], "neg": ["A.", "X."]}]))
    assert data.load_pairs("insted-cnn") == [data.Pair("0", ["A.", "B."], ["A.", "X."])]


AS_PUBLISHED = {"conll2000", "ptb", "wsj-grids", "wsj-grids-with-order"}
VARIANTS = {"nsf-with-giveaways", "arxiv-with-acl", "rocstories-full", "sind-full"}


@pytest.mark.parametrize("name", sorted(set(data.CORPORA) - AS_PUBLISHED - VARIANTS))
def test_no_document_is_in_two_splits(corpora, name):
    parts = data.CORPORA[name]()
    assert [part for part in parts if not parts[part]] == (["train"] if name.startswith("gum") else [])
    for a, b in itertools.combinations(parts.values(), 2):
        assert not {d.id for d in a} & {d.id for d in b}
        assert not {tuple(d.sentences[:3]) for d in a} & {tuple(d.sentences[:3]) for d in b}
    assert all(sentence == sentence.strip() != "" for part in parts.values() for d in part for sentence in d.sentences)


def test_the_counts_that_the_publishers_give(corpora):
    assert sum(len(article) >= 4 for article in data.load("wsj")) == 165
    assert all(len(s.heads) == len(s.words) and s.heads.count(-1) == 1 for s in data.load_tagged("wsj"))
    assert (len(data.load_tagged("conll2000")), len(data.load_tagged("conll2000", "test"))) == (8936 + 2012, 2012)
    assert [len(data.load("ptb", split)) for split in ("train", "dev", "test")] == [42068, 3370, 3761]
    assert Counter(map(len, data.load("rocstories", "test"))) == {5: 9816}


def test_neurips_standard_has_the_published_test_set_and_none_of_it_in_training(corpora):
    train, dev, test = (data.load("neurips-standard", split) for split in ("train", "dev", "test"))
    assert (len(train), len(dev), len(test)) == (2426, 408, 402)
    assert {tuple(d.sentences) for d in test}.isdisjoint(tuple(d.sentences) for d in train + dev)
    assert not [sentence for d in test for sentence in d.sentences if re.search(r"\[(CLS|SEP)\]", sentence)]


def test_neurips_standard_takes_the_most_complete_copy_of_each_sentence(put):
    for part in ("train", "val", "test"):
        put(f"neurips/{part}.lower", b"")
    pairs = [
        ("a well-known fact .", "[CLS] it has three", 0, 2),
        ("[CLS] it has three parts [SEP]", "we use it .", 2, 1),
        ("[CLS] a well - known fact", "we use it .", 0, 1),
    ]
    put(
        "neurips/test_results.tsv", "".join(f"7-3-3\t{a}\t{b}\t1\t{i}\t{j}\t0\t1\t1\n" for a, b, i, j in pairs).encode()
    )
    expected = data.Document("standard-7", ["a well-known fact .", "we use it .", "it has three parts"])
    assert data.load("neurips-standard") == [expected]


@pytest.mark.parametrize(
    ("name", "giveaway"),
    [
        ("nsf", r"\b\d{7}\b|\*\*\*"),
        ("reddit-tifu", r"(?i)^(tl;?dr|edit:)|&amp;"),
        ("movie-plots", r"\[\d+\]"),
        ("billsum", r"SECTION-HEADER|^SHORT TITLE|(?i:^in general\.)|^\S+( \S+){0,2}$"),
        ("wsj", r"\.START|-LRB-|\*T\*"),
        ("brown", r";;|\?\?|/nn"),
    ],
)
def test_markup_and_giveaways_are_gone(corpora, name, giveaway):
    assert not [s for document in data.load(name) for s in document.sentences if re.search(giveaway, s)]


def test_a_bill_loses_its_headings_even_inside_a_quotation():
    kept = [
        'This Act may be cited as the "Moss Act".',
        "The Congress finds the following:",
        "Moss is spreading quickly.",
        "This delays repairs to old walls.",
        "And the cost of ladders.",
        'Section 4 of the Walls Act (12 USC. 34) is amended by adding: "The Secretary shall ask Mr. Ames.',
        'No fee may be charged."',
        "The amendment shall apply after 2030.",
    ]
    bill = (
        "<SECTION-HEADER> SHORT TITLE. {} <SECTION-HEADER> FINDINGS ON MOSS AND ON 2 OTHER PLANTS. {}\n\n{} {} "
        "Payments for the Removal of Moss From Walls That Are Owned by a State. Liability for unpaid fees. {} "
        "In general. {} Limit on annual fees. {} Effective Date. {}"
    )
    assert bills.sentences(bill.format(*kept)) == kept


def test_splitting_removes_duplicates_under_other_ids(texts):
    copies = [[sentence.upper() for sentence in text] for text in texts] + [text[::-1] for text in texts]
    assert sum(map(len, data.split(texts + copies).values())) == len(texts)


def test_splitting_counts_the_duplicates_that_it_leaves_out(caplog):
    letters = [["Dear all.", "Good news.", "Read on.", f"We sold {k} hats."] for k in range(12)]
    assert sum(map(len, data.split(letters).values())) == 1
    assert "11 of 12 documents are left out" in caplog.text


@pytest.mark.parametrize(
    ("sources", "together"),
    [("a" * 60, False), ("abc" * 20, False), ("a" * 45 + "bcdefghijklmnop", False), ("abcdefghijklmnopqrst" * 3, True)],
)
def test_a_source_stays_together_only_if_the_split_is_then_usable(sources, together, caplog):
    parts = data.split([data.Document(f"{source}#{k}", [f"Note {k}."]) for k, source in enumerate(sources)])
    assert [len(part) for part in parts.values()] == [45, 6, 9]
    assert (not {d.id[0] for d in parts["train"]} & {d.id[0] for d in parts["test"]}) == together
    assert ("one by one" in caplog.text) != together


def test_spreading_makes_lengths_equally_common():
    documents = [[f"Sentence {k}." for k in range(9)]] * 60 + [["Too short."]]
    assert Counter(map(len, data.cut(documents, 3, 8, spread=True))) == dict.fromkeys(range(3, 9), 10)


@pytest.mark.parametrize("seed", range(3))
def test_the_first_documents_of_a_spread_split_have_every_length(seed):
    documents = [data.Document(str(i), [f"Sentence {k} of {i}." for k in range(9)]) for i in range(1200)]
    test = data.split(documents, seed=seed)["test"]
    assert set(map(len, data.cut(test, 3, 8, spread=True, seed=seed)[:50])) == set(range(3, 9))


def test_a_mistyped_corpus_gets_a_suggestion():
    with pytest.raises(Unavailable, match="did you mean 'rocstories'"):
        data.load("rocstorys")


TREE = """( (S (NP-SBJ-1 (NP (DT The) (NN cat)) (PP (IN of) (NP (NNP Ada))))
    (VP (VBD did) (RB n't) (VP (VB eat) (NP (NN fish)) (NP (-NONE- *T*-1)) (NP-TMP (NN today)))) (. .)) )"""


def test_reading_a_tree():
    sentence = trees.flatten(*trees.parse(TREE, "test"))
    assert sentence.text == "The cat of Ada didn't eat fish today."
    assert sentence.noun_phrases == [(0, 2), (3, 4), (7, 8), (8, 9)]
    assert "".join(sentence.roles) == "SSXXXXXOXX"
    assert data.tokenize(sentence.text) == sentence.words


def test_a_licensed_treebank_is_split_by_section(tmp_path):
    for section, count in {"00": 9, "02": 2, "21": 1, "22": 4, "23": 5}.items():
        (tmp_path / section).mkdir()
        (tmp_path / section / f"wsj_{section}01.mrg").write_text(TREE * count)
    assert [len(data.load_tagged(tmp_path, split)) for split in ("train", "dev", "test")] == [3, 4, 5]
    articles = {document.id: document.sentences for document in data.load(tmp_path, "train")}
    sentence = "The cat of Ada didn't eat fish today."
    assert articles == {"wsj_0201": [sentence] * 2, "wsj_2101": [sentence]}


def test_arxiv_loses_what_is_in_acl_and_the_rest_keeps_its_place(corpora, monkeypatch):
    def opening(document):
        return "".join(re.findall(r"\w", " ".join(document.sentences).casefold()))[:100]

    acl, whole = data.load("acl"), data.CORPORA["arxiv-with-acl"]()
    listed = Path(data.__file__).with_name("acl-openings.txt").read_text().split()
    assert listed == sorted(set(map(data.abstracts.opening_digest, acl)))
    monkeypatch.setattr(data.abstracts, "arxiv_with_acl", lambda: whole)  # reading it is slow
    in_acl = set(map(opening, acl))
    expected = {name: [d for d in part if opening(d) not in in_acl] for name, part in whole.items()}
    assert data.CORPORA["arxiv"]() == expected != whole


def test_records_can_recall_an_abstract_that_arxiv_omits(tmp_path, monkeypatch):
    monkeypatch.setenv("REORDERLIB_DATA", str(tmp_path))
    (tmp_path / "arxiv").mkdir()
    papers = [{"id": "a", "abstract": "We parse. It works."}, {"id": "b", "abstract": "We tag. It fails."}]
    (tmp_path / "arxiv/papers.json").write_text("\n".join(map(json.dumps, papers)))
    (tmp_path / "arxiv-ids.txt").write_text("a 000000\nb 000000\n")
    (tmp_path / "acl-openings.txt").write_text(data.abstracts.opening_digest(data.Document("", ["we parse, it works"])))
    monkeypatch.setattr(data.abstracts, "__file__", str(tmp_path / "abstracts.py"))
    assert [document.id for document in data.load("arxiv")] == ["b"]
    records = pd.DataFrame({"dataset": "arxiv", "id": ["a"], "n_sentences": 2})
    assert data.recall(records) == [data.Document("a", ["We parse.", "It works."])]


def test_recalling_a_document_that_the_corpus_lacks_names_it():
    records = pd.DataFrame({"dataset": "sample", "id": ["sample-0", "gone"], "n_sentences": 2})
    assert data.recall(records[:1])[0].id == "sample-0"
    with pytest.raises(Unavailable, match="lacks 1 of the records' documents, such as 'gone'"):
        data.recall(records)
