"""A digest of everything that a computation depends on: its arguments, its code and the files that it names."""

import ast
import dataclasses
import dis
import functools
import hashlib
import inspect
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from reorderlib import storage

_SOURCES = Path(__file__).parents[2]


def _source_of(module: str) -> Path | None:
    base = _SOURCES.joinpath(*module.split("."))
    return next((file for file in (base.with_suffix(".py"), base / "__init__.py") if file.is_file()), None)


@functools.cache
def _parsed(module: str) -> tuple[str, frozenset[str]]:
    """A library module's code without comments, docstrings or layout, and the library modules that it imports."""
    source, imports = _source_of(module), set()
    tree = ast.parse(source.read_bytes() if source else "")
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
        if isinstance(node, ast.ImportFrom) and node.module and node.module.startswith("reorderlib"):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            imports |= {name if _source_of(name) else node.module for name in names}
    return ast.dump(tree), frozenset(imports)


@functools.cache
def _library_code(module: str) -> str:
    reached, frontier = set[str](), {module}
    while frontier:
        reached |= frontier
        frontier = {name for known in frontier for name in _parsed(known)[1]} - reached
    return hashlib.sha256("".join(_parsed(name)[0] for name in sorted(reached)).encode()).hexdigest()


@functools.cache
def _file_digest(file: Path, size: int, modified: int) -> str:
    return storage.sha256(file)


def file_digest(file: Path) -> str:
    """A file's checksum, read once for as long as the file stays as it is."""
    status = file.stat()
    return _file_digest(file.resolve(), status.st_size, status.st_mtime_ns)


def _globals_used(code: CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
    """The global values that code reads. `data.load` counts as that function, not as the whole package."""
    value: Any = None
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_ATTR", "LOAD_METHOD") and isinstance(value, ModuleType):
            value = getattr(value, instruction.argval, None)
        elif instruction.opname != "EXTENDED_ARG":
            if value is not None:
                yield value
            value = namespace.get(instruction.argval) if instruction.opname == "LOAD_GLOBAL" else None
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_used(constant, namespace)


def _is_users(module: str) -> bool:
    """Whether code is from a notebook or a script, as opposed to Python or an installed package."""
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return module == "__main__" or not (module.partition(".")[0] in sys.stdlib_module_names or "-packages" in file)


def _parts(value: Any, open_functions: tuple[Any, ...] = ()) -> Iterator[str]:
    inner: Any = ()
    yield type(value).__name__
    if value is None or value is ... or isinstance(value, str | bytes | int | float | range | slice | np.generic):
        yield repr(value)
    elif isinstance(value, Path):
        files = sorted(file for file in value.rglob("*") if file.is_file()) if value.is_dir() else [value]
        yield repr([(file.relative_to(value).as_posix(), file_digest(file)) for file in files])
    elif isinstance(value, list | tuple):
        inner = value
    elif isinstance(value, set | frozenset):
        inner = sorted(value, key=repr)
    elif isinstance(value, Mapping):
        inner = list(value.items())
    elif isinstance(value, np.ndarray):
        inner = [value.tolist()]
    elif isinstance(value, pd.DataFrame | pd.Series):
        inner = [value.to_dict()]
    elif isinstance(value, functools.partial):
        inner = [value.func, value.args, value.keywords]
    elif isinstance(value, CodeType):
        inner = [value.co_code, value.co_consts, value.co_names, value.co_varnames]
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        inner = [type(value), *vars(value).values()]
    elif isinstance(value, ModuleType | type) or inspect.isroutine(value) or isinstance(value, np.ufunc):
        value = inspect.unwrap(value) if callable(value) else value
        module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None) or ""
        yield f"{module}.{value.__name__}"
        if inspect.ismethod(value):
            inner = [value.__func__, value.__self__]
        elif module.partition(".")[0] == "reorderlib":
            yield _library_code(module)
        elif _is_users(module) and value not in open_functions:
            open_functions = (*open_functions, value)  # it may call itself
            if isinstance(value, FunctionType):
                enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
                used = list(_globals_used(value.__code__, value.__globals__))
                inner = [value.__code__, value.__defaults__, value.__kwdefaults__, enclosed, used]
            elif isinstance(value, type):
                inner = [value.__bases__, [part for part in vars(value).values() if isinstance(part, FunctionType)]]
    else:
        raise TypeError(
            f"a cached function uses a {type(value).__name__}, whose changes the cache could not notice; "
            "pass what it is made from (settings, documents, a Path) and build it inside"
        )
    for part in inner:
        yield from _parts(part, open_functions)
    yield "end"


def fingerprint(*values: Any) -> str:
    """Equal for equal values. A Path stands for its contents, and a function for its code and the globals it reads."""
    return hashlib.sha256("\0".join(_parts(values)).encode(errors="backslashreplace")).hexdigest()[:20]
