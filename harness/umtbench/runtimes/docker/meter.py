"""A running container's memory and CPU time. Once it has exited, the engine no longer knows them."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from docker.models.containers import Container

from umtbench.common.processes import resident_memory
from umtbench.runtimes.docker.engine import ENGINE_ERRORS


class Meter:
    """The engine reports once a second. Where the container's processes are visible, they say more."""

    def __init__(self, container: Container) -> None:
        self.peak_memory = 0
        self.cpu_seconds = 0.0
        self._lock = threading.Lock()
        self._first = _visible_process(container)
        threading.Thread(target=self._follow_engine, args=[container], daemon=True).start()

    def sample(self) -> None:
        if self._first:
            with suppress(psutil.Error):
                processes = self._first.children(recursive=True)
                # Parents first: a child that is reaped meanwhile is then missed, not counted twice.
                seconds = sum(sum(process.cpu_times()[:4]) for process in [self._first, *processes])
                self._record(resident_memory(processes, self.peak_memory), seconds)

    def _follow_engine(self, container: Container) -> None:
        with suppress(*ENGINE_ERRORS):
            reports: Iterable[Any] = container.stats(stream=True, decode=True)
            for report in reports:
                counts = report.get("memory_stats", {}).get("stats") or {}
                # What processes hold, in cgroup v2's words and v1's. `usage` would add the page cache.
                held = ("anon", "file_mapped") if "anon" in counts else ("total_rss", "total_mapped_file")
                nanoseconds = report["cpu_stats"]["cpu_usage"]["total_usage"]
                self._record(sum(counts.get(name, 0) for name in held), nanoseconds / 1e9)

    def _record(self, memory: int, cpu_seconds: float) -> None:
        with self._lock:
            self.peak_memory = max(self.peak_memory, memory)
            self.cpu_seconds = max(self.cpu_seconds, cpu_seconds)


def _visible_process(container: Container) -> psutil.Process | None:
    """From another machine or PID namespace, the engine's number for it is some other process, or none."""
    container.reload()
    pid = container.attrs["State"]["Pid"]
    with suppress(OSError, psutil.Error):
        if str(container.id) in Path(f"/proc/{pid}/cgroup").read_text():
            return psutil.Process(pid)
    return None
