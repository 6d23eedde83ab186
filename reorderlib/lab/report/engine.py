"""Sphinx, with myst-nb for notebooks and Markdown, and the theme furo. The site loads nothing from the network."""

import gc
import html
import io
import json
import re
import shutil
from pathlib import Path
from typing import Any

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace, patch_docutils

from reorderlib import __version__, storage
from reorderlib.lab.report.stage import Stage

_SETTINGS: dict[str, Any] = {
    "project": "reorderlib",
    "release": __version__,
    "extensions": ["myst_nb", __name__],
    "nb_execution_mode": "off",
    "myst_enable_extensions": ["dollarmath", "amsmath"],
    "myst_dmath_double_inline": True,
    "myst_heading_anchors": 4,  # as on GitHub
    "myst_update_mathjax": False,
    "smartquotes": False,  # they would turn --set into a dash
    "highlight_language": "none",
    "suppress_warnings": ["myst.header", "misc.highlighting_failure", "toc.not_included"],
    "html_theme": "furo",
    "html_title": "reorderlib",
    "html_math_renderer": "mathml",
    "html_static_path": [str(Path(__file__).with_name("static"))],
    "html_css_files": ["report.css"],
    "html_copy_source": False,
    "html_use_index": False,
    "html_show_copyright": False,
    "html_show_search_summary": False,  # a page that is opened as a file may not fetch another
}


def _mathml(writer: Any, node: nodes.Element) -> None:
    """Browsers draw MathML without a script."""
    display = "block" if isinstance(node, nodes.math_block) else "inline"
    try:
        formula = convert(node.astext(), display=display)
    except Exception:  # its errors share no class, and one bad formula must not cost the whole report
        formula = f'<code class="absent">{html.escape(node.astext())}</code>'
    writer.body.append(f'<span class="wide">{formula}</span>' if display == "block" else formula)
    raise nodes.SkipNode


def setup(app: Sphinx) -> None:
    """This module is a Sphinx extension."""
    app.add_html_math_renderer("mathml", (_mathml, None), (_mathml, None))


def _forget_what_is_gone(stage: Stage) -> None:
    """Sphinx never deletes a page, and does not redraw the other pages' menus when one is added."""
    for file in list((stage.work / "pages").rglob("*")):
        if file.is_file() and file.relative_to(stage.work / "pages").as_posix() not in stage.written:
            file.unlink()
    menu = json.dumps({place: re.findall(r"# [^\\\n]*", text)[:1] for place, text in sorted(stage.written.items())})
    if not (stage.work / "menu.json").exists() or (stage.work / "menu.json").read_text() != menu:
        storage.remove(stage.work / "html")
        storage.write_text(stage.work / "menu.json", menu)


def build(stage: Stage, folder: Path, notice: str) -> str:
    """Write the site into a new folder, with `notice` above every page. Return Sphinx's warnings."""
    _forget_what_is_gone(stage)
    pages, written, warnings = stage.work / "pages", stage.work / "html", io.StringIO()
    settings = _SETTINGS | {"html_theme_options": {"announcement": notice, "top_of_page_buttons": []}}
    gc.disable()  # searching Sphinx's trees for garbage would take a quarter of the time
    try:
        with patch_docutils(), docutils_namespace():
            app = Sphinx(pages, None, written, stage.work / "trees", "html", settings, status=None, warning=warnings)
            app.build()
    finally:
        gc.enable()

    shown = {name for _, name in app.env.images.values()}
    (written / "_images").mkdir(exist_ok=True)
    for image in (written / "_images").iterdir():
        if image.name not in shown:  # an earlier run's, which may have been on a user's own text
            image.unlink()
    shutil.copytree(written, folder, ignore=shutil.ignore_patterns(".*", "*.map"))
    (folder / "files").mkdir()  # even if empty, it replaces the earlier copies
    for place, file in stage.files.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / place)
    return warnings.getvalue()
