"""The number of cores, and the memory that a group of processes uses."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress

import psutil


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def resident_memory(processes: Sequence[psutil.Process], peak: int) -> int:
    """Return the bytes that the processes use together. The figure is exact only if it may exceed `peak`."""
    total = 0
    with suppress(psutil.Error):  # A process may have just ended. The next sample will be right.
        total = sum(process.memory_info().rss for process in processes)
    if total <= peak or len(processes) == 1:
        return total
    # Forked workers share pages, which RSS would count once for each. PSS is exact, but slower to read.
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            info = process.memory_full_info()
            total += getattr(info, "pss", info.uss)
    return total
