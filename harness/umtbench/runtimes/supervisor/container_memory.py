"""Measures a container's memory from outside, without cgroups."""

import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from umtbench.common.processes import resident_memory


def container_memory(descendants: Sequence[psutil.Process], helpers: set[int], peak: int) -> int:
    """Return the bytes that a container's command uses. The figure is exact only if it may exceed `peak`.

    The processes `helpers` do not count. Nor do their children, such as the container's first process.
    """
    processes = []
    for process in descendants:
        with suppress(psutil.Error):
            if helpers.isdisjoint((process.pid, process.ppid())):
                processes.append(process)
    files = _unmapped_shared_memory(processes)
    return files + resident_memory(processes, peak - files)


def _unmapped_shared_memory(processes: Sequence[psutil.Process]) -> int:
    """The files in the container's /dev/shm take memory, but only the mapped ones are in a process's size."""
    with suppress(OSError, IndexError):  # A process may have just ended. The next sample will be right.
        folder = Path(f"/proc/{processes[-1].pid}/root/dev/shm")
        # While a container starts, its processes still see this machine's folder.
        if not folder.samefile("/dev/shm") and (used := shutil.disk_usage(folder).used):
            statuses = b"".join(Path(f"/proc/{process.pid}/status").read_bytes() for process in processes)
            return max(0, used - 1024 * sum(map(int, re.findall(rb"(?m)^RssShmem:\s+(\d+) kB", statuses))))
    return 0
