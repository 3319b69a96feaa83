"""Files that hold what a command printed or translated, which nothing in their text shows.

Each is noted in the data cache with its size and time, so a file that is later edited is the user's again.
"""

import os
import stat
from contextlib import suppress
from pathlib import Path

import psutil

from umtbench.common import locations

_STREAMS = (1, 2)


class PrintedFiles:
    """Those noted so far, and those that this process is printing to."""

    def __init__(self) -> None:
        self._open = {_name(status) for status in (*_redirected(), *_copied_by_tee())}
        self._noted = {path.name for path in _folder().glob("*")}

    def __contains__(self, status: os.stat_result) -> bool:
        name = _name(status)
        return name in self._open or (name in self._noted and _note_of(name) == _state(status))


def note_file(status: os.stat_result) -> None:
    with suppress(OSError):  # Without the note, the file only counts as part of a system.
        _folder().mkdir(parents=True, exist_ok=True)
        (_folder() / _name(status)).write_text(_state(status))


def note_redirected_output() -> None:
    """Call this when all is printed."""
    for status in _redirected():
        note_file(status)


def _redirected() -> list[os.stat_result]:
    statuses = []
    for descriptor in _STREAMS:
        with suppress(OSError):
            statuses.append(os.fstat(descriptor))
    return [status for status in statuses if stat.S_ISREG(status.st_mode) and status.st_nlink]


def _copied_by_tee() -> list[os.stat_result]:
    """A shell starts every command of a pipeline, so a `tee` after this one has the same parent."""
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
