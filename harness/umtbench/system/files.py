"""Finds the files that are part of a system. A change to one of them makes its jobs run again."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.common.names import escaped
from umtbench.system.command import named_paths
from umtbench.system.environment import local_environment
from umtbench.system.imports import unimported_modules
from umtbench.system.loader import System
from umtbench.system.sourcetree import Exclusions, Files, Tree, Walker, is_by_product, is_installed

MAX_NAMED_FILES = 20_000
_PROBE_SECONDS = 120
# This script prints where a package is, without importing it. A namespace package may have several folders.
_FIND_PACKAGE = """
import sys, os, importlib.util
spec = importlib.util.find_spec(sys.argv[1])
places = spec.submodule_search_locations or [spec.origin]
if spec.has_location and spec.submodule_search_locations:
    places = [os.path.dirname(spec.origin)]
sys.stdout.buffer.write(b"\\0" + os.fsencode(list(places)[0]))
"""


@dataclass(frozen=True)
class SystemFiles:
    """A system's files, by their names in the manifest. The manifest's own keys are hashed separately."""

    own: Tree
    depends: dict[str, Tree] = field(default_factory=dict)
    packages: dict[str, Tree] = field(default_factory=dict)
    assets: dict[str, Tree] = field(default_factory=dict)
    named: dict[str, Tree] = field(default_factory=dict)
    """Files and folders outside the system's own that a command names."""

    def by_name(self) -> Files:
        """Return all the files under relative names, which stay the same if the system's folder moves."""
        files = dict(self.own.files)
        for name, tree in (self.depends | self.packages | self.assets | self.named).items():
            files |= {os.path.normpath(f"{name}/{inner}"): path for inner, path in tree.files.items()}
        return {escaped(name): path for name, path in files.items()}


def find_files(
    system: System, private: Collection[Path], *, check_access: Callable[[Path], object] | None = None
) -> SystemFiles:
    """Find the system's files. `private` holds resolved paths that never belong to a system.

    Pass `check_access` for a system that runs in a container; it raises InputError for a file that the
    container may not read. Packages and outside paths are then left out, because the image provides them.
    """
    manifest, folder = system.manifest, system.folder

    def check(_: Tree, path: Path) -> None:
        if check_access:
            check_access(path)

    walker = Walker(folder, {*private, system.manifest_file}, Exclusions(folder, manifest.exclude), check)
    assets = {name: _listed_tree(system, walker, "assets", name) for name in manifest.assets}
    apart = {path.resolve() for path in (system.image_path, *(tree.root for tree in assets.values())) if path}
    files = SystemFiles(replace(walker, private={*walker.private, *apart}).tree(folder), assets=assets)
    for name in manifest.depends:
        if system.path(name).exists():
            if not system.path(name).is_relative_to(folder):
                files.depends[name] = _listed_tree(system, walker, "depends", name)
            elif system.path(name) != folder:
                paths = _listed_tree(system, walker, "depends", name).files.values()
                files.own.files.update({str(path.relative_to(folder)): path for path in paths})
        elif not check_access:
            files.packages[name] = walker.tree(find_package(system, "depends", name))
    for word, path in _paths_in_commands(system):
        if path.is_relative_to(folder) and not any(map(path.is_relative_to, files.own.traced)):
            _add_named(system, walker, files, path)
        elif not check_access and _is_input(system, walker, path):
            files.named[word] = replace(walker, check=_refuse_huge_folder).tree(path)
    for name, tree in files.packages.items():
        if is_installed(tree.root):  # The trace would not show that a new module has appeared there.
            continue
        callers = [path for path in files.by_name().values() if not path.is_relative_to(tree.root)]
        for module in unimported_modules(manifest, name, tree.files, callers):
            tree.traced.append(tree.files.pop(module))
    return files


def find_package(system: System, key: str, name: str, *, harness: bool = False) -> Path:
    """Return where the system's interpreter finds the package that the manifest names under `key`.

    With `harness`, the harness's interpreter is asked, so that no program of an untrusted system is run.
    """
    python = sys.executable if harness else system.python
    location = b""
    # A dotted name would make find_spec import the parent package.
    if name.isidentifier():
        try:
            done = subprocess.run(
                [python, *(["-P"] if harness else []), "-c", _FIND_PACKAGE, name],
                cwd=None if harness else system.folder,
                env=None if harness else local_environment(system.manifest),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_PROBE_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise InputError(f"{system.manifest_file}: python: cannot run {python}: {error}") from None
        location = done.stdout.partition(b"\0")[2]
    path = system.folder / os.fsdecode(location)
    if not location or not path.exists():
        raise InputError(
            f"{system.manifest_file}: {key}: '{name}' is neither a path from the system's folder "
            f"nor a top-level package that is installed for {python}"
        )
    return path.resolve()


def _listed_tree(system: System, walker: Walker, key: str, name: str) -> Tree:
    root = system.path(name)
    if not root.exists():
        raise InputError(f"{system.manifest_file}: {key}: there is no file or folder {root}")
    if root.is_relative_to(system.folder):
        _refuse_private(system, walker, root)
    return walker.tree(root, asset=key == "assets")


def _paths_in_commands(system: System) -> Iterator[tuple[str, Path]]:
    for command in system.manifest.commands.values():
        for word in named_paths(command):
            path = Path(os.path.normpath(system.folder / word))
            # A word may be too long for a path, and these functions never raise.
            if os.path.isfile(path) or os.path.isdir(path):  # noqa: PTH112, PTH113
                yield word, path


def _add_named(system: System, walker: Walker, files: SystemFiles, path: Path) -> None:
    """Add a file of the system's folder that a command names, even if it looks like a log or a cache."""
    in_asset = any(path.is_relative_to(tree.root) for tree in files.assets.values())
    known = str(path.relative_to(system.folder)) in (*files.own.files, system.manifest.FILE_NAME)
    if path.is_file() and not (known or in_asset or path in walker.exclusions):
        _refuse_private(system, walker, path)
        walker.add(files.own, path)


def _refuse_private(system: System, walker: Walker, path: Path) -> None:
    if path != system.manifest_file and walker.is_private(path.resolve()):
        raise InputError(
            f"{system.manifest_file}: {path} is the suite's data or was written by bench, and no job is "
            "given either; if the system needs this text and it holds no test, give the system its own copy"
        )


def _is_input(system: System, walker: Walker, path: Path) -> bool:
    """True if the command reads this path. A folder above the system, /tmp or the home folder is no input."""
    if path in walker.exclusions or is_by_product(path.name):
        return False
    if path.is_file():
        return True
    real = path.resolve()
    working_folders = (system.folder, Path.home(), Path(tempfile.gettempdir()).resolve())
    is_kernel_path = real.parts[1:2] in (("dev",), ("proc",), ("sys",))
    contains_working_folder = any(folder.is_relative_to(real) for folder in working_folders)
    return not (is_kernel_path or is_installed(real) or contains_working_folder)


def _refuse_huge_folder(tree: Tree, _: Path) -> None:
    if len(tree.files) == MAX_NAMED_FILES:
        raise InputError(
            f"a command names {tree.root}, which holds over {MAX_NAMED_FILES:,} files; list it under "
            "`assets` if the system reads it, or else under `exclude`"
        )
