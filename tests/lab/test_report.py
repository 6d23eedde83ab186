import inspect
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from html import unescape
from pathlib import Path
from urllib.parse import unquote

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import pytest
import yaml
from browsers import phone
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from reorderlib import sentences
from reorderlib.cli.main import main
from reorderlib.lab import claims, readings
from reorderlib.lab.claims.verdicts import COLUMNS
from reorderlib.lab.report import chapters, engine, gallery, reference, site

ROOT = Path(__file__).parents[2]
CAPTION = "Costs <b>$5</b> & more"
CLAIM = "Long <i>texts</i> win"
PAGE = "papers/shuffle-test.html"
DEFAULTS = {"profile": "quick", "corpus": "sample", "recipe": {"rate": 0.1}}
OPENING = """# 20 · First

Half is $\\frac{1}{2}$. See [next](21_b.ipynb), [unrun](22_c.ipynb), [code](../reorderlib/metrics.py),
[stored](../figures/full/20_dots.png), [mine](../diary.txt) and ![my scan](../diary.png)."""


def draw(root, run, name, size, **parameters):
    """A square figure, which its size tells apart from others, and its settings."""
    (folder := root / "figures" / run).mkdir(parents=True, exist_ok=True)
    plt.imsave(folder / name, np.eye(size))
    settings = {"parameters": DEFAULTS | {"profile": run} | parameters, "captions": {name: CAPTION}}
    (folder / f"{name[:2]}_settings.json").write_text(json.dumps(settings))


def judge(root, *verdicts, paper="shuffle test"):
    row = {"paper": paper, "published": "0.47", "setup": "small", "notebook": "20", "figure": "20_dots.png"}
    row |= {"rule": "accuracy: above 0.5", "ours": 0.75, "low": 0.7, "high": 0.8, "n": 1200, "margin": 0.02}
    rows = [row | {"claim": f"{CLAIM} {k}", "verdict": verdict} for k, verdict in enumerate(verdicts)]
    pd.DataFrame(rows, columns=COLUMNS).to_csv(root / "figures/full/claims.csv", index=False)


@pytest.fixture
def root(workspace):
    """Notebooks 20 and 21 have run under quick, and 20 has drawn a figure. Under full, both have."""
    (workspace / "runs/quick").mkdir(parents=True)
    (workspace / "notebooks/profiles/full.yml").write_text('"20": {corpus: wsj}')
    plt.imsave(workspace / "diary.png", np.eye(3))
    (workspace / "diary.txt").write_text("We hid.")
    parameters = "\n".join(f"{name} = {value!r}" for name, value in DEFAULTS.items())
    outputs = [new_output("display_data", {"text/markdown": "*computed*"})]
    about = {"20_a": {"slides": {"dots": "Results"}}, "21_b": {"needs": ["20"]}, "22_c": {"slides": {"x": "End"}}}
    for name, text in {"20_a": OPENING, "21_b": "# 21 · Second", "22_c": "# 22 · Third"}.items():
        cells = [new_markdown_cell(text), new_code_cell(parameters, metadata={"tags": ["parameters"]}, outputs=outputs)]
        notebook = new_notebook(cells=cells, metadata={"reorderlib": about[name]})
        for folder in ["notebooks"] if name == "22_c" else ["notebooks", "runs/quick"]:
            nbformat.write(notebook, workspace / folder / f"{name}.ipynb")
    draw(workspace, "quick", "20_dots.png", 8)
    draw(workspace, "full", "20_dots.png", 16, corpus="wsj")
    draw(workspace, "full", "21_lines.png", 24)
    judge(workspace, "reproduced", "contradicted", "not tested", "reproduced")
    return workspace


def article(page):
    return re.search(r"<article.*</article>", page.read_text(encoding="utf-8"), re.DOTALL)[0]


def words(page):
    body = re.sub(r"<(script|style)>.*?</\1>", "", article(page), flags=re.DOTALL)
    return " ".join(unescape(re.sub(r"<[^>]*>", "", body)).split())


def addresses(text, attribute="(?:href|src)"):
    found = re.findall(rf'<[^>]* {attribute}="([^"]*)"', text)
    return [unquote(unescape(url)) for url in found if not re.match(r"\w+:", url)]


def sizes(page):
    return [len(plt.imread(page.parent / source)) for source in addresses(article(page), "src")]


def broken_links(folder):
    """Those that miss their file or their section, or that leave the folder."""
    texts = {page: page.read_text(encoding="utf-8") for page in folder.rglob("*.html") if ".report" not in page.parts}
    inside, broken = set(folder.rglob("*")), []
    for page, text in texts.items():
        for url in set(addresses(text)):
            path, _, section = url.partition("#")
            target = Path(os.path.normpath(page.parent / path.partition("?")[0])) if path else page
            if target not in inside or (section and f'id="{section}"' not in texts[target]):
                broken.append((page.name, url))
    return broken


