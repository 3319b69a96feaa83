"""The number of cores, and the memory that a group of processes uses."""

import os
import sys
from collections.abc import Sequence

import psutil


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def resident_memory(processes: Sequence[psutil.Process], peak: int) -> int:
    """Return the bytes that the processes use together.

    On Linux, the figure is exact if it may exceed `peak`. Otherwise shared pages count once for each process.
    """
    total = sum(map(_resident_size, processes))
    # macOS has no PSS. There, `memory_full_info` is denied for other processes, and can block.
    if total <= peak or len(processes) == 1 or sys.platform != "linux":
        return total
    # Forked workers share pages, which RSS would count once for each. PSS is exact, but slower to read.
    return sum(map(_proportional_size, processes))


def _resident_size(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.Error:  # It has ended. Until its parent waits for it, macOS fails at every sample.
        return 0


def _proportional_size(process: psutil.Process) -> int:
    try:
        return process.memory_full_info().pss  # type: ignore[attr-defined, no-any-return, unused-ignore]
    except psutil.Error:  # Linux hides the pages of another user's process, but not their number.
        return _resident_size(process)
