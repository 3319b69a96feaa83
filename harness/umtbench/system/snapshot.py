"""A copy of a system as it was when a run began. Jobs run from it, so an edit does not reach them."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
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

LARGEST_COPY = 16 * 2**20
"""Of a file. An asset or a package is copied whole or not at all, so for those it is the total."""
MOST_COPIED = 128 * 2**20
"""In all, as each local command gets a copy of its own. A container is given the one copy."""

_NAME = re.compile(r"run-[0-9a-f]{32}")


@dataclass(frozen=True)
class Snapshot:
    system: System
    files: SystemFiles
    root: Path
    copied: frozenset[Path]
    """Any other file is used where it lies, and is checked before and after each command."""
    hashes: dict[str, str]
    """By the names of `files`."""
    variables: dict[str, str]
    """The values of the inherited variables that count."""

    @classmethod
    def take(cls, system: System, files: SystemFiles, place: Path, *, in_container: bool) -> Self:
        """In a new folder under `place`."""
        root, copied = place / uuid.uuid4().hex, _worth_copying(files, in_container=in_container)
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
        """The variables that the manifest sets or asks for, secrets aside."""
        return self.variables | self.system.manifest.env

    def copy_of(self, path: Path) -> Path:
        return placed_under(self.root / "files", path)

    def source(self, path: Path) -> Path:
        """Where a job finds this file."""
        return self.copy_of(path) if path in self.copied else path

    def holds(self, tree: Tree) -> bool:
        return self.copied.issuperset(tree.files.values())

    def in_place(self) -> dict[str, Path]:
        """The files that were not copied. Those in an outside folder are left out: a job may write there."""
        outside = {path for tree in self.files.named.values() if tree.folders for path in tree.files.values()}
        files = self.files.by_name().items()
        return {name: path for name, path in files if path not in self.copied and path not in outside}

    def changed(self) -> list[str]:
        """The names of the files in place that are no longer as they were."""

        def differs(name: str, path: Path) -> bool:
            try:
                return hash_of(path) != self.hashes[name]
            except InputError:
                return True

        return [name for name, path in self.in_place().items() if differs(name, path)]


def placed_under(root: Path, path: Path) -> Path:
    """Where an absolute path would lie if `root` were the top of the file system."""
    return root / path.relative_to(path.anchor)


@contextmanager
def snapshot_folder(parent: Path, *, keep: bool = False) -> Iterator[Path]:
    """A folder for one run's snapshots. They may hold a system's private files, so it is deleted at the end.

    With `keep` it stays for jobs that start later, until `remove_unused` is called.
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


def _worth_copying(files: SystemFiles, *, in_container: bool) -> set[Path]:
    def reached_from_folder(trees: dict[str, Tree]) -> list[Tree]:
        """A local command would not find the copy of what it names by an absolute path."""
        return [tree for name, tree in trees.items() if in_container or not name.startswith(("/", "~"))]

    # What is installed finds its libraries by where it lies, so it is not copied.
    named = [t for t in reached_from_folder(files.named) if not (t.folders or is_installed(t.root))]
    code = [files.own, *reached_from_folder(files.depends), *named]
    packages = [tree for tree in files.packages.values() if not is_installed(tree.root)]
    groups = [[path] for tree in code for path in tree.files.values()]
    groups += [list(tree.files.values()) for tree in (*reached_from_folder(files.assets), *packages)]

    copied: set[Path] = set()
    total = 0
    for size, group in sorted((sum(path.stat().st_size for path in group), group) for group in groups):
        total += size
        if size > LARGEST_COPY or (total > MOST_COPIED and not in_container):
            break
        # A script that is a link looks for its modules beside the file that it leads to.
        if in_container or not any(map(os.path.islink, group)):
            copied.update(group)
    return copied
