"""What one command really used outside its snapshot: modules, packages, programs and files."""

import os
import stat
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from umtbench.common import digest
from umtbench.common.errors import InputError
from umtbench.common.file_hashes import hash_of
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
"""In place of the hash of a file that changed while a command used it. No file ever matches it."""
_SMALL_BYTES = 2**20


class Dependencies(Record):
    """Paths are absolute, and are in the form that `stored` gives."""

    folder: str
    prefix: str
    """Where the system's folder and the harness's Python environment were."""
    files: dict[str, str | None] = Field(default_factory=dict)
    """The hash of each, or None if the command looked for it and found none."""
    tested: dict[str, str | None] = Field(default_factory=dict)
    """For each file or folder that it only asked about, what `hash_of_status` gave."""
    folders: dict[str, list[str]] = Field(default_factory=dict)
    """For each that it listed, the names in it."""
    programs: dict[str, str | None] = Field(default_factory=dict)
    """By name: where PATH led."""
    written: list[str] = Field(default_factory=list)
    """What it both wrote and read, such as its cache of downloads."""

    def changed_files(self, system: System, names: Collection[str]) -> Iterator[Path]:
        """`names` says which of `files` to check."""
        for name in names:
            yield from _differing(self._places(name, system), self.files[name], hash_if_there)

    def changed_programs(self, system: System) -> Iterator[Path]:
        for name, located in self.programs.items():
            now = system.which(restored(name))
            if (now and Path(now)) not in (self._places(located, system) if located else [None]):
                yield Path(now or restored(name))

    def changed_listings(self, system: System, written: Collection[str]) -> Iterator[Path]:
        """The folders that have other entries, and the files of `tested` that are no longer the same."""
        for name in self.folders.keys() - written:
            folder = self._places(name, system)[-1]
            then, now = set(self.folders[name]), set(names_in(folder, system))
            if then - now or not all(_is_output(folder / restored(new)) for new in now - then):
                yield folder
        for name in self.tested.keys() - written:
            yield from _differing(self._places(name, system), self.tested[name], hash_of_status)

    def _places(self, name: str, system: System) -> list[Path]:
        """Where a file may be now. If the system has moved, its neighbours may have moved with it or not."""
        path, prefix, folder = (Path(restored(each)) for each in (name, self.prefix, self.folder))
        if path.is_relative_to(prefix) and not folder.is_relative_to(prefix):
            return [sys.prefix / path.relative_to(prefix)]
        if folder == system.folder:
            return [path]
        return [path, Path(os.path.normpath(system.folder / os.path.relpath(path, folder)))]


def _differing(places: list[Path], expected: str | None, hash_now: Callable[[Path], str | None]) -> set[Path]:
    found = {place: now for place in places if (now := hash_now(place))}
    differing = {place for place, now in found.items() if now != expected}
    if expected and places[-1] not in found and not (found and _stays_in_place(places[0])):
        differing.add(places[-1])
    return differing


def _stays_in_place(path: Path) -> bool:
    """A neighbour must have moved with the system. A program or an installed module need not have."""
    return "bin" in path.parts or path.is_relative_to("/usr") or is_installed(path)


def names_in(folder: Path, system: System) -> list[str]:
    exclusions, paths = Exclusions(system.folder, system.manifest.exclude), []
    with suppress(OSError):
        paths = [path for path in folder.iterdir() if not (is_by_product(path.name) or path in exclusions)]
    return sorted(stored(path.name) for path in paths)


def _is_output(path: Path) -> bool:
    """Whether the harness wrote this file, or all that this folder holds."""
    if holds_results(path) or written_by_harness(path):
        return True
    with suppress(OSError):
        entries = [] if path.is_symlink() else list(path.iterdir())
        return bool(entries) and all(map(_is_output, entries))
    return False


def hash_of_status(path: Path) -> str | None:
    """Of what a program can learn without reading it. None if it does not exist.

    `make` and `cp -u` go by a file's time. A small file's content stands for that, so `touch` is no change.
    """
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(status.st_mode):
        return digest.of_values(link_targets(path))
    small = status.st_size < _SMALL_BYTES
    content = hash_if_there(path) if small else [status.st_size, status.st_mtime_ns]
    return digest.of_values(link_targets(path), content)


def link_targets(path: Path) -> list[str]:
    """Where each link on this path leads."""
    return [stored(place.readlink()) for place in (path, *path.parents) if place.is_symlink()]


def hash_if_there(path: Path) -> str | None:
    with suppress(InputError):
        return hash_of(path) if os.path.isfile(path) else None  # noqa: PTH113 (it never raises)
    return None


def stored(path: Path | str) -> str:
    """JSON cannot hold a name that is not UTF-8, so each byte is stored as one character."""
    return os.fsencode(path).decode("latin-1")


def restored(name: str) -> str:
    return os.fsdecode(name.encode("latin-1"))
