"""`runs/<profile>/index.html`: the ledger, the figures and the executed notebooks, readable with no network."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
import nbformat
import pandas as pd
from latex2mathml.converter import convert
from nbconvert import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from pygments.formatters import HtmlFormatter

from reorderlib import storage
from reorderlib.lab import executed, gallery, papers

_PAGES = jinja2.Environment(loader=jinja2.PackageLoader("reorderlib.lab"), autoescape=True, trim_blocks=True)


class _Renderer(IPythonRenderer):
    """Mathematics becomes MathML, which browsers draw without a script; links lead to the report's own pages."""

    folder: Path

    def inline_math(self, body: str) -> str:
        return str(convert(body))

    def block_math(self, body: str) -> str:
        return str(convert(body, display="block"))

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(f"\\begin{{{name}}}{body}\\end{{{name}}}")

    def link(self, text: str, url: str, title: str | None = None) -> str:
        if not re.match(r"\w+:|[#/]", url):  # relative to the notebooks' folder
            ran = url.endswith(".ipynb") and (self.folder / url).exists()
            url = url.removesuffix(".ipynb") + ".html" if ran else f"../../notebooks/{url}"
        return str(super().link(text, url, title))


def _notebook_html(file: Path) -> str:
    renderer = _Renderer(escape=False, exclude_anchor_links=True)
    renderer.folder = file.parent

    class Exporter(HTMLExporter):
        def markdown2html(self, source: str) -> str:
            return str(MarkdownWithMath(renderer=renderer).render(source))

    notebook = nbformat.read(file, 4)
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = executed.still(cell.outputs)
    exporter = Exporter(template_name="basic", exclude_input_prompt=True, exclude_output_prompt=True)
    return str(exporter.from_notebook_node(notebook)[0])


def _ledger(root: Path, profile: str) -> dict[str, Any]:
    """This profile's ledger or, if notebook 90 has not run under it, the committed one; and whose records it judges."""
    for name in (profile, "full"):
        if (file := root / "figures" / name / "claims.csv").exists():
            rows, judged = pd.read_csv(file, dtype={"notebook": str}), papers.judged_profile(name)
            drawn = {
                path.name: quote(f"../../figures/{judged}/{path.name}") for path in root.glob(f"figures/{judged}/*")
            }
            return {"ledger": rows.astype(object).fillna("").to_dict("records"), "judged": judged, "drawn": drawn}
    return {}


def build(root: Path, profile: str) -> Path:
    """Write the report on everything that has run under a profile, and return its first page."""
    folder, sections = root / "runs" / profile, gallery.sections(root, profile, private=True)
    sections = [section for section in sections if (folder / f"{section.notebook}.ipynb").exists()]
    shared = {"profile": profile, "code_style": HtmlFormatter().get_style_defs(".highlight")}
    for section in sections:
        body = _notebook_html(folder / f"{section.notebook}.ipynb")
        page = _PAGES.get_template("page.html").render(title=section.title, body=body, **shared)
        storage.write_text(folder / f"{section.notebook}.html", page)
    index = _PAGES.get_template("index.html").render(
        title=f"reorderlib: profile {profile}",
        sections=sections,
        pages={section.notebook[:2]: quote(f"{section.notebook}.html") for section in sections},
        **_ledger(root, profile),
        **shared,
    )
    storage.write_text(folder / "index.html", index)
    return folder / "index.html"
