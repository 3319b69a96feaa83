"""Remembers the files to which `bench` printed or translated, so that they are not taken as a system's code.

Their content does not identify them, so each is recorded in the data cache with its size and mtime. After an
edit, such a file is the user's again.
"""

import os
import stat
from contextlib import suppress
from pathlib import Path

import psutil

from umtbench.common import locations

_STREAMS = (1, 2)


class PrintedFiles:
    """The files recorded so far, and the files that this process is printing to now."""

    def __init__(self) -> None:
        self._open = {_name(status) for status in (*_redirected(), *_copied_by_tee())}
        self._noted = {path.name for path in _folder().glob("*")}

    def __contains__(self, status: os.stat_result) -> bool:
        name = _name(status)
        return name in self._open or (name in self._noted and _note_of(name) == _state(status))


def note_file(status: os.stat_result) -> None:
    with suppress(OSError):  # Without the record, the worst result is a needless rerun.
        _folder().mkdir(parents=True, exist_ok=True)
        (_folder() / _name(status)).write_text(_state(status))


def note_redirected_output() -> None:
    """Record the files that stdout and stderr go to. Call this after the last output."""
    for status in _redirected():
        note_file(status)


def _redirected() -> list[os.stat_result]:
    statuses = []
    for descriptor in _STREAMS:
        with suppress(OSError):
            statuses.append(os.fstat(descriptor))
    return [status for status in statuses if stat.S_ISREG(status.st_mode) and status.st_nlink]


def _copied_by_tee() -> list[os.stat_result]:
    """Find the files that a `tee` in the same pipeline writes. It has the same parent as this process."""
    statuses = []
    with suppress(psutil.Error, OSError):
        for process in psutil.Process(os.getppid()).children():
            with suppress(psutil.Error, OSError):
                if process.name() == "tee":
                    statuses += [Path(file.path).stat() for file in process.open_files()]
    return statuses


def _note_of(name: str) -> str | None:
    with suppress(OSError):
        return (_folder() / name).read_text(errors="replace")
    return None


def _folder() -> Path:
    return locations.data_cache() / "printed"


def _name(status: os.stat_result) -> str:
    return f"{status.st_dev}-{status.st_ino}"


def _state(status: os.stat_result) -> str:
    return f"{status.st_size}-{status.st_mtime_ns}"
