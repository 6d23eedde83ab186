import json
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from reorderlib.lab import gallery, report

ROOT = Path(__file__).parents[1]
CAPTION = "Costs <b>$5</b> & more"


def test_the_committed_gallery_is_current_and_complete():
    text = (ROOT / "figures/README.md").read_text(encoding="utf-8")
    assert text == gallery.readme(ROOT)
    assert not [file for file in ROOT.glob("figures/full/*.png") if f"(full/{file.name})" not in text]


@pytest.fixture
def index(workspace):
    runs, figures = workspace / "runs/quick", workspace / "figures/quick"
    for folder in (runs, figures):
        folder.mkdir(parents=True)
    first = [
        new_markdown_cell("# 20 · First\n\nHalf is $\\frac{1}{2}$. See [next](21_b.ipynb) and [unrun](22_c.ipynb)."),
        new_code_cell("1", outputs=[new_output("display_data", {"text/markdown": "*computed* $x^2$"})]),
    ]
    for name, cells in {"20_a": first, "21_b": [new_markdown_cell("# 21 · Second")], "22_c": []}.items():
        for folder in [workspace / "notebooks", runs][: 1 + bool(cells)]:
            nbformat.write(new_notebook(cells=cells), folder / f"{name}.ipynb")
    plt.imsave(figures / "20_dots.png", np.eye(8))
    (figures / "20_settings.json").write_text(json.dumps({"captions": {"20_dots.png": CAPTION}}))
    shutil.copy(ROOT / "figures/full/claims.csv", figures)
    return report.build(workspace, "quick")


@pytest.mark.slow
def test_the_report_reads_in_a_browser_with_no_network(index):
    playwright = pytest.importorskip("playwright.sync_api", reason="pip install playwright")
    if not (browser := next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)):
        pytest.skip("neither Chromium nor Chrome is on the PATH")
    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with playwright.sync_playwright() as driver:
        page, asked = driver.chromium.launch(executable_path=browser, args=quiet).new_page(offline=True), []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(index.as_uri())
        assert page.locator("td.verdict").count() >= 30
        assert page.locator("figure img").evaluate("image => image.naturalWidth") == 8
        assert page.locator("figcaption").inner_text() == CAPTION

        page.get_by_role("link", name="20 · First").first.click()
        above, below = (page.locator("mfrac mn").nth(k).bounding_box() for k in (0, 1))
        assert above["y"] < below["y"]  # drawn as a fraction
        assert page.locator("msup").count() == 1
        assert page.get_by_role("link", name="unrun").get_attribute("href") == "../../notebooks/22_c.ipynb"
        page.get_by_role("link", name="next").click()
        assert page.locator("h1").inner_text() == "21 · Second"
    assert asked and all(url.startswith("file:") for url in asked)