def test_the_committed_gallery_is_current_and_complete():
    text = (ROOT / "figures/README.md").read_text(encoding="utf-8")
    assert text == gallery.readme(ROOT)
    assert not [file for file in ROOT.glob("figures/full/*.png") if f"(full/{file.name})" not in text]


def test_the_gallery_says_how_to_draw_the_slides_that_it_lacks(root):
    assert re.findall("`(reorderlib run.*)`", gallery.readme(root)) == ["reorderlib run --profile full 22"]


def test_the_sources_are_the_cited_papers_and_those_of_the_ledger():
    cited = {}
    for paper in yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))["references"]:
        authors = ", ".join(f"{name['given-names']} {name['family-names']}" for name in paper["authors"])
        cited[paper["title"]] = (authors, f"{paper['conference']['name']} {paper['year']}")
    assert {source["title"]: (source["authors"], source["venue"]) for source in chapters.SOURCES.values()} == cited
    assert set(pd.read_csv(ROOT / "figures/full/claims.csv").paper) == set(chapters.SOURCES)
    assert set(readings.MEANINGS) > set(claims.VERDICTS)


def test_the_findings_follow_the_ledger(root):
    said = words(site.build(root, "quick"))
    assert "make 4 claims, and our full run tests 3." in said and "2 reproduced 1 contradicted 1 not tested" in said
    assert re.findall(rf"(\w+) {CLAIM} (\d)", said) == [("contradicted", "1")]

    judge(root, *["reproduced"] * 5, "no effect")
    said = words(site.build(root, "quick"))
    assert "5 reproduced 1 no effect" in said and re.findall(rf"{CLAIM} (\d)", said) == ["5"]

    (root / "figures/full/claims.csv").unlink()
    assert "no verdicts yet" in words(site.build(root, "quick"))


def test_a_headline_has_the_runs_own_numbers_or_is_left_out(root):
    scores = pd.DataFrame({"system": ["n-gram", "LSTM", "syntactic", "random order"], "value": [11.1, 2, 13.3, 4]})
    scores = scores.assign(task="syntax, WORDS", low=1, high=14, n=50)
    scores.to_csv(root / "figures/full/scores.csv")
    said = words(site.build(root, "quick"))
    assert "BLEU of 11.1." in said and "parse tree gets 13.3." in said
    scores[1:].to_csv(root / "figures/full/scores.csv")
    assert "BLEU of" not in words(site.build(root, "quick"))


def test_a_figure_stands_with_its_slide_run_command_and_claims(root):
    page = site.build(root, "quick").parent / PAGE
    first, second, third = re.split(r"2\d · \w+¶", words(page))[-3:]
    assert f"{CAPTION} From the quick run. It answers the slide Results." in first
    assert f"Compute it anew: reorderlib run --profile quick 20 reproduced {CLAIM} 0" in first
    assert "Measured accuracy Ours 0.750 [0.700, 0.800], n = 1,200 Published 0.47 Our test above 0.5" in first
    assert "From the full run" in second and "reorderlib run --profile full 21" in second
    assert "no figure here. reorderlib run --profile quick 22" in third
    assert sizes(page) == [8, 24]
    assert "../files/figures/full/20_dots.png" in addresses(article(page), "href")  # the one behind the verdicts


@pytest.mark.parametrize(
    ("used", "expected"),
    [
        ({}, ["made it"]),
        ({"reuse": True}, ["made it", "made it --set reuse=false"]),
        ({"stored": True}, ["made it", "reorderlib run --profile full 20 --set reuse=false"]),
    ],
)
def test_a_command_that_only_redraws_comes_with_one_that_computes(root, used, expected):
    draw(root, "full", "20_dots.png", 8, reuse=True)
    draw(root, "quick", "20_dots.png", 8, **used)
    file = root / "figures/quick/20_settings.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"command": "made it"}))
    commands = gallery.sections(root, "quick")["20"].figures["20_dots.png"].commands
    assert list(commands.values()) == expected and commands["Compute it anew"] == expected[-1]


def test_a_paper_of_ones_own_gets_a_page_even_if_its_figure_is_gone(root):
    judge(root, "inconclusive", paper="My/*idea*")
    for figure in root.glob("figures/*/20_dots.png"):
        figure.unlink()
    said = words(site.build(root, "quick").parent / "papers/my-idea-.html")
    assert said.startswith("My/*idea*") and "No figure has been drawn" in said and f"inconclusive {CLAIM} 0" in said


def test_claims_outlive_their_notebook(root):
    (root / "notebooks/20_a.ipynb").unlink()
    assert f"contradicted {CLAIM} 1" in words(site.build(root, "quick").parent / PAGE).partition("Notebook 20")[2]


