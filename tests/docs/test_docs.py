import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    if page.name != "how-to.md":  # test_how_to.py runs that one, with small stand-ins for its downloads
        exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
    assert not [link for link in re.findall(r"\]\((?!http)([^)#]+)", text) if not (page.parent / link).exists()]
