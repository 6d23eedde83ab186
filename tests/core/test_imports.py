"""Imports run one way, as docs/architecture.md says. The contracts are in pyproject.toml."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_import_contracts_are_kept():
    lint = "import sys; from importlinter.cli import lint_imports; sys.exit(lint_imports(no_cache=True))"
    done = subprocess.run([sys.executable, "-c", lint], cwd=ROOT, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr


def test_no_notebook_imports_a_command_or_the_runner():
    for file in ROOT.glob("notebooks/*.ipynb"):
        assert not re.search(r"reorderlib(\.| import .*\b)(cli|runner)\b", file.read_text(encoding="utf-8")), file


def test_a_documented_module_loads_on_first_use():
    code = "from reorderlib import lab; lab.tables.read_records, lab.measures.gap, lab.gates.orderer, lab.claims.Claim"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
