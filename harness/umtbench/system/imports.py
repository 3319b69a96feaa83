"""Finds the modules of a package that a system cannot import, so that an edit to them retrains nothing.

The search follows `import` statements, also those inside functions. If the system might reach the package in
any other way, such as from a shell script, every module is taken as imported.
"""

import ast
import importlib.util
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from umtbench.system.manifest import Manifest
from umtbench.system.sourcetree import Files

_MAX_SCRIPT_BYTES = 2**20  # A larger file is data.
_DYNAMIC_IMPORT = re.compile(rb"""\b(import_module|__import__|run_module|pkgutil)\b|["']-m["']""")


class _UnknownImports(Exception):
    """The source does not show which modules are imported."""


def unimported_modules(manifest: Manifest, package: str, files: Files, callers: Iterable[Path]) -> set[str]:
    """Return the names in `files`, the package's files, of the modules that `callers` cannot import.

    `callers` are all the other files of the system.
    """
    modules = {_module_name(package, name): name for name in files if name.endswith(".py")}
    imported: set[str] = set()
    try:
        pending = [*_modules_in_commands(manifest, package)]
        pending += [module for path in callers for module in _modules_in_caller(path, package)]
        while pending:
            module = pending.pop()
            if module and module not in imported:
                imported.add(module)
                pending.append(module.rpartition(".")[0])
                if module in modules:
                    parent = ".".join([package, *Path(modules[module]).parent.parts])
                    pending += _modules_in_source(files[modules[module]].read_bytes(), parent)
    except _UnknownImports:
        return set()
    if package not in imported:  # The system uses the package through code that was not searched.
        return set()
    return {name for module, name in modules.items() if module not in imported}


def _module_name(package: str, file_name: str) -> str:
    return ".".join([package, *Path(file_name).with_suffix("").parts]).removesuffix(".__init__")


def _modules_in_commands(manifest: Manifest, package: str) -> Iterator[str]:
    for command in manifest.commands.values():
        if command[0] != "{python}":
            raise _UnknownImports
        for option, word in pairwise(command):
            if option == "-m":
                yield from (word, f"{word}.__main__")
            elif package in word:
                raise _UnknownImports


def _modules_in_caller(path: Path, package: str) -> list[str]:
    is_python = path.suffix == ".py"
    if not is_python and path.stat().st_size > _MAX_SCRIPT_BYTES:
        return []
    source, name = path.read_bytes(), package.encode()
    if is_python and _DYNAMIC_IMPORT.search(source):
        raise _UnknownImports
    if name not in source:
        return []
    if re.search(rb"-m\W+%s\b" % name, source):
        raise _UnknownImports
    # A library may import a module that a string or a configuration file names.
    named = [match.decode() for match in re.findall(rb"\b%s(?:\.\w+)+" % name, source)]
    if is_python:
        return named + _modules_in_source(source, parent=None)
    if re.search(rb"\b(import|from)\s+%s\b" % name, source):
        raise _UnknownImports
    return named


def _modules_in_source(source: bytes, parent: str | None) -> list[str]:
    """Return every dotted name that may be an imported module. Relative imports start at `parent`."""
    if _DYNAMIC_IMPORT.search(source):
        raise _UnknownImports
    modules = []
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                modules += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and (parent or not node.level):
                module = importlib.util.resolve_name("." * node.level + (node.module or ""), parent)
                if node.names[0].name == "*":  # A package's `__all__` may name its modules.
                    raise _UnknownImports
                modules += [f"{module}.{alias.name}" for alias in node.names]
    except (SyntaxError, ValueError, ImportError, RecursionError):
        raise _UnknownImports from None
    return modules
