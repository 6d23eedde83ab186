"""The library's public names, read from its source. Nothing is imported, since importing would load torch."""

import ast
import functools
import re
from dataclasses import dataclass

from reorderlib import packaged

_TOP = packaged.FOLDER.parents[1]
#: The parts of the library in which a paper's method can be read. The rest is plumbing.
_METHODS = r"reorderlib/(sentences|shuffle|words|coherence|lm|metrics|permutations)\b"


@dataclass(frozen=True)
class Entry:
    """A function, a class or a method."""

    name: str  # as a user writes it
    signature: str
    doc: str
    place: str
    line: int
    methods: list["Entry"]


@functools.cache
def _parsed(module: str) -> tuple[str, ast.Module] | None:
    """A module's file and its syntax. Where a package loads its names lazily, a stub lists them."""
    stem = module.replace(".", "/")
    for place in (f"{stem}/__init__.pyi", f"{stem}/__init__.py", f"{stem}.py"):
        if (_TOP / place).is_file():
            return place, ast.parse((_TOP / place).read_bytes())
    return None


def _signature(node: ast.FunctionDef | ast.ClassDef) -> str:
    if isinstance(node, ast.FunctionDef):
        if any(ast.unparse(decorator).endswith("property") for decorator in node.decorator_list):
            return ""
        returns = f" -> {ast.unparse(node.returns)}" if node.returns and node.name != "__init__" else ""
        return "(" + re.sub(r"^(self|cls)\b(, )?", "", ast.unparse(node.args)) + ")" + returns
    for part in node.body:
        if isinstance(part, ast.FunctionDef) and part.name == "__init__":
            return _signature(part)
    fields = [ast.unparse(part) for part in node.body if isinstance(part, ast.AnnAssign)]
    return f"({', '.join(fields)})" if fields else ""


def _entries(body: list[ast.stmt], prefix: str, place: str) -> list[Entry]:
    """What is defined here, is public and has a docstring."""
    found = []
    for node in body:
        if not isinstance(node, ast.FunctionDef | ast.ClassDef) or node.name.startswith("_"):
            continue
        if doc := ast.get_docstring(node):
            methods = _entries(node.body, "", place) if isinstance(node, ast.ClassDef) else []
            found.append(Entry(prefix + node.name, _signature(node), doc, place, node.lineno, methods))
    return found


def _imports(module: str) -> list[tuple[str, str]]:
    """What a package's first file takes from the library, as (module, name)."""
    place, tree = _parsed(module) or ("", ast.Module([], []))
    found = []
    for node in tree.body if "__init__" in place else []:
        if isinstance(node, ast.ImportFrom):
            origin = f"{module}.{node.module or ''}".rstrip(".") if node.level else node.module or ""
            found += [(origin, alias.name) for alias in node.names if origin.startswith("reorderlib")]
    return found


@functools.cache
def entries(module: str) -> list[Entry]:
    """A module's own names, and those that it gathers if it is a package. Each is named from within the module."""
    if not (parsed := _parsed(module)):
        return []
    found = _entries(parsed[1].body, "", parsed[0])
    for origin, name in _imports(module):
        own = [entry for entry in entries(origin) if entry.name == name] if origin != module else []
        inner = entries(f"{origin}.{name}") if module != "reorderlib" and not own else []
        found += own + [Entry(f"{name}.{e.name}", e.signature, e.doc, e.place, e.line, e.methods) for e in inner]
    return found


def modules() -> dict[str, str]:
    """The modules that `import reorderlib` offers and that have public names, each with its docstring."""
    names = ["reorderlib", *(f"{origin}.{name}" for origin, name in _imports("reorderlib"))]
    docs = {}
    for module in filter(entries, names):
        place, _ = _parsed(module) or ("", None)
        docs[module] = ast.get_docstring(ast.parse((_TOP / place.removesuffix("i")).read_bytes())) or ""
    return docs


def used_in(code: str) -> list[str]:
    """The files with the models, algorithms and metrics that some code names."""
    used = re.findall(r"\b(\w+)\.(\w+)", code)
    for module, names in re.findall(r"^from reorderlib\.([\w.]+) import (.*)", code, re.MULTILINE):
        used += [(module, name) for name in re.findall(r"\w+", names)]
    places = []
    for module, name in dict.fromkeys(used):
        if re.match(_METHODS, f"reorderlib/{module}"):
            places += [entry.place for entry in entries(f"reorderlib.{module}") if entry.name == name]
            places += [parsed[0] for parsed in [_parsed(f"reorderlib.{module}.{name}")] if parsed]
    return sorted({place for place in places if place.endswith(".py")})
