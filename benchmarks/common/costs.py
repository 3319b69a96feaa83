"""The time, memory and disk that a function or a command uses."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

BENCH = (sys.executable, "-m", "umtbench")
_SAMPLE_SECONDS = 0.2


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    memory: int
    """The peak resident bytes of all the command's processes together. Containers are not among them."""
    other_load: float
    """The share of the machine's cores that other programs used meanwhile."""

    @property
    def load_note(self) -> str:
        if self.other_load < 0.1:
            return ""
        return (
            f"Other programs used {self.other_load:.0%} of the cores meanwhile, so wall times are too long."
        )


def cpu_clock() -> float:
    """The CPU seconds of this process and its finished children. Other load hardly changes them."""
    return time.process_time() + _children_seconds()


def timed(work: Callable[[], object], clock: Callable[[], float] = cpu_clock) -> float:
    started = clock()
    work()
    return clock() - started


def command_cost(*words: object, watch: Callable[[list[psutil.Process]], None] | None = None) -> Cost:
    """Run a command, with its output on standard error. `watch` gets its processes at every sample."""
    started, children, busy, peak = time.monotonic(), _children_seconds(), _busy_seconds(), 0
    with subprocess.Popen(list(map(str, words)), stdout=sys.stderr) as command:
        root = psutil.Process(command.pid)
        while command.returncode is None:
            with suppress(psutil.Error):
                processes = [root, *root.children(recursive=True)]
                peak = max(peak, sum(map(_resident_bytes, processes)))
                if watch:
                    watch(processes)
            with suppress(subprocess.TimeoutExpired):
                command.wait(_SAMPLE_SECONDS)
    if command.returncode:
        raise subprocess.CalledProcessError(command.returncode, command.args)
    seconds, own = time.monotonic() - started, _children_seconds() - children
    return Cost(seconds, own, peak, (_busy_seconds() - busy - own) / seconds / (os.cpu_count() or 1))


def quiet_seconds(*words: object) -> float:
    """The wall time of a short command, whose output is shown only if it fails."""
    started = time.monotonic()
    result = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=False)
    if result.returncode:
        raise RuntimeError(f"{result.args} ended with status {result.returncode}:\n{result.stderr}")
    return time.monotonic() - started


def disk_bytes(folder: Path) -> int:
    """The space that a folder takes. A file with several hard links counts once."""
    records = (path.lstat() for path in folder.rglob("*"))
    return sum({record.st_ino: 512 * record.st_blocks for record in records}.values())


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _busy_seconds() -> float:
    times = psutil.cpu_times()
    return times.user + times.nice + times.system


def _resident_bytes(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0
