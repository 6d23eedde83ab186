"""A user's text and paths stay text in every output, and stay out of what is committed."""

import errno
import shutil
import subprocess
import sys
from html.parser import HTMLParser

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from reorderlib import lab
from reorderlib.cli.main import main
from reorderlib.lab import notebook, plots, tables
from reorderlib.lab.report import gallery, site

DEFAULTS = {"profile": "full", "corpus": "sample", "text": ""}
RECORDS = pd.DataFrame({"id": ["secret-7"]})


def write(file, outputs=()):
    source = "\n".join(f"{name} = {value!r}" for name, value in DEFAULTS.items())
    file.parent.mkdir(parents=True, exist_ok=True)
    cell = new_code_cell(source, metadata={"tags": ["parameters"]}, outputs=list(outputs))
    nbformat.write(new_notebook(cells=[cell]), file)


@pytest.mark.parametrize("parameter", ["corpus", "text"])
def test_a_full_run_on_ones_own_text_leaves_the_committed_figures_alone(workspace, parameter):
    for name in ("notebooks/01_a", "notebooks/02_b", "runs/full/01_a"):
        write(workspace / f"{name}.ipynb")
    (mine := workspace / "secret.txt").write_text("We hid.")
    first = lab.Notebook("01", DEFAULTS | {parameter: str(mine)})
    first.table(first.records("ids", lambda: RECORDS), "ids", "Of secret.txt")
    second = lab.Notebook("02", DEFAULTS)
    assert second.records("copy", lambda: second.read("01_ids")).equals(RECORDS)
    assert [folder.name for folder in workspace.glob("figures/*")] == ["full-private"]
    assert (workspace / "figures/full-private/.gitignore").read_text() == "*\n"
    assert ("secret.txt" in (first.folder / "01_settings.json").read_text().partition("captions")[0]) == (
        parameter == "corpus"
    )
    assert "secret" not in gallery.readme(workspace)
    assert "figures/full-private/01_ids.csv" in site.build(workspace, "full").with_name("more.html").read_text()

    lab.Notebook("01", DEFAULTS).records("ids", lambda: pd.DataFrame({"id": ["sample-1"]}))
    assert lab.Notebook("02", DEFAULTS).read("01_ids").id.tolist() == ["sample-1"]


@pytest.mark.parametrize("name", ["$1_$2.txt", "<script>x()</script>", "![a](b.png)", r"\begin{x}_\end{x}", "{eval}x"])
def test_a_name_stays_text_in_the_report(workspace, monkeypatch, name):
    shown = []
    monkeypatch.setattr(notebook, "display", lambda *items: shown.extend(items))
    write(workspace / "notebooks/01_a.ipynb")
    nb = lab.Notebook("01", DEFAULTS)
    lab.say(f"On {name} it **won**.")
    nb.table(pd.DataFrame({"a": [1]}), "table", f"On {name}")
    nb.figure(plots.panels()[0], "figure", f"On {name}")
    texts = [item.data for item in shown if type(item).__name__ == "Markdown"]
    write(workspace / "runs/full/01_a.ipynb", [new_output("display_data", {"text/markdown": text}) for text in texts])
    page = (site.build(workspace, "full").parent / "notebooks/01_a.html").read_text()
    assert "".join(ElementText(page).parts).count(f"On {name}") == 3
    assert "<strong>won</strong>" in page
    assert f"On {name}" in ElementText((workspace / "runs/full/more.html").read_text()).parts


def test_a_caption_cannot_pull_a_file_into_the_report(workspace):
    (secret := workspace / "diary.txt").write_text("We hid.")
    caption = f"a\n~~~~~~\n\n```{{include}} {secret}\n```\n"
    write(workspace / "notebooks/01_a.ipynb")
    lab.Notebook("01", DEFAULTS).table(pd.DataFrame({"a": [1]}), "table", caption)
    write(workspace / "runs/full/01_a.ipynb", [new_output("display_data", {"text/markdown": caption})])
    folder = site.build(workspace, "full").parent
    for page in ("more.html", "notebooks/01_a.html"):
        assert "diary.txt" in (folder / page).read_text() and "We hid." not in (folder / page).read_text()


class ElementText(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.parts = []
        self.feed(page)

    def handle_data(self, data):
        self.parts.append(data)


def test_cells_stay_text_in_markdown_and_latex(tmp_path):
    table = pd.DataFrame({"id": ["[a]", "*b<"], "code": ["007", "1e3"], "mixed": ["08", 1 / 3], "value": [2 / 3, None]})
    tables.write_table(table, tmp_path / "t", "Caption")
    rows = [line.replace("|", " ").split() for line in (tmp_path / "t.md").read_text().splitlines()[-2:]]
    assert rows == [["[a]", "007", "08", "0.6667"], [r"\*b\<", "1e3", "0.3333"]]
    latex = (tmp_path / "t.tex").read_text()
    assert "\n{}[a] & 007" in latex and "\n{}*b\\textless{} & 1e3" in latex
    tables.write_table(table[:0], tmp_path / "empty", "Caption")
    assert "mixed" in (tmp_path / "empty.md").read_text()


def test_errors_and_notices_cannot_steer_the_terminal(tmp_path):
    (tmp_path / "a\x1b[2J.png").touch()
    (tmp_path / "b\x1b[2J.json").write_text("{")
    error = subprocess.run([sys.executable, "-m", "reorderlib", "score", tmp_path], capture_output=True).stderr
    assert error.count(rb"\x1b[2J") == 2 and b"\x1b" not in error


def test_init_on_a_full_disk_says_so_in_a_line_and_can_be_tried_again(tmp_path, monkeypatch, capsys):
    def fails_for_records(source, target, real=shutil.copyfile, **options):
        if str(target).endswith(".parquet"):
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(source, target, **options)

    (tmp_path / ".gitignore").write_text("mine")
    with monkeypatch.context() as patched:
        patched.setattr(shutil, "copyfile", fails_for_records)
        assert main(["init", str(tmp_path)]) == 2
    assert capsys.readouterr().err == f"reorderlib: could not write to {tmp_path}: [Errno 28] No space left on device\n"
    assert main(["init", str(tmp_path)]) == 0
    assert (tmp_path / ".gitignore").read_text().startswith("mine\n/runs/\n/figures/*/\n")
