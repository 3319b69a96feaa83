"""The record of what one command used outside its snapshot: modules, packages, programs and files."""

import os
import stat
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from pydantic import Field

from umtbench.common import digest
from umtbench.common.errors import InputError
from umtbench.common.file_hashes import hash_of, known_hash
from umtbench.common.records import Record
from umtbench.system.loader import System
from umtbench.system.sourcetree import (
    Exclusions,
    holds_results,
    is_by_product,
    is_installed,
    written_by_harness,
)

CHANGED = "changed"
"""Replaces the hash of a file that changed while a command used it. No file ever matches it."""
KEPT_PATHS = 2**14
"""All commands use nearly the same files, so what follows from a file's name alone is kept."""
_SMALL_BYTES = 2**20


class Dependencies(Record):
    """All paths are absolute, and encoded with `encode_path`."""

    folder: str
    prefix: str
    """The system's folder and the harness's Python environment, when the command ran."""
    files: dict[str, str | None] = Field(default_factory=dict)
    """The hash of each file that was read, or None if the command looked for it and it did not exist."""
    tested: dict[str, str | None] = Field(default_factory=dict)
    """The `hash_of_status` of each file or folder that the command asked about but did not read."""
    folders: dict[str, list[str]] = Field(default_factory=dict)
    """The names in each folder that the command listed."""
    programs: dict[str, str | None] = Field(default_factory=dict)
    """The path of each program that was looked up in PATH."""
    written: list[str] = Field(default_factory=list)
    """The files that the command both wrote and read, such as its cache of downloads."""

    def changed_files(self, system: System, names: Collection[str]) -> Iterator[Path]:
        """Yield the changed files, among the entries of `files` that are in `names`."""
        for name in names:
            yield from _differing(self._possible_paths(name, system), self.files[name], hash_if_exists)

    def changed_programs(self, system: System) -> Iterator[Path]:
        for name, then in self.programs.items():
            now = system.which(decode_path(name))
            is_same = Path(now) in self._possible_paths(then, system) if now and then else now == then
            if not is_same:
                yield Path(now or decode_path(name))

    def changed_listings(self, system: System, written: Collection[str]) -> Iterator[Path]:
        """Yield the listed folders whose entries have changed, and the `tested` files that have changed."""
        for name in self.folders.keys() - written:
            folder = self._possible_paths(name, system)[-1]
            then, now = set(self.folders[name]), set(names_in(folder, system))
            if then - now or not all(_is_output(folder / decode_path(new)) for new in now - then):
                yield folder
        for name in self.tested.keys() - written:
            yield from _differing(self._possible_paths(name, system), self.tested[name], hash_of_status)

    def _possible_paths(self, name: str, system: System) -> list[Path]:
        return _moved_paths(name, (self.prefix, self.folder), sys.prefix, system.folder)


@lru_cache(maxsize=KEPT_PATHS)
def _moved_paths(name: str, then: tuple[str, str], prefix_now: str, folder_now: Path) -> list[Path]:
    """Return where a file may be now. If the system has moved, the file may have moved with it."""
    path, prefix, folder = (Path(decode_path(text)) for text in (name, *then))
    if path.is_relative_to(prefix) and not folder.is_relative_to(prefix):
        return [prefix_now / path.relative_to(prefix)]
    if folder == folder_now:
        return [path]
    return [path, Path(os.path.normpath(folder_now / os.path.relpath(path, folder)))]


def _differing(paths: list[Path], expected: str | None, hash_now: Callable[[Path], str | None]) -> set[Path]:
    existing = {path: now for path in paths if (now := hash_now(path))}
    differing = {path for path, now in existing.items() if now != expected}
    if expected and paths[-1] not in existing and not (existing and _stays_in_place(paths[0])):
        differing.add(paths[-1])
    return differing


def _stays_in_place(path: Path) -> bool:
    """True for a program or an installed module. Any other file must move together with the system."""
    return "bin" in path.parts or path.is_relative_to("/usr") or is_installed(path)


def names_in(folder: Path, system: System) -> list[str]:
    exclusions, paths = Exclusions(system.folder, system.manifest.exclude), []
    with suppress(OSError):
        paths = [path for path in folder.iterdir() if not (is_by_product(path.name) or path in exclusions)]
    return sorted(encode_path(path.name) for path in paths)


def _is_output(path: Path) -> bool:
    """True if the harness wrote this file, or everything in this folder."""
    if holds_results(path) or written_by_harness(path):
        return True
    with suppress(OSError):
        entries = [] if path.is_symlink() else list(path.iterdir())
        return bool(entries) and all(map(_is_output, entries))
    return False


def hash_of_status(path: Path) -> str | None:
    """Hash what a program can learn about a path without reading it. Return None if it does not exist.

    `make` and `cp -u` use a file's time. For a small file the content is hashed, so `touch` is no change.
    """
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(status.st_mode):
        return digest.of_values(link_targets(path))
    is_small = status.st_size < _SMALL_BYTES
    content = hash_if_exists(path) if is_small else [status.st_size, status.st_mtime_ns]
    return digest.of_values(link_targets(path), content)


def link_targets(path: Path) -> list[str]:
    """Return the target of each link along this path."""
    return [encode_path(part.readlink()) for part in (path, *path.parents) if part.is_symlink()]


def hash_if_exists(path: Path) -> str | None:
    if known := known_hash(path):
        return known
    with suppress(InputError):
        return hash_of(path) if os.path.isfile(path) else None  # noqa: PTH113 (it never raises)
    return None


def encode_path(path: Path | str) -> str:
    """JSON cannot hold a name that is not UTF-8, so each byte is stored as one character."""
    return os.fsencode(path).decode("latin-1")


def decode_path(name: str) -> str:
    return os.fsdecode(name.encode("latin-1"))
