"""Hashes of files that may change. A large file is read once for each state that it is in."""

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
    """It differs after any write to the file, and is empty if there is no file.

    A program can set the time of modification back, but not the time of the last change of status.
    """
    try:
        stat = os.stat(path)  # noqa: PTH116 (a Path for each of thousands of files is slow)
    except (OSError, ValueError):
        return ""
    return f"{stat.st_size}-{stat.st_mtime_ns}-{stat.st_ctime_ns}-{stat.st_ino}"


class Signature(NamedTuple):
    """The fields of what `signature` gives. Times are in nanoseconds."""

    size: int
    modified: int
    status_changed: int
    inode: int

    @classmethod
    def parse(cls, state: str) -> "Signature | None":
        """None if there was no file. A time before 1970 is negative."""
        return cls(*map(int, re.split(r"(?<=\d)-", state))) if state else None


def hash_of(path: Path) -> str:
    """As `digest.of_file`. The hashes of large files are kept in the data cache, for later runs."""
    state = signature(path)
    if known := _known.get((path, state)):
        return known
    if not state or not _is_settled(path):
        return digest.of_file(path)
    large = path.stat().st_size >= _STORED_FROM_BYTES
    found = _stored_hash(path, state) if large else digest.of_file(path)
    _known[path, state] = found
    return found


def _is_settled(path: Path) -> bool:
    """Two writes within one tick of the file system's clock could leave the same signature."""
    changed = path.stat().st_ctime_ns
    tick = 2 * 10**9 if changed % 10**9 == 0 else 2 * 10**7
    return time.time_ns() - changed > tick


def _stored_hash(path: Path, state: str) -> str:
    entry = locations.data_cache() / "hashes" / digest.of_values(os.fsencode(path.resolve()).hex())
    with suppress(OSError):
        stored_state, _, stored = entry.read_text(errors="replace").partition(" ")
        if stored_state == state and len(stored) == digest.LENGTH:
            return stored
    found = digest.of_file(path)
    # A cache that cannot be written costs only time.
    with suppress(OSError), replacing(entry, durable=False) as stream:
        stream.write(f"{state} {found}".encode())
    return found
