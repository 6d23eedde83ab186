"""The report's folder. Whatever a page shows or links to is copied into it, so that it stands alone."""

import shutil
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
from pygments.formatters import HtmlFormatter

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("reorderlib.lab.report"),
    autoescape=True,
    trim_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_CODE_STYLE = HtmlFormatter().get_style_defs(".highlight")


class Bundle:
    """Writes into `folder`. Every template gets `shared`, and `keep` to get a file's address."""

    def __init__(self, root: Path, folder: Path, **shared: Any) -> None:
        self.root, self.folder, self.shared = root, folder, shared

    def keep(self, file: Path) -> str:
        """Copy a file of the workspace to the same place in the report, and return its address there."""
        place = file.relative_to(self.root)
        (self.folder / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, self.folder / place)
        return quote(place.as_posix())

    def page(self, name: str, template: str, **values: Any) -> None:
        """Fill in a template. All pages lie side by side, so that an address is the same from each."""
        helpers = {"keep": self.keep, "code_style": _CODE_STYLE, "here": name}
        text = _TEMPLATES.get_template(template).render(**self.shared, **helpers, **values)
        (self.folder / name).write_text(text, encoding="utf-8")