def test_a_copy_is_whole_and_later_runs_leave_it_alone(root, tmp_path):
    folder = site.build(root, "quick").parent
    draw(root, "quick", "20_dots.png", 40)
    assert sizes(folder / PAGE) == [8, 24]
    copy = Path(shutil.copytree(folder, tmp_path / "elsewhere"))
    assert broken_links(copy) == []
    linked = set(addresses(article(copy / "notebooks/20_a.html")))
    assert {"../files/reorderlib/metrics.py.html", "../files/figures/full/20_dots.png", "21_b.html"} < linked
    assert not list(copy.rglob("diary*"))


def test_a_later_build_follows_what_came_and_went(root):
    folder = site.build(root, "quick").parent
    draw(root, "quick", "20_other.png", 32)
    (folder / "21_b.ipynb").unlink()
    shutil.copy(root / "notebooks/22_c.ipynb", folder)
    site.build(root, "quick")
    assert [file.name for file in folder.glob("files/figures/quick/*")] == ["20_other.png"]
    assert sorted(page.name for page in folder.glob("notebooks/*")) == ["20_a.html", "22_c.html"]
    assert "notebooks/22_c.html" in addresses((folder / "play.html").read_text(encoding="utf-8"))  # in its menu
    assert broken_links(folder) == []


def test_a_failure_leaves_the_earlier_report_and_spoils_no_later_one(root, monkeypatch):
    before = words(index := site.build(root, "quick"))
    judge(root, "no effect")
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr(engine.Sphinx, "build", lambda app: 1 / 0)
        site.build(root, "quick")
    assert words(index) == before
    assert "1 no effect" in words(site.build(root, "quick"))


def test_a_link_that_misses_its_section_is_reported(root, caplog):
    cells = [new_markdown_cell("# 21 · Second\n\n[there](20_a.ipynb#nowhere)")]
    nbformat.write(new_notebook(cells=cells), root / "runs/quick/21_b.ipynb")
    assert broken_links(site.build(root, "quick").parent) == [("21_b.html", "20_a.html#nowhere")]
    assert "nowhere" in caplog.text


def test_a_ledger_older_than_a_run_is_pointed_out(root):
    ledger = Path(shutil.copy(root / "figures/full/claims.csv", root / "figures/quick"))
    assert "older than" not in words(site.build(root, "quick"))
    os.utime(ledger, (0, 0))
    assert "older than the last run of notebook 20." in words(site.build(root, "quick"))


def test_a_run_on_ones_own_files_is_flagged_and_never_in_the_committed_report(root, tmp_path):
    assert "your own files" not in site.build(root, "full").read_text(encoding="utf-8")
    draw(root, "full-private", "20_dots.png", 48, corpus=str(root / "diary.txt"))
    (root / "runs/full/20.private").touch()
    own = site.build(root, "full").parent / PAGE
    assert sizes(own) == [48, 24]
    assert all("your own files" in page.read_text(encoding="utf-8") for page in (own, root / "runs/full/play.html"))
    public = site.export(root, tmp_path / "site").parent / PAGE
    assert sizes(public) == [16, 24] and "diary" not in public.read_text(encoding="utf-8")


def test_an_export_has_the_site_alone_and_overwrites_nothing(root, capsys):
    assert main(["report", "site", "--profile", "quick"]) == 0
    assert (root / "site/notebooks/20_a.html").exists()
    assert not [file for file in (root / "site").rglob("*") if file.suffix in (".ipynb", ".pickle", ".doctree")]
    assert main(["report", "notebooks"]) == 2 and "not empty" in capsys.readouterr().err
    assert main(["report", "other", "--profile", "qiuck"]) == 2 and "nothing has run" in capsys.readouterr().err
    assert (root / "notebooks/20_a.ipynb").exists() and not (root / "other").exists()


def test_the_reference_agrees_with_the_imported_library():
    [entry] = [entry for entry in reference.entries("reorderlib.sentences") if entry.name == "cross_attention"]
    assert entry.doc == inspect.getdoc(sentences.cross_attention)
    assert re.findall(r"(\w+):", entry.signature) == list(inspect.signature(sentences.cross_attention).parameters)
    assert (ROOT / entry.place).read_text().splitlines()[entry.line - 1].startswith("def cross_attention(")
    code = "from reorderlib.shuffle import shuffle_test\nsentences.ReBart.load(data.load(x))"
    assert reference.used_in(code) == ["reorderlib/sentences/rebart.py", "reorderlib/shuffle/protocol.py"]


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """What the Pages workflow would upload, made by its own command. It gives no warning, and loads no torch."""
    steps = yaml.safe_load((ROOT / ".github/workflows/pages.yml").read_text())["jobs"]["build"]["steps"]
    _, *arguments, target = shlex.split(steps[-2]["run"])
    assert target == steps[-1]["with"]["path"]
    folder = tmp_path_factory.mktemp("pages")
    command = [sys.executable, "-X", "importtime", *arguments, folder]
    said = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stderr.splitlines()
    assert [line for line in said if not line.startswith("import time:") or line.endswith(" torch")] == []
    return folder


