"""`reorderlib init --student`."""

import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from reorderlib.cli.main import main

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))


def read(file):
    return json.loads(file.read_bytes())


def is_solution(cell):
    """By its look, where the command goes by its place."""
    return "<summary>Solution" in "".join(cell["source"])


def test_a_student_gets_everything_but_the_solutions(tmp_path):
    assert main(["init", str(tmp_path / "student"), "--student"]) == 0
    assert main(["init", str(tmp_path / "teacher")]) == 0
    solutions = 0
    for file in NOTEBOOKS:
        whole = read(tmp_path / "teacher/notebooks" / file.name)
        kept = [cell for cell in whole["cells"] if not is_solution(cell)]
        assert read(tmp_path / "student/notebooks" / file.name) == whole | {"cells": kept}
        solutions += len(whole["cells"]) - len(kept)
    assert solutions >= 40


def markdown_of(file):
    if file.suffix == ".md":
        return file.read_text(encoding="utf-8")
    cells = read(file)["cells"]
    shown = [output.get("data", {}).get("text/markdown", "") for cell in cells for output in cell.get("outputs", [])]
    return "\n\n".join(map("".join, [cell["source"] for cell in cells if cell["cell_type"] == "markdown"] + shown))


def targets(file):
    """The relative links, as an independent parser finds them."""
    found = re.findall(r'(?:href|src)="(?!\w+:|#)([^"#]+)', MarkdownIt().render(markdown_of(file)))
    return [file.parent / unquote(address) for address in found]


@pytest.mark.slow
def test_every_link_in_a_copy_from_the_wheel_leads_somewhere(tmp_path, monkeypatch):
    monkeypatch.setenv("REORDERLIB_PACK_EDITS", "1")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(installed := tmp_path / "installed")
    assert {folder.name.partition("-")[0] for folder in installed.iterdir()} == {"reorderlib"}
    (copy := tmp_path / "course").mkdir()
    (copy / "README.md").write_text("Mine")
    command = [sys.executable, "-m", "reorderlib", "init", copy, "--student"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(installed)}, check=True)

    assert (copy / "README.md").read_text() == "Mine"
    assert (copy / "notebooks/manual/docs/claims.md").exists()
    for file in [*copy.glob("notebooks/*.ipynb"), *copy.glob("notebooks/manual/**/*.md")]:
        assert [target for target in targets(file) if not target.exists()] == [], file.name
        assert "./run_all.sh" not in markdown_of(file), file.name
    for file in NOTEBOOKS:  # and none was dropped to that end
        working = [target for target in targets(file) if target.exists()]
        in_solutions = sum("".join(cell["source"]).count("](") for cell in read(file)["cells"] if is_solution(cell))
        assert len(targets(copy / "notebooks" / file.name)) >= len(working) - in_solutions, file.name
