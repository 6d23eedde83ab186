"""Executed notebooks as pages of the report, with the source files and the manual's pages that they link to."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import nbformat
import pygments
from latex2mathml.converter import convert
from nbconvert import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from reorderlib.lab.cells import is_setup, still
from reorderlib.lab.report.bundle import Bundle

_INSTALLED = Path(__file__).parents[3]  # a workspace made by `init` has no copy of the library


class _Renderer(IPythonRenderer):
    """Mathematics becomes MathML, which browsers draw without a script; links lead to the report's own pages."""

    def __init__(self, pages: "Pages", folder: Path, attachments: dict[str, Any]) -> None:
        super().__init__(
            escape=False, exclude_anchor_links=True, embed_images=True, path=str(folder), attachments=attachments
        )
        self.pages, self.folder = pages, folder

    def inline_math(self, body: str) -> str:
        return str(convert(body))

    def block_math(self, body: str) -> str:
        return str(convert(body, display="block"))

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(f"\\begin{{{name}}}{body}\\end{{{name}}}")

    def link(self, text: str, url: str, title: str | None = None) -> str:
        if re.match(r"\w+:|#|//", url):  # the web, or this page
            return str(super().link(text, url, title))
        target = os.path.normpath(self.folder / unquote(urlsplit(url).path))
        if address := self.pages.address(Path(target)):
            return str(super().link(text, address, title))
        return f'<span class="absent" title="Not part of this report">{text}</span>'


class Pages:
    """Writes the pages of `notebooks`, by their stems. They may link to the files in the folders `figures`."""

    def __init__(self, bundle: Bundle, notebooks: Collection[str], figures: Collection[Path]) -> None:
        self.bundle, self.notebooks, self.figures = bundle, notebooks, figures
        self._written: set[str] = set()
        self._attachments: dict[str, Any] = {}
        folder = bundle.root / "notebooks"

        def markdown(source: str) -> str:
            return self._markdown(source, folder)

        self._exporter = HTMLExporter(template_name="basic", exclude_input_prompt=True, exclude_output_prompt=True)
        self._exporter.markdown2html = markdown

    def _markdown(self, source: str, folder: Path) -> str:
        return str(MarkdownWithMath(renderer=_Renderer(self, folder, self._attachments)).render(source))

    def address(self, file: Path) -> str | None:
        """Where the report has a linked file. It takes only the project's own kinds, never a user's corpus."""
        root = self.bundle.root
        if file.parent == root / "notebooks" and file.suffix == ".ipynb":
            return quote(f"{file.stem}.html") if file.stem in self.notebooks else None
        if file.parent in self.figures and file.is_file():
            return self.bundle.keep(file)
        if file.parent == root / "docs" and file.suffix == ".md" and file.is_file():
            return self._text_page(file, file.relative_to(root))
        if file.is_relative_to(root / "reorderlib") and file.suffix == ".py":
            place = file.relative_to(root)
            return self._text_page(_INSTALLED / place, place) if (_INSTALLED / place).is_file() else None
        return None

    def _text_page(self, file: Path, place: Path) -> str:
        name = "-".join(place.parts) + ".html"
        if name not in self._written:
            self._written.add(name)  # first, since the manual's pages link to each other
            text = file.read_text(encoding="utf-8")
            if file.suffix == ".md":
                body = self._markdown(text, file.parent)
            else:
                body = pygments.highlight(text, PythonLexer(), HtmlFormatter())
            self.bundle.page(name, "text.html", title=place.as_posix(), note=place.as_posix(), body=body)
        return quote(name)

    def write(self, file: Path, title: str, note: str) -> None:
        """The page of one notebook, under a `note` that says where its outputs come from."""
        notebook = nbformat.read(file, 4)
        notebook.metadata.pop("widgets", None)
        notebook.cells = [cell for cell in notebook.cells if not is_setup(cell)]  # its badge is remote
        self._attachments = {}
        for cell in notebook.cells:
            self._attachments |= cell.get("attachments", {})
            if cell.cell_type == "code":
                cell.outputs = still(cell.outputs)
        body, _ = self._exporter.from_notebook_node(notebook)
        self.bundle.page(f"{file.stem}.html", "text.html", title=title, note=note, body=body)
