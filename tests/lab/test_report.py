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
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from reorderlib.cli.main import main
from reorderlib.lab import claims
from reorderlib.lab.claims.verdicts import COLUMNS
from reorderlib.lab.report import findings, gallery, remake, site, sources
from reorderlib.runner.plan import plan

ROOT = Path(__file__).parents[2]
CAPTION = "Costs <b>$5</b> & more"
CLAIM = "Long <i>texts</i> win"
PAGE = "paper-shuffle-test.html"
DEFAULTS = {"profile": "quick", "corpus": "sample", "recipe": {"rate": 0.1}}
OPENING = """# 20 · First

Half is $\\frac{1}{2}$. See [next](21_b.ipynb), [unrun](22_c.ipynb), [code](../reorderlib/metrics.py),
[manual](../docs/a.md), [stored](../figures/full/20_dots.png) and [mine](../diary.txt)."""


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
    for folder in ("runs/quick", "docs"):
        (workspace / folder).mkdir(parents=True)
    (workspace / "notebooks/profiles/full.yml").write_text('"20": {corpus: wsj}')
    (workspace / "docs/a.md").write_text("# Manual\n\n[Itself](a.md)")
    (workspace / "diary.txt").write_text("We hid.")
    parameters = "\n".join(f"{name} = {value!r}" for name, value in DEFAULTS.items())
    outputs = [new_output("display_data", {"text/markdown": "*computed* $x^2$"})]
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


def words(page):
    body = page.read_text(encoding="utf-8").partition("<body>")[2]
    return " ".join(unescape(re.sub(r"<[^>]*>", "", body)).split())


def addresses(page, attribute="(?:href|src)"):
    found = re.findall(rf'<[^>]* {attribute}="([^"]*)"', page.read_text(encoding="utf-8"))
    return [unquote(unescape(url)).partition("#")[0] for url in found if not re.match(r"\w+:|#", url)]


def sizes(page):
    return [len(plt.imread(page.parent / source)) for source in addresses(page, "src")]


def broken_links(folder):
    inside = {file.relative_to(folder).as_posix() for file in folder.rglob("*")}
    return [(page.name, url) for page in folder.glob("*.html") for url in addresses(page) if url not in inside]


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
    assert {source.title: (source.authors, source.venue) for source in sources.SOURCES.values()} == cited
    assert set(pd.read_csv(ROOT / "figures/full/claims.csv").paper) == set(sources.SOURCES)
    assert set(findings.MEANINGS) == set(claims.VERDICTS)


def test_the_findings_follow_the_ledger(root):
    said = words(site.build(root, "quick"))
    assert "Of 4 claims, the full run tests 3. 2 reproduced 1 contradicted 1 not tested" in said
    assert f"contradicted {CLAIM} 1 Ours: 0.75 [0.7, 0.8], n = 1,200" in said
    assert f"{CLAIM} 2" not in said

    judge(root, *["reproduced"] * 5, "no effect")
    said = words(site.build(root, "quick"))
    assert "Of 6 claims, the full run tests 6. 5 reproduced 1 no effect" in said
    assert re.findall(rf"{CLAIM} (\d)", said) == ["0", "1", "2", "5"]

    (root / "figures/full/claims.csv").unlink()
    assert "no verdicts yet" in words(site.build(root, "quick"))


def test_a_figure_stands_with_its_slide_run_command_and_claims(root):
    page = site.build(root, "quick").with_name(PAGE)
    first, second, third = re.split(r"2\d · \w+", words(page))[-3:]
    assert first.startswith(f" In the talk: Results {CAPTION} From the quick run")
    assert f"reorderlib run --profile quick 20 reproduced {CLAIM} 0 Ours0.75" in first
    assert "From the full run" in second and "reorderlib run --profile full 21" in second
    assert "no figure here. reorderlib run --profile quick 22" in third
    assert sizes(page) == [8, 24]
    assert "figures/full/20_dots.png" in addresses(page, "href")  # the one behind the verdicts


def test_a_paper_of_ones_own_gets_a_page_even_if_its_figure_is_gone(root):
    judge(root, "inconclusive", paper="My/idea")
    for figure in root.glob("figures/*/20_dots.png"):
        figure.unlink()
    said = words(site.build(root, "quick").with_name("paper-my-idea.html"))
    assert "No figure has been drawn" in said and f"inconclusive {CLAIM} 0" in said


def test_a_copy_is_whole_and_later_runs_leave_it_alone(root, tmp_path):
    folder = site.build(root, "quick").parent
    draw(root, "quick", "20_dots.png", 40)
    assert sizes(folder / PAGE) == [8, 24]
    copy = Path(shutil.copytree(folder, tmp_path / "elsewhere"))
    assert broken_links(copy) == []
    assert {"reorderlib-metrics.py.html", "docs-a.md.html", "21_b.html"} < set(addresses(copy / "20_a.html"))
    assert not list(copy.rglob("diary*"))

    draw(root, "quick", "20_other.png", 32)
    site.build(root, "quick")
    assert [file.name for file in folder.glob("figures/quick/*")] == ["20_other.png"]


def test_a_ledger_older_than_a_run_is_pointed_out(root):
    ledger = Path(shutil.copy(root / "figures/full/claims.csv", root / "figures/quick"))
    assert "older than" not in words(site.build(root, "quick"))
    os.utime(ledger, (0, 0))
    assert "older than the last run of notebook 20." in words(site.build(root, "quick"))


