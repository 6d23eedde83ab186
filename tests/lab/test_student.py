"""`reorderlib init --student`."""

import json
from pathlib import Path

from reorderlib.cli.main import main

NOTEBOOKS = sorted(Path(__file__).parents[2].glob("notebooks/*.ipynb"))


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
