"""Imports run one way, as docs/architecture.md says."""

import ast
import graphlib
import importlib
from pathlib import Path

import pytest

import reorderlib
from reorderlib.lab import fingerprint

PAPERS = {"sentences", "shuffle", "words", "coherence"}
LAYERS = [
    {"checks", "documents", "errors", "lazy", "metrics", "packaged", "permutations", "progress", "scorers", "seeds"}
    | {"stats", "storage", "__init__"},
    {"data"},
    {"pretrained", "tiny", "devices"},
    {"lm", "training", "checkpoints", "adapters"},
    PAPERS,
    {"lab", "__main__"},
]
ROOT = Path(reorderlib.__file__).parent
MODULES = [".".join(file.relative_to(ROOT.parent).with_suffix("").parts) for file in ROOT.rglob("*.py")]
#: What each module imports, inside its functions too.
IMPORTS = {name: fingerprint._parsed(name, None)[1] for name in (m.removesuffix(".__init__") for m in MODULES)}


def part(module):
    return f"{module}.__init__".split(".")[1]


def test_no_part_imports_a_higher_one_or_another_paper():
    layer = {name: k for k, names in enumerate(LAYERS) for name in names}
    edges = {(part(module), part(other)) for module, others in IMPORTS.items() for other in others}
    assert ("sentences", "training") in edges
    assert not [(a, b) for a, b in edges if layer[a] < layer[b] or (a != b and {a, b} <= PAPERS)]


def test_no_modules_import_each_other():
    assert set(graphlib.TopologicalSorter(IMPORTS).static_order()) == IMPORTS.keys()  # a cycle raises


@pytest.mark.parametrize("package", ["lab", "lm"])
def test_editors_see_every_lazy_name(package):
    stub = ast.parse((ROOT / package / "__init__.pyi").read_text(encoding="utf-8"))
    declared = {alias.asname: line.module.rpartition(".")[2] for line in stub.body for alias in line.names}
    assert declared == importlib.import_module(f"reorderlib.{package}")._HOMES
