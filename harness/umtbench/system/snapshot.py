"""A copy of a system, taken when a run starts. Jobs run from the copy, so later edits do not affect them."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

from umtbench.common import digest, locks
from umtbench.common.errors import InputError
from umtbench.common.file_hashes import hash_of
from umtbench.common.folders import remove_folder
from umtbench.system.environment import counted_variables
from umtbench.system.files import SystemFiles
from umtbench.system.loader import System
from umtbench.system.sourcetree import Tree, is_installed

# The largest file that is copied. An asset or a package is copied whole or not at all, within the same limit.
LARGEST_COPY = 16 * 2**20
# The limit on a whole snapshot for local runs, where every command gets its own copy of the snapshot.
MOST_COPIED = 128 * 2**20

_NAME = re.compile(r"run-[0-9a-f]{32}")


@dataclass(frozen=True)
class Snapshot:
    system: System
    files: SystemFiles
    root: Path
    copied: frozenset[Path]
    """The copied files. Any other file is used in place, and is checked before and after each command."""
    hashes: dict[str, str]
    """The hash of each file, under its name in `files.by_name()`."""
    variables: dict[str, str]
    """The values of the inherited variables that are part of the system's identity."""

    @classmethod
    def take(cls, system: System, files: SystemFiles, place: Path, *, in_container: bool) -> Self:
        """Copy the system to a new folder under `place`, and hash its files."""
        root, copied = place / uuid.uuid4().hex, _files_to_copy(files, in_container=in_container)
        root.mkdir(parents=True)
        variables = counted_variables(system.manifest, in_container=in_container)
        snapshot = cls(system, files, root, frozenset(copied), {}, variables)
        for tree in (*files.assets.values(), *files.packages.values()):
            for folder in tree.folders if snapshot.holds(tree) else ():
                snapshot.copy_of(folder).mkdir(parents=True, exist_ok=True)
        for path in copied:
            snapshot.copy_of(path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, snapshot.copy_of(path))
        for name, path in files.by_name().items():
            snapshot.hashes[name] = (
                digest.of_file(snapshot.copy_of(path)) if path in copied else hash_of(path)
            )
        return snapshot

    @property
    def code(self) -> str:
        return digest.of_values(self.hashes)

    @property
    def variable_hashes(self) -> dict[str, str]:
        return {name: digest.of_values(name, ascii(value)) for name, value in self.variables.items()}

    def environment(self) -> dict[str, str]:
        """Return the variables that the manifest sets or asks for, without its secrets."""
        return self.variables | self.system.manifest.env

    def copy_of(self, path: Path) -> Path:
        return placed_under(self.root / "files", path)

    def source(self, path: Path) -> Path:
        """Return the path at which a job finds this file."""
        return self.copy_of(path) if path in self.copied else path

    def holds(self, tree: Tree) -> bool:
        return self.copied.issuperset(tree.files.values())

    def in_place(self) -> dict[str, Path]:
        """Return the files that were not copied, except in outside folders, where a job may write."""
        outside = {path for tree in self.files.named.values() if tree.folders for path in tree.files.values()}
        files = self.files.by_name().items()
        return {name: path for name, path in files if path not in self.copied and path not in outside}

    def changed(self) -> list[str]:
        """Return the names of the files that were not copied and have changed since the snapshot."""

        def differs(name: str, path: Path) -> bool:
            try:
                return hash_of(path) != self.hashes[name]
            except InputError:
                return True

        return [name for name, path in self.in_place().items() if differs(name, path)]


@lru_cache(maxsize=2**12)
def _below_top(path: Path) -> Path:
    return path.relative_to(path.anchor)


def placed_under(root: Path, path: Path) -> Path:
    """Return where an absolute path would be if `root` were the top of the file system."""
    return root / _below_top(path)


@contextmanager
def snapshot_folder(parent: Path, *, keep: bool = False) -> Iterator[Path]:
    """Make a folder for one run's snapshots, and delete it at the end, because it may hold private files.

    With `keep`, the folder stays for jobs that start later, until `remove_unused` is called.
    """
    if not keep:
        remove_unused(parent)
    folder = parent / f"run-{uuid.uuid4().hex}"
    with locks.acquire(parent / "lock"):
        lock = locks.acquire(folder / "lock")
    try:
        with lock:
            yield folder
    finally:
        if not keep:
            remove_folder(folder)


def remove_unused(parent: Path) -> None:
    """Delete the snapshots of runs that have ended or were killed."""
    with locks.acquire(parent / "lock"):
        for folder in (path for path in parent.iterdir() if _NAME.fullmatch(path.name)):
            with suppress(BlockingIOError):
                locks.acquire(folder / "lock", wait=False).close()
                remove_folder(folder)


def _files_to_copy(files: SystemFiles, *, in_container: bool) -> set[Path]:
    def copyable(trees: dict[str, Tree]) -> list[Tree]:
        """Leave out trees that a local command names by an absolute path: it would not find their copies."""
        return [tree for name, tree in trees.items() if in_container or not name.startswith(("/", "~"))]

    # An installed program finds its libraries relative to its own path, so it is not copied.
    named = [tree for tree in copyable(files.named) if not (tree.folders or is_installed(tree.root))]
    code = [files.own, *copyable(files.depends), *named]
    packages = [tree for tree in files.packages.values() if not is_installed(tree.root)]
    groups = [[path] for tree in code for path in tree.files.values()]
    groups += [list(tree.files.values()) for tree in (*copyable(files.assets), *packages)]

    copied: set[Path] = set()
    total = 0
    for size, group in sorted((sum(path.stat().st_size for path in group), group) for group in groups):
        total += size
        if size > LARGEST_COPY or (total > MOST_COPIED and not in_container):
            break
        # A script that is a link looks for its modules beside the link's target, so it is not copied.
        if in_container or not any(map(os.path.islink, group)):
            copied.update(group)
    return copied
