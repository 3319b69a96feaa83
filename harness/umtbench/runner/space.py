"""Noticing that a job met a full disk, and giving its space back."""

import errno
import os
import shutil
from contextlib import suppress
from pathlib import Path

from umtbench.common import locks
from umtbench.common.folders import remove_folder
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job

_FULL_BYTES = 2**18
_MESSAGES = [os.strerror(number) for number in (errno.ENOSPC, errno.EDQUOT)]


def is_full(folder: Path) -> bool:
    """Some file systems report no size at all."""
    usage = shutil.disk_usage(folder)
    if os.geteuid() == 0:  # It may also fill the blocks that are reserved.
        return 0 < usage.total < usage.used + _FULL_BYTES
    return usage.total > 0 and usage.free < _FULL_BYTES


def says_full(message: str) -> bool:
    return any(words in message for words in _MESSAGES)


def space_taken(job: Job, folder: ResultsFolder) -> int:
    """In bytes, by its model and its caches."""
    size = 0
    for top in (folder.training(job.training), folder.cache(job.cache)):
        for path in (Path(place, name) for place, _, files in os.walk(top) for name in files):
            with suppress(OSError):
                size += path.lstat().st_size
    return size


def empty_cache(job: Job, folder: ResultsFolder) -> bool:
    """Empty the `{cache}` of its training, unless a job is using it."""
    if not folder.cache(job.cache).exists():
        return True
    try:
        with locks.acquire(folder.cache_lock(job.cache), wait=False):
            remove_folder(folder.cache(job.cache))
    except BlockingIOError:
        return False
    return True
