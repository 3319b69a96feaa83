"""Detects a full disk, and measures the space that a job takes."""

import errno
import os
import shutil
from contextlib import suppress
from pathlib import Path

from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job

_FULL_BYTES = 2**18
_MESSAGES = [os.strerror(number) for number in (errno.ENOSPC, errno.EDQUOT)]


def is_disk_full(folder: Path) -> bool:
    usage = shutil.disk_usage(folder)  # Some file systems report a total of 0.
    if os.geteuid() == 0:  # Root may also fill the reserved blocks.
        return 0 < usage.total < usage.used + _FULL_BYTES
    return usage.total > 0 and usage.free < _FULL_BYTES


def mentions_full_disk(message: str) -> bool:
    return any(words in message for words in _MESSAGES)


def bytes_used(job: Job, folder: ResultsFolder) -> int:
    """Return the size of a job's model, logs and caches."""
    size = 0
    for top in (folder.training(job.training), *map(folder.cache, job.caches)):
        for path in (Path(parent, name) for parent, _, files in os.walk(top) for name in files):
            with suppress(OSError):
                size += path.lstat().st_size
    return size
