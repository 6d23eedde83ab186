"""A digest of everything that a computation depends on: its arguments, its code and the files that it names."""

import ast
import dataclasses
import dis
import functools
import hashlib
import inspect
import re
import sys
from collections.abc import Hashable, Iterable, Iterator, Mapping
from datetime import date, timedelta
from enum import Enum
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from reorderlib.storage import file_digest

_SOURCES = Path(__file__).parents[3]


def _is_installed(module: str, file: str) -> bool:
    in_packages = not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)
    return module.partition(".")[0] in sys.stdlib_module_names or in_packages


def _source_of(module: str) -> Path | None:
    """The file of a module of the library or of the user. Python's own and installed ones have none that counts."""
    top, *below = module.split(".")
    if top == "reorderlib":
        base = _SOURCES.joinpath(top, *below)
    elif (spec := PathFinder.find_spec(top)) and spec.origin and not _is_installed(top, spec.origin):
        base = Path(spec.origin).parents[spec.submodule_search_locations is not None].joinpath(top, *below)
    else:
        return None
    # A package that loads its names on first use lists its imports in a stub.
    files = (base.with_suffix(".py"), base / "__init__.pyi", base / "__init__.py")
    return next((file for file in files if file.is_file()), None)


def _as_loaded(module: str) -> Hashable:
    """Changes when a module is reloaded, or when `%autoreload` swaps the code of its functions in place."""
    if not (loaded := sys.modules.get(module)):
        return None
    own = list(vars(loaded).values())
    classes = [value for value in own if isinstance(value, type) and value.__module__ == module]
    own += [getattr(part, "__func__", part) for value in classes for part in vars(value).values()]
    token = vars(loaded.__spec__ or loaded).setdefault("_cache_token", object())  # a reload makes a new __spec__
    return token, *(function.__code__ for function in own if isinstance(function, FunctionType))


@functools.cache
def _parsed(module: str, as_loaded: Hashable) -> tuple[str, frozenset[str]]:
    """A digest of a module's code without comments, docstrings or layout, and the modules that it imports.

    The file is read again only when the running code has changed, since an edit alone changes no result.
    """
    source, imports = _source_of(module), set()
    tree = ast.parse(source.read_bytes() if source else "")
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
        if isinstance(node, ast.Import):
            imports |= {alias.name for alias in node.names}
        if isinstance(node, ast.ImportFrom) and source:
            package = module if source.stem == "__init__" else module.rpartition(".")[0]
            home = resolve_name("." * node.level + (node.module or ""), package)
            imports |= _homes(home, [alias.name for alias in node.names])
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest(), frozenset(filter(_source_of, imports))


def _homes(module: str, names: Iterable[str]) -> set[str]:
    """The modules that `from module import names` reads."""
    return {f"{module}.{name}" if _source_of(f"{module}.{name}") else module for name in names}


def _code_reached(*modules: str) -> dict[str, str]:
    """The digests of these modules and of all that they import, by name."""
    reached, frontier = dict[str, str](), set(modules)
    while frontier:
        name = frontier.pop()
        reached[name], imports = _parsed(name, _as_loaded(name))
        frontier |= imports - reached.keys()
    return dict(sorted(reached.items()))


def _whole(module: str) -> list[str]:
    """A module or, since any of them may be used through it, all the modules of a package."""
    if not (source := _source_of(module)) or source.stem != "__init__":
        return [module] if source else []
    files = (file.relative_to(source.parent).with_suffix("") for file in source.parent.rglob("*.py"))
    return [".".join((module, *file.parts)).removesuffix(".__init__") for file in files]


def instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """A function's bytecode, and then that of the functions and comprehensions inside it."""
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from instructions(constant)


def _imported_inside(code: CodeType) -> Iterator[str]:
    """The modules that a function imports in its own body."""
    names = None
    for instruction in instructions(code):
        if instruction.opname == "LOAD_CONST":
            names = instruction.argval  # just before an import, what follows `from ... import`
        elif instruction.opname == "IMPORT_NAME":
            for module in _homes(instruction.argval, names) if names else [instruction.argval]:
                yield from _whole(module)


def _globals_used(code: CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
    """The global values that code reads. `data.load` counts as that function, not as the whole package."""
    value: Any = None
    for instruction in instructions(code):
        if instruction.opname in ("LOAD_ATTR", "LOAD_METHOD") and isinstance(value, ModuleType):
            value = getattr(value, instruction.argval, None)
        elif instruction.opname != "EXTENDED_ARG":
            if value is not None:
                yield value
            value = namespace.get(instruction.argval) if instruction.opname == "LOAD_GLOBAL" else None


def _is_users(module: str) -> bool:
    """Whether code is from a notebook or a script, as opposed to Python or an installed package."""
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return module == "__main__" or not _is_installed(module, file)


def _attributes(kind: type) -> dict[str, Any]:
    """A class's methods and constants, without what Python keeps there for its own use."""
    return {
        name: part.value if isinstance(part, Enum) else part
        for name, part in vars(kind).items()
        if isinstance(part, FunctionType | staticmethod | classmethod)
        or not (re.fullmatch(r"_.*_|_abc_impl", name) or type(part).__name__ in ("member_descriptor", "_tuplegetter"))
    }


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
        inner = [str(value.dtype), value.shape, value.tolist()]
    elif isinstance(value, pd.DataFrame | pd.Series):
        table = pd.DataFrame(value)  # by position, since labels may repeat
        axes = [(list(axis.names), list(axis)) for axis in table.axes]
        inner = [axes, [(str(column.dtype), column.tolist()) for _, column in table.items()]]
    elif value is pd.NA or value is pd.NaT or isinstance(value, date | timedelta | re.Pattern):
        yield repr((value.pattern, value.flags) if isinstance(value, re.Pattern) else value)
    elif isinstance(value, staticmethod | classmethod):
        inner = [value.__func__]
    elif isinstance(value, property):
        inner = [value.fget, value.fset]
    elif isinstance(value, functools.cached_property):
        inner = [value.func]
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
        elif isinstance(value, ModuleType):
            inner = [_code_reached(*_whole(module))]
        elif module.partition(".")[0] == "reorderlib":
            yield repr(_code_reached(module))
        elif _is_users(module) and value not in open_functions:
            open_functions = (*open_functions, value)  # it may call itself
            if isinstance(value, FunctionType):
                enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
                used = list(_globals_used(value.__code__, value.__globals__))
                imported = _code_reached(*_imported_inside(value.__code__))
                inner = [value.__code__, value.__defaults__, value.__kwdefaults__, enclosed, used, imported]
            elif isinstance(value, type):
                inner = [value.__bases__, _attributes(value)]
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
