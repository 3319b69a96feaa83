"""The machine's cores, and what a group of processes holds of its memory."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress

import psutil


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def resident_memory(processes: Sequence[psutil.Process], peak: int) -> int:
    """The bytes that they hold together, exactly only where that could be more than `peak`."""
    total = 0
    with suppress(psutil.Error):  # One that has just ended spoils only this sample.
        total = sum(process.memory_info().rss for process in processes)
    if total <= peak or len(processes) == 1:
        return total
    # Forked workers share pages, which RSS would count once for each. The right measure is slower to read.
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            info = process.memory_full_info()
            total += getattr(info, "pss", info.uss)
    return total
