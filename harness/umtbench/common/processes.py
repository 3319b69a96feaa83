"""The number of cores, a process's descendants, and the memory that a group of processes uses."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil


def available_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def descendants() -> list[psutil.Process]:
    """This process's children, and theirs. A process may be missed while its parent ends."""
    if not Path(f"/proc/self/task/{os.getpid()}/children").exists():
        return psutil.Process().children(recursive=True)  # It reads every process of the machine.
    found, parents = [], [os.getpid()]
    while parents:
        for child in _children(parents.pop()):
            with suppress(psutil.Error):
                found.append(psutil.Process(child))
                parents.append(child)
    return found


def _children(parent: int) -> list[int]:
    children: list[int] = []
    with suppress(OSError):  # The process or the thread has ended.
        for thread in Path(f"/proc/{parent}/task").iterdir():
            with suppress(OSError):
                children += map(int, (thread / "children").read_bytes().split())
    return children


def resident_memory(processes: Sequence[psutil.Process], peak: int) -> int:
    """Return the bytes that the processes use together.

    On Linux, the figure is exact if it may exceed `peak`. Otherwise shared pages count once for each process.
    """
    total = sum(map(_resident_size, processes))
    if total <= peak or len(processes) == 1:
        return total
    # Forked workers share pages, which RSS would count once for each. PSS is exact, but slower to read.
    return sum(map(_proportional_size, processes))


def _resident_size(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.Error:  # It has ended. Until its parent waits for it, macOS fails at every sample.
        return 0


def _proportional_size(process: psutil.Process) -> int:
    # macOS has no PSS. There, `memory_full_info` is denied for other processes, and can block.
    if sys.platform == "linux":
        with suppress(psutil.Error):  # Linux hides the pages of another user's process, but not their number.
            return process.memory_full_info().pss
    return _resident_size(process)