@pytest.mark.slow
def test_no_link_of_the_published_site_is_broken(published):
    assert broken_links(published) == []
    texts = "".join(page.read_text(encoding="utf-8") for page in published.rglob("*.html"))
    left_out = re.findall('title="Not part of this report: ([^"]*)"', texts)
    assert [place for place in left_out if not (ROOT / place).exists()] == []
    assert '<code class="absent">' not in texts  # a formula that could not be drawn


@pytest.mark.slow
def test_the_published_site_has_every_finding_claim_figure_table_and_page(published):
    assert article(published / "index.html").count('class="headline"') == len(chapters.SOURCES)
    pages = [published / "more.html", *published.glob("papers/*.html")]
    offered = {Path(url).name for page in pages for url in addresses(article(page))}
    assert {file.name for kind in ("png", "pdf", "tex") for file in ROOT.glob(f"figures/full/*.{kind}")} <= offered
    said = "".join(map(words, pages))
    ledger = pd.read_csv(ROOT / "figures/full/claims.csv")
    assert not [row for row in ledger.to_dict("records") if f"{readings.label(row)} {row['claim']}" not in said]
    assert said.count("Its size is outside our interval") == (ledger.theirs_in_interval == "no").sum()
    assert "docs/findings.html" in addresses(article(published / "index.html").partition("Contents")[0])
    in_menu = set(addresses(article(published / "index.html")))
    files = [*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("docs/**/*.md")]
    assert {file.relative_to(ROOT).with_suffix(".html").as_posix() for file in files} <= in_menu


@pytest.mark.slow
def test_the_published_site_fits_a_phone_folds_its_solutions_and_can_be_searched(published):
    with phone() as page:
        for file in published.rglob("*.html"):
            if "files" not in file.relative_to(published).parts:
                page.goto(file.as_uri())
                assert page.evaluate("document.documentElement.scrollWidth") == 390, file.name
                assert page.evaluate("[...document.images].every(image => image.naturalWidth)"), file.name
                solutions = page.locator("details", has=page.locator("summary", has_text="Solution"))
                assert all(solutions.evaluate_all("all => all.map(d => !d.open && d.children.length > 1)")), file.name

        page.goto((published / "notebooks/90_claims.html").as_uri())
        assert page.get_by_text("standalone.set_up()").is_hidden()
        edges = page.locator("[data-label=verdict]").evaluate_all(
            "all => all.map(v => v.getBoundingClientRect().right)"
        )
        assert edges and all(0 < edge <= 390 for edge in edges)

        page.goto((published / "search.html").as_uri() + "?q=Kneser")
        page.locator("#search-results a[href*='30_word_search']").first.wait_for()


@pytest.mark.slow
def test_the_report_reads_in_a_browser_with_no_network_and_no_scripts(root):
    with phone(java_script_enabled=False) as page:
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(site.build(root, "quick").as_uri())
        assert page.get_by_text("Put this story in order.").is_visible()
        page.get_by_role("link", name=f"{CLAIM} 1").click()
        assert page.locator(".claim:target .verdict").inner_text() == "contradicted"
        assert page.locator("figure > p").first.inner_text() == CAPTION

        page.goto((root / "runs/quick/notebooks/20_a.html").as_uri())
        above, below = (page.locator("mfrac mn").nth(k).bounding_box() for k in (0, 1))
        assert above["y"] < below["y"]  # drawn as a fraction
        assert page.locator(".absent").all_inner_texts() == ["unrun", "mine", "my scan"]
        page.locator("article").get_by_role("link", name="next").click()
        assert page.locator("h1").inner_text().startswith("21 · Second")
        assert asked and all(url.startswith("file:") for url in asked)


@pytest.mark.slow
def test_a_students_report_has_our_manual_and_none_of_their_own_pages(tmp_path):
    assert main(["init", str(tmp_path), "--student"]) == 0
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/diary.md").write_text("# We hid")
    (tmp_path / "runs/quick").mkdir(parents=True)
    shutil.copy(tmp_path / "notebooks/90_claims.ipynb", tmp_path / "runs/quick")
    folder = site.build(tmp_path, "quick").parent
    assert broken_links(folder) == [] and not list(folder.rglob("diary*"))
    assert "../docs/claims.html" in addresses(article(folder / "notebooks/90_claims.html"))
    assert "./run_all.sh" not in words(folder / "README.html")
