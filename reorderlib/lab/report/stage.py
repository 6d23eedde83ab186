"""The folder of pages that Sphinx reads, and the files that go into the site beside what it writes."""

import html
import re
from pathlib import Path
from typing import Any

import jinja2
import pygments
from markupsafe import Markup
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from reorderlib.lab import links

#: Of a workspace's files, the site takes only these and its runs' figures. So it never takes a user's corpus.
_WORKSPACES_OWN = r"notebooks/(published\.csv|claims/(\w+\.py|looks\.csv|predictions\.md)|profiles/[\w-]+\.yml)"


def _on_one_line(value: Any) -> Any:
    """With a line break, a caption or a file's name could end the block of HTML that it stands in."""
    return " ".join(value.split()) if isinstance(value, str) and not isinstance(value, Markup) else value


def plain(text: str) -> Markup:
    """Markdown that reads as this text."""
    return Markup(re.sub(r"[^\w ]|_", lambda found: f"&#{ord(found[0])};", " ".join(text.split())))


TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("reorderlib.lab.report"),
    autoescape=True,
    trim_blocks=True,
    undefined=jinja2.StrictUndefined,
    finalize=_on_one_line,
)
TEMPLATES.filters["plain"] = plain


class Stage:
    """Pages lie at their places in the project, so the links between them hold as they are written.

    `work` outlasts a build. Sphinx reads a page again only if its file has changed.
    """

    def __init__(self, root: Path, work: Path, runs: list[str]) -> None:
        self.root, self.work, self.runs = root, work, runs
        self.pages: set[str] = set()  # the places of those that a link may lead to
        self.written: dict[str, str] = {}
        self.files: dict[str, Path] = {}  # by their places in the site

    def write(self, place: str, text: str) -> None:
        """Add a page."""
        self.written[place] = text
        file = self.work / "pages" / place
        if not file.exists() or file.read_bytes() != text.encode():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode())

    def fill(self, place: str, template: str, **values: Any) -> None:
        """Add a page from a template. There `keep(file)` and `link(place)` give addresses."""

        def keep(file: Path) -> str:
            return links.address(place, self._keep(file.relative_to(self.root).as_posix(), file))

        def link(target: str) -> str:
            return self.address(place, target)

        self.write(place, TEMPLATES.get_template(template).render(keep=keep, link=link, **values))

    def _keep(self, place: str, file: Path) -> str:
        if file.suffix == ".py":
            place, file = f"{place}.html", self._highlighted(place, file)
        self.files[f"files/{place}"] = file
        return f"files/{place}"

    def _highlighted(self, place: str, file: Path) -> Path:
        """A source file as a page with an anchor on each line. Sphinx's own would take three times as long."""
        page = self.work / "code" / f"{place}.html"
        if not page.exists() or page.stat().st_mtime <= file.stat().st_mtime:
            formatter = HtmlFormatter(linespans="line", linenos="inline", style="github-dark")
            code = pygments.highlight(file.read_text(encoding="utf-8"), PythonLexer(), formatter)
            values = {"code": Markup(code), "style": Markup(formatter.get_style_defs(".highlight"))}
            home = links.address(f"files/{place}", "index.html")
            page.parent.mkdir(parents=True, exist_ok=True)
            text = TEMPLATES.get_template("code.html").render(place=place, home=home, **values)
            page.write_text(text, encoding="utf-8")
        return page

    def _file(self, place: str) -> Path | None:
        in_a_run = any(place.startswith(f"figures/{run}/") for run in self.runs)
        if (in_a_run or re.fullmatch(_WORKSPACES_OWN, place)) and (self.root / place).is_file():
            return self.root / place
        return links.ours(place)

    def address(self, page: str, place: str) -> str:
        """How a page reaches a place of the project. Empty, if the site does not have it."""
        if place in self.pages:
            return links.address(page, place.rpartition(".")[0] + ".html")
        file = self._file(place)
        return links.address(page, self._keep(place, file)) if file else ""

    def relinked(self, markdown: str, page: str, *, is_output: bool = False) -> str:
        """Markdown whose links lead into the site. Sphinx itself follows those between pages, except in outputs."""

        def relink(link: links.Link) -> str:
            place = link.place.removeprefix(links.MANUAL)
            if place in self.pages and not is_output:
                return link.markdown(page, place)
            if not (address := self.address(page, place)):
                return f'<span class="absent" title="Not part of this report: {html.escape(place)}">{link.text}</span>'
            if link.is_image:
                return f'<span class="wide"><img src="{address}" alt="{html.escape(link.text)}"></span>'
            return f'<a href="{address}">{link.text}</a>'

        return links.rewrite(markdown, page, relink)
