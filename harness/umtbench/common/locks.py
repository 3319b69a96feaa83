"""Locks that a child process can inherit, and that the kernel releases when the last holder dies."""

import fcntl
from pathlib import Path
from typing import BinaryIO


def acquire(path: Path, *, wait: bool = True, shared: bool = False) -> BinaryIO:
    """Lock `path` until the file returned is closed. Without `wait`, raise BlockingIOError if it is held."""
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("a+b")  # On NFS, a shared lock needs reading and an exclusive one writing.
    try:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
    except BaseException:
        file.close()
        raise
    return file
