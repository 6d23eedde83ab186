"""An executed notebook, made ready to be a page: it opens on its question, and needs no kernel."""

import functools
import json
import re
from pathlib import Path
from typing import Any

from nbformat import v4

from reorderlib.lab import links
from reorderlib.lab.cells import SETUP_TAG, is_setup, still
from reorderlib.lab.report.stage import Stage, plain

_FOLDED = {SETUP_TAG: "set-up", "parameters": "parameters", "injected-parameters": "parameters of this run"}


def _labelled(table: str) -> str:
    """Each cell with its column's name, so that a phone can show a wide table's rows as cards."""
    names = re.findall(r"<th>(.*?)</th>", table.partition("</thead>")[0])
    if len(names) < 4 or table.count("<th>") != len(names) or table.count("<td>") % len(names):  # or it has an index
        return table
    labels = iter(names * table.count("<td>"))

    def cell(_: re.Match[str]) -> str:
        return '<td data-label="{}">'.format(next(labels).replace('"', "&quot;"))

    return re.sub("<td>", cell, table).replace("<table ", "<table data-cards ", 1)


def _prepare_code(cell: Any) -> None:
    cell.outputs = still(cell.outputs)
    for output in cell.outputs:
        if output.get("data", {}).get("text/html", "").startswith("<table"):
            output.data["text/html"] = _labelled(output.data["text/html"])
        if alt := output.get("metadata", {}).get("image/png", {}).get("alt"):
            output.metadata = {"mystnb": {"image": {"alt": alt}}}
    name = next((_FOLDED[tag] for tag in cell.metadata.get("tags", []) if tag in _FOLDED), None)
    prompts = {"code_prompt_show": f"Show the {name}", "code_prompt_hide": f"Hide the {name}"}
    cell.metadata = {"tags": ["hide-input"], "mystnb": prompts} if name else {}


def _prepare_text(cell: Any) -> None:
    for name, bundle in cell.pop("attachments", {}).items():  # pictures pasted into the cell
        kind, content = next(iter(bundle.items()))
        image = f'<img alt="" src="data:{kind};base64,{content}">'
        cell.source = re.sub(rf"!\[[^\]]*\]\(attachment:{re.escape(name)}\)", image, cell.source)
    cell.metadata = {}


def add(stage: Stage, file: Path, title: str, note: str) -> None:
    """The page of one notebook, with a `note` that says where its outputs come from."""
    page = f"notebooks/{file.name}"
    relinked = functools.partial(stage.relinked, page=page)
    cells = []
    for cell in v4.reads(file.read_text(encoding="utf-8")).cells:
        if cell.cell_type == "code":
            _prepare_code(cell)
        elif cell.cell_type == "markdown" and not is_setup(cell):  # the set-up's badge is remote
            _prepare_text(cell)
        else:
            continue
        links.rewrite_cell(cell, relinked, functools.partial(relinked, is_output=True))
        cells.append(cell)

    # The title comes first, even in a failed run, where papermill has put its message above it.
    for cell in cells:
        if cell.cell_type == "markdown" and cell.source.startswith(f"# {title}"):
            cell.source = cell.source.partition("\n")[2]
            break
    cells.insert(0, v4.new_markdown_cell(f'# {plain(title)}\n\n<p class="aside">{plain(note)}</p>'))
    for k, cell in enumerate(cells):
        cell.id = str(k)  # no random id and no timing, so that the same outputs give the same file
    metadata = {"language_info": {"name": "python", "pygments_lexer": "python"}}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    stage.write(page, json.dumps(notebook))