@pytest.mark.parametrize("run", ["quick", "full", "mine"])
def test_the_command_gives_the_parameters_that_drew_the_figure(root, run):
    changed = {"corpus": "it's mine", "recipe": {"rate": 1e-5}}
    draw(root, run, "20_dots.png", 8, **changed)
    draw(root, run, "21_lines.png", 8, corpus="abc")
    args = main.parser().parse_args(shlex.split(remake.Commands(root, run, private=True)("21"))[1:])
    jobs = plan(root, args.profile, args.numbers, args.set, args.name)
    expected = DEFAULTS | {"profile": run}
    assert [job.values for job in jobs] == [expected | changed, expected | {"corpus": "abc"}]


@pytest.mark.parametrize(("corpus", "profile"), [("sample", "quick"), ("wsj", "full"), ("abc", "quick")])
def test_a_named_run_goes_on_under_the_profile_that_it_is_nearest_to(root, corpus, profile):
    draw(root, "mine", "20_dots.png", 8, corpus=corpus)
    assert remake.Commands(root, "mine", private=True)("22") == f"reorderlib run --profile {profile} --name mine 22"


def test_a_run_on_ones_own_files_is_flagged_and_never_in_the_committed_report(root, tmp_path):
    assert "your own files" not in words(site.build(root, "full"))
    draw(root, "full-private", "20_dots.png", 48, corpus=str(root / "diary.txt"))
    (root / "runs/full/20.private").touch()
    own = site.build(root, "full").with_name(PAGE)
    assert sizes(own) == [48, 24] and "your own files" in words(own)
    public = site.export(root, tmp_path / "site").with_name(PAGE)
    assert sizes(public) == [16, 24] and "diary" not in public.read_text(encoding="utf-8")


def test_an_export_has_the_site_alone_and_overwrites_nothing(root, capsys):
    assert main(["report", "site", "--profile", "quick"]) == 0
    assert {file.suffix for file in (root / "site").rglob("*") if file.is_file()} == {".html", ".png"}
    assert main(["report", "docs"]) == 2 and "not empty" in capsys.readouterr().err
    assert main(["report", "other", "--profile", "qiuck"]) == 2 and "nothing has run" in capsys.readouterr().err
    assert (root / "docs/a.md").exists() and not (root / "other").exists()


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """What the Pages workflow would upload, made by its own command."""
    steps = yaml.safe_load((ROOT / ".github/workflows/pages.yml").read_text())["jobs"]["build"]["steps"]
    _, *arguments, target = shlex.split(steps[-2]["run"])
    assert target == steps[-1]["with"]["path"]
    folder = tmp_path_factory.mktemp("pages")
    subprocess.run([sys.executable, *arguments, folder], cwd=ROOT, check=True)
    return folder


@pytest.fixture
def phone():
    playwright = pytest.importorskip("playwright.sync_api", reason="pip install playwright")
    if not (browser := next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)):
        pytest.skip("neither Chromium nor Chrome is on the PATH")
    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=browser, args=quiet)
        yield chromium.new_page(offline=True, viewport={"width": 390, "height": 844})


@pytest.mark.slow
def test_the_published_site_has_every_claim_figure_and_notebook(published):
    assert broken_links(published) == []
    shown = {source for page in published.glob("*.html") for source in addresses(page, "src")}
    assert shown == {f"figures/full/{file.name}" for file in ROOT.glob("figures/full/*.png")}
    said = "".join(map(words, published.glob("paper-*.html")))
    ledger = pd.read_csv(ROOT / "figures/full/claims.csv")
    assert not [row.claim for row in ledger.itertuples() if f"{row.verdict} {row.claim}" not in said]
    assert not [file for file in ROOT.glob("notebooks/*.ipynb") if not (published / f"{file.stem}.html").exists()]


@pytest.mark.slow
def test_the_published_site_fits_a_phone(published, phone):
    phone.goto((published / "index.html").as_uri())
    assert phone.locator("#overall").bounding_box()["y"] < 400
    verdicts = 0
    for page in [published / "index.html", published / "90_claims.html", *published.glob("paper-*.html")]:
        phone.goto(page.as_uri())
        assert phone.evaluate("document.documentElement.scrollWidth") == 390, page.name
        assert phone.evaluate("[...document.images].every(image => image.naturalWidth)"), page.name
        edges = phone.locator(".claim .verdict").evaluate_all("all => all.map(v => v.getBoundingClientRect().right)")
        assert all(0 < edge <= 390 for edge in edges), page.name
        verdicts += len(edges)
    assert verdicts == len(pd.read_csv(ROOT / "figures/full/claims.csv"))


@pytest.mark.slow
def test_the_report_reads_in_a_browser_with_no_network(root, phone):
    asked = []
    phone.on("request", lambda request: asked.append(request.url))
    phone.goto(site.build(root, "quick").as_uri())
    phone.get_by_role("link", name=f"{CLAIM} 1").click()
    assert phone.locator(".claim:target .verdict").inner_text() == "contradicted"
    assert phone.locator("figcaption").first.inner_text() == CAPTION

    phone.locator("h2").get_by_role("link", name="20 · First").click()
    above, below = (phone.locator("mfrac mn").nth(k).bounding_box() for k in (0, 1))
    assert above["y"] < below["y"]  # drawn as a fraction
    assert phone.locator("msup").count() == 1
    assert phone.locator(".absent").all_inner_texts() == ["unrun", "mine"]
    phone.get_by_role("link", name="next").click()
    assert phone.locator("h1").inner_text() == "21 · Second"
    assert asked and all(url.startswith("file:") for url in asked)
