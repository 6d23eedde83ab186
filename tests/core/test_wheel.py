"""A wheel holds no text that a user left in the checkout."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("is_checkout", [True, False])
def test_what_a_user_saved_beside_the_notebooks_is_not_packed(tmp_path, is_checkout):
    if is_checkout and not shutil.which("git"):
        pytest.skip("git is not installed")
    for file in ["pyproject.toml", "hatch_build.py", "CITATION.cff", "LICENSE", "NOTICE", *ROOT.glob("*.md")]:
        shutil.copy(ROOT / file, tmp_path)

    def write(text, *names):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    write('__version__ = "1"', "reorderlib/__init__.py")
    write("ours", "notebooks/50_a.ipynb", "figures/full/a.csv", "figures/README.md", "docs/a.md")
    if is_checkout:
        git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]
        for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
            subprocess.run([*git, *command], cwd=tmp_path, check=True)
        write("A secret.", "notebooks/50_a.ipynb", "notebooks/mine.txt")
    write("A secret.", "notebooks/.ipynb_checkpoints/50_a.ipynb", "figures/quick/a.csv", "runs/quick/50_a.ipynb")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=tmp_path, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        assert wheel.read("reorderlib/template/notebooks/50_a.ipynb") == b"ours"
        assert not [name for name in wheel.namelist() if b"secret" in wheel.read(name)]
