"""An image's files in a folder of this machine. The image's links are never followed out of that folder."""

import filecmp
import os
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from umtbench.common import digest
from umtbench.common.file_hashes import hash_of
from umtbench.runtimes.containers.files import entries_under

_MAX_LINKS = 40  # As in Linux.
_BUILD_DATE = ".singularity.d/labels.json"


@dataclass(frozen=True)
class RootfsReader:
    rootfs: Path
    name: str
    workdir: str
    search_path: str

    def has(self, path: str) -> bool:
        return locate(self.rootfs, path) is not None

    def differs(self, path: str, file: Path) -> bool:
        located = locate(self.rootfs, path)
        return located is None or not filecmp.cmp(located, file, shallow=False)


def locate(rootfs: Path, path: str) -> Path | None:
    """Return where a path of the image is on this machine, or None if the image lacks it."""
    place, parts, links = rootfs, list(PurePosixPath(path).parts), 0
    while parts:
        part = parts.pop(0)
        if part.startswith("/"):
            place = rootfs
        elif part == "..":
            place = place if place == rootfs else place.parent
        elif not os.path.lexists(place / part) or links > _MAX_LINKS:
            return None
        elif (place / part).is_symlink():
            parts[:0] = (place / part).readlink().parts
            links += 1
        else:
            place /= part
    return place


def hash_of_folder(rootfs: Path) -> str:
    """Hash the names, contents, links and permissions to execute. Owners and times do not count."""

    def describe(entry: Path) -> object:
        if entry.is_symlink():
            return ascii(str(entry.readlink()))
        return [hash_of(entry), bool(entry.stat().st_mode & 0o100)] if entry.is_file() else None

    entries = (entry for entry in entries_under(rootfs) if entry != rootfs / _BUILD_DATE)
    return digest.of_values({ascii(str(entry.relative_to(rootfs))): describe(entry) for entry in entries})


def count_files(rootfs: Path) -> int:
    return sum(len(folders) + len(files) for _, folders, files in os.walk(rootfs))
