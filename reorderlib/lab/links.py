"""The relative links in Markdown, which a new workspace and the report both have to lead elsewhere."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from reorderlib import packaged

#: Where a workspace made by `init` keeps the manual, and the source files that the notebooks link to.
MANUAL = "notebooks/manual/"
_CODE = r"(?P<ticks>`+)(?!`).*?(?<!`)(?P=ticks)(?!`)"
_LINK = (
    r"(?P<image>!?)\[(?P<text>(?:[^\[\]]|\[[^\[\]]*\])*)\]\((?!\w+:|#|//)(?P<path>[^\s()#]+)(?P<section>#[^\s()]*)?\)"
)
_CODE_OR_LINK = re.compile(f"{_CODE}|{_LINK}", re.DOTALL)  # what looks like a link inside code is none


@dataclass(frozen=True)
class Link:
    """A link or an image on a page. Places are paths from the top of the project."""

    text: str
    place: str
    section: str  # with its "#", or empty
    is_image: bool

    def markdown(self, page: str, place: str) -> str:
        """As it reads on `page`, if it is to lead to `place`."""
        mark = "!" if self.is_image else ""
        return f"{mark}[{self.text}]({address(page, place)}{self.section})"


def address(page: str, place: str) -> str:
    """The relative address that leads from one place to another."""
    return quote(posixpath.relpath(f"/{place}", f"/{posixpath.dirname(page)}"))


def rewrite(markdown: str, page: str, replace: Callable[[Link], str]) -> str:
    """Replace each relative link of the page at the place `page`."""

    def replaced(found: re.Match[str]) -> str:
        if found["ticks"]:
            return found[0]
        place = posixpath.normpath(posixpath.join(posixpath.dirname(page), unquote(found["path"])))
        text = rewrite(found["text"], page, replace)  # it may be an image
        return replace(Link(text, place, found["section"] or "", bool(found["image"])))

    return _CODE_OR_LINK.sub(replaced, markdown)


def rewrite_cell(cell: Any, in_source: Callable[[str], str], in_output: Callable[[str], str]) -> None:
    """Apply a function to a Markdown cell, and another to the Markdown that a code cell has shown."""
    if cell.cell_type == "markdown":
        cell.source = in_source(cell.source)
    for output in cell.get("outputs", []):
        if "text/markdown" in output.get("data", {}):
            output.data["text/markdown"] = in_output(output.data["text/markdown"])


def ours(place: str) -> Path | None:
    """The file that comes with the package for a place, if there is one. It is never a file of the user's."""
    kinds = r"(docs|figures/full|reorderlib|benchmarks)/.*|figures/README\.md|[A-Z]+(\.md|\.cff)?"
    top = packaged.FOLDER.parents[1] if place.startswith("reorderlib/") else packaged.template()
    return top / place if re.fullmatch(kinds, place) and (top / place).is_file() else None
