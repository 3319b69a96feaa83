"""What one command really used outside its snapshot: modules, packages, programs and files."""

import os
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from umtbench import digest
from umtbench.errors import InputError
from umtbench.file_hashes import hash_of
from umtbench.records import Record
from umtbench.system.loader import System
from umtbench.system.sourcetree import Exclusions, is_by_product, is_installed

CHANGED = "changed"
"""In place of the hash of a file that changed while a command used it. No file ever matches it."""


class Dependencies(Record):
    """Paths are absolute, and are in the form that `stored` gives."""

    folder: str
    prefix: str
    """Where the system's folder and the harness's Python environment were."""
    files: dict[str, str | None] = Field(default_factory=dict)
    """The hash of each, or None if the command looked for it and found none."""
    tested: dict[str, bool] = Field(default_factory=dict)
    """For each file that it only tested for, whether it was there."""
    folders: dict[str, str] = Field(default_factory=dict)
    """For each that it listed, a hash of the names in it."""
    programs: dict[str, str | None] = Field(default_factory=dict)
    """By name: where PATH led."""
    written: list[str] = Field(default_factory=list)
    """What it both wrote and read, such as its cache of downloads."""

    def changed_files(self, system: System, names: Collection[str]) -> Iterator[Path]:
        """`names` says which of `files` to check."""
        for name in names:
            places = self._places(name, system)
            found = {place: now for place in places if (now := hash_if_there(place))}
            yield from (place for place, now in found.items() if now != self.files[name])
            if self.files[name] and _is_gone(places, found):
                yield places[-1]

    def changed_programs(self, system: System) -> Iterator[Path]:
        for name, located in self.programs.items():
            now = system.which(restored(name))
            if (now and Path(now)) not in (self._places(located, system) if located else [None]):
                yield Path(now or restored(name))

    def changed_listings(self, system: System, written: Collection[str]) -> Iterator[Path]:
        """The folders that have other entries, and the files of `tested` that have come or gone."""
        for name in self.folders.keys() - written:
            folder = self._places(name, system)[-1]
            if hash_of_listing(folder, system) != self.folders[name]:
                yield folder
        for name in self.tested.keys() - written:
            places = self._places(name, system)
            found = list(filter(os.path.isfile, places))
            if not self.tested[name]:
                yield from found
            elif _is_gone(places, found):
                yield places[-1]

    def _places(self, name: str, system: System) -> list[Path]:
        """Where a file may be now. If the system has moved, its neighbours may have moved with it or not."""
        path, prefix, folder = (Path(restored(each)) for each in (name, self.prefix, self.folder))
        if path.is_relative_to(prefix) and not folder.is_relative_to(prefix):
            return [sys.prefix / path.relative_to(prefix)]
        if folder == system.folder:
            return [path]
        return [path, Path(os.path.normpath(system.folder / os.path.relpath(path, folder)))]


def _is_gone(places: list[Path], found: Collection[Path]) -> bool:
    """A neighbour must have moved with the system. A program or an installed package need not have."""
    if places[-1] in found:
        return False
    return not (found and ("bin" in places[0].parts or is_installed(places[0])))


def hash_of_listing(folder: Path, system: System) -> str:
    exclusions, paths = Exclusions(system.folder, system.manifest.exclude), []
    with suppress(OSError):
        paths = [path for path in folder.iterdir() if not (is_by_product(path.name) or path in exclusions)]
    return digest.of_values(sorted(stored(path.name) for path in paths))


def hash_if_there(path: Path) -> str | None:
    with suppress(InputError):
        return hash_of(path) if os.path.isfile(path) else None  # noqa: PTH113 (it never raises)
    return None


def stored(path: Path | str) -> str:
    """JSON cannot hold a name that is not UTF-8, so each byte is stored as one character."""
    return os.fsencode(path).decode("latin-1")


def restored(name: str) -> str:
    return os.fsdecode(name.encode("latin-1"))
