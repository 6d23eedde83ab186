"""`nsf` and `arxiv` are samples of downloads that hold far more. The abstracts here are model-written."""

import io
import json
import textwrap
import zipfile

import pytest

from reorderlib import data
from reorderlib.data import abstracts
from reorderlib.errors import Unavailable

IDS = {"nsf": [f"a99{k:05}" for k in range(60)], "arxiv": [f"1907.{k:05}" for k in range(60)]}


def text_of(key):
    return [f"We study moss of the kind {int(key[-2:])} on old walls.", "It grows slowly.", "We say why it does."]


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def write_nsf(folder, texts):
    """UCI's download is a zip of zips, with a folder for each year and a file for each award."""
    parts = [{"Part1/awards_1999/": "", "Part1/awards_1999/awd_1999_00/links.html": "<html>"}, {}]
    for k, (key, sentences) in enumerate(texts.items()):
        body = "\r\n".join(" " * 14 + line for line in [key[1:], *textwrap.wrap(" ".join(sentences), 30), "***"])
        award = f"Title       : Moss\r\nFile        : {key}\r\nSponsor     : Caf\xe9 U\r\nAbstract    :\r\n{body}\r\n"
        parts[k % 2][f"Part{k % 2 + 1}/awards_1999/awd_1999_00/{key}.txt"] = award.encode("latin-1")
    inner = {f"Part{k}.zip": zipped(files) for k, files in enumerate(parts, 1)}
    (folder / "download.zip").write_bytes(zipped(inner | {"words.txt": "1 moss"}))


def write_arxiv(folder, texts):
    """The snapshot wraps and indents an abstract, and lists a few papers twice."""
    papers = [
        {
            "id": key,
            "submitter": None,
            "comments": 'See "id": "1907.00001"',
            "categories": "stat.ML cs.LG" if key.endswith("2") else "cs.CL",
            "abstract": "  " + textwrap.fill(" ".join(sentences), 30) + "\n",
            "versions": [{"version": "v1"}],
        }
        for key, sentences in texts.items()
    ]
    lines = [json.dumps(paper, separators=(",", ":")) + "\n" for paper in papers + papers[:2]]
    (folder / "arxiv-metadata-oai-snapshot.json").write_text("".join(lines))


@pytest.fixture(params=IDS)
def source(request, tmp_path, monkeypatch):
    """A source's name, the texts of a sample that is a third of it, and a function that downloads given texts."""
    name, write = request.param, {"nsf": write_nsf, "arxiv": write_arxiv}[request.param]
    ours = {key: text_of(key) for key in IDS[name][::3]}
    (tmp_path / f"{name}-ids.txt").write_text("".join(f"{key} {abstracts.text_digest(ours[key])}\n" for key in ours))
    (tmp_path / "acl-openings.txt").touch()
    (tmp_path / name).mkdir()
    monkeypatch.setattr(abstracts, "__file__", str(tmp_path / "abstracts.py"))
    monkeypatch.setenv("REORDERLIB_DATA", str(tmp_path))
    return name, ours, lambda texts: write(tmp_path / name, texts)


def test_the_whole_source_gives_our_documents_splits_and_order(source, caplog):
    name, ours, download = source
    download({key: text_of(key) for key in reversed(IDS[name])})
    assert data.CORPORA[name]() == data.split([data.Document(*item) for item in ours.items()])
    assert not caplog.text


def test_a_download_that_lacks_some_of_the_sample_is_refused(source):
    name, _, download = source
    download({key: text_of(key) for key in IDS[name][4:]})
    with pytest.raises(Unavailable, match=f"lacks 2 of the 20 abstracts in our sample, such as {IDS[name][0]}"):
        data.load(name)


def test_a_revised_abstract_is_named_and_moves_no_document(source, caplog):
    name, ours, download = source
    download(ours)
    before = [document.id for document in data.load(name)]
    download(ours | {IDS[name][3]: ["We have now studied ivy too.", "It is faster."]})
    assert [document.id for document in data.load(name)] == before
    assert f"1 of the 20 abstracts of {name} differ from our copies, such as {IDS[name][3]}" in caplog.text


@pytest.mark.parametrize(("name", "sizes"), [("nsf", [2880, 391, 602]), ("arxiv", [3651, 487, 733])])
def test_the_real_samples_have_their_documented_sizes(corpora, name, sizes):
    assert [len(part) for part in data.CORPORA[name]().values()] == sizes
