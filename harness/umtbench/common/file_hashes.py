"""Cached hashes of files. A large file is read again only after it has changed."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from umtbench.common import digest, locations
from umtbench.common.atomic import replacing

_STORED_FROM_BYTES = 2**20

_known: dict[tuple[Path, str], str] = {}


def signature(path: Path | str) -> str:
    """Return a string that changes after any write to the file, or "" if there is no file.

    It includes the ctime, because a program can set the mtime back but cannot set the ctime.
    """
    try:
        stat = os.stat(path)  # noqa: PTH116 (a Path for each of thousands of files is slow)
    except (OSError, ValueError):
        return ""
    return f"{stat.st_size}-{stat.st_mtime_ns}-{stat.st_ctime_ns}-{stat.st_ino}"


class Signature(NamedTuple):
    """The fields of a file's `signature`. Times are in nanoseconds."""

    size: int
    modified: int
    status_changed: int
    inode: int

    @classmethod
    def parse(cls, state: str) -> "Signature | None":
        """Return None for an empty signature. A time before 1970 is negative."""
        return cls(*map(int, re.split(r"(?<=\d)-", state))) if state else None


def known_hash(path: Path) -> str | None:
    """Return the hash if `hash_of` has read the file, and the file has not changed since."""
    return _known.get((path, signature(path)))


def hash_of(path: Path) -> str:
    """Return `digest.of_file(path)`. The hashes of large files are kept in the data cache, for later runs."""
    state = signature(path)
    if known := _known.get((path, state)):
        return known
    if not state or not _is_settled(path):
        return digest.of_file(path)
    large = path.stat().st_size >= _STORED_FROM_BYTES
    _known[path, state] = _stored_hash(path, state) if large else digest.of_file(path)
    return _known[path, state]


def _is_settled(path: Path) -> bool:
    """True if the last write is over one clock tick old. Two writes in a tick may share a signature."""
    changed = path.stat().st_ctime_ns
    tick = 2 * 10**9 if changed % 10**9 == 0 else 2 * 10**7
    return time.time_ns() - changed > tick


def _stored_hash(path: Path, state: str) -> str:
    entry = locations.data_cache() / "hashes" / digest.of_values(os.fsencode(path.resolve()).hex())
    with suppress(OSError):
        stored_state, _, stored = entry.read_text(errors="replace").partition(" ")
        if stored_state == state and len(stored) == digest.LENGTH:
            return stored
    file_hash = digest.of_file(path)
    # If the cache cannot be written, the next run is only slower.
    with suppress(OSError), replacing(entry, durable=False) as stream:
        stream.write(f"{state} {file_hash}".encode())
    return file_hash
