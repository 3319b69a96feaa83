"""Runs a container: saves its log, measures its usage, and kills it at a limit or when the run stops."""

import threading
import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import psutil
from docker import DockerClient
from docker.models.containers import Container

from umtbench.common.processes import resident_memory
from umtbench.runtimes.calls import Call, CommandResult, Stopped, Usage
from umtbench.runtimes.containers.command import exit_code
from umtbench.runtimes.containers.output import append_to_log, has_larger_file
from umtbench.runtimes.docker import cleanup
from umtbench.runtimes.docker.engine import ENGINE_ERRORS

# The first samples are close together, so that a short command is sampled too.
_FIRST_SAMPLE_SECONDS = 0.005
_SAMPLE_SECONDS = 0.2


def run_container(
    client: DockerClient, container: Container, call: Call, stop: threading.Event
) -> CommandResult:
    """Run a newly created container to its end, and remove it."""
    ended, out_of_memory = threading.Event(), threading.Event()
    log_errors: list[OSError] = []

    def save_log(output: Iterable[bytes]) -> None:
        try:
            append_to_log(call.log, output, call.secrets)
        except OSError as error:
            log_errors.append(error)
        finally:
            ended.set()

    def watch_memory(events: Iterable[object]) -> None:
        # End at once, because a parent may wait forever for a worker that the kernel has killed.
        for _ in events:
            out_of_memory.set()
            ended.set()

    with ExitStack() as stack:
        stack.callback(cleanup.remove, client, str(container.id))
        events = client.api.events(filters={"container": str(container.id), "event": "oom"})
        stack.callback(_close_stream, events)
        output = client.api.attach(str(container.id), stream=True)
        stack.callback(_close_stream, output)
        logger = threading.Thread(target=save_log, args=[output], daemon=True)
        logger.start()
        threading.Thread(target=watch_memory, args=[events], daemon=True).start()
        container.start()
        start, meter, pause = time.monotonic(), _Meter(container), _FIRST_SAMPLE_SECONDS
        result = None
        while result is None and not ended.is_set():
            meter.sample()
            if not ended.wait(pause):
                result = _reason_to_kill(call, time.monotonic() - start, stop)
            pause = min(_SAMPLE_SECONDS, pause * 1.5)
        seconds = time.monotonic() - start
        if result or out_of_memory.is_set() or log_errors:
            with suppress(*ENGINE_ERRORS):  # The container may have just ended.
                container.kill()
        code = container.wait(timeout=client.api.timeout)["StatusCode"]
        logger.join()
        container.reload()
    if log_errors:
        raise log_errors[0]
    if result and result.ending == "stopped":
        raise Stopped
    peak = meter.peak_memory
    if out_of_memory.is_set() or container.attrs["State"]["OOMKilled"]:
        result, peak = CommandResult(ending="out-of-memory"), max(peak, call.limits.memory or 0)
    elif result is None:
        result = CommandResult(ending="exited", exit_code=exit_code(code))
    result.usage = Usage(seconds=seconds, cpu_seconds=meter.cpu_seconds, peak_memory=peak)
    return result


def _reason_to_kill(call: Call, seconds: float, stop: threading.Event) -> CommandResult | None:
    if stop.is_set():
        return CommandResult(ending="stopped")
    if seconds > call.limits.seconds:
        return CommandResult(ending="timeout")
    return call.output_too_large() if has_larger_file(call.folders["out"], call.output_bytes) else None


def _close_stream(stream: Any) -> None:
    with suppress(OSError):
        stream.close()


class _Meter:
    """Measures memory and CPU time while a container runs, because the engine forgets them when it exits.

    The engine reports once a second. If the container's processes are visible, they are sampled too.
    """

    def __init__(self, container: Container) -> None:
        self.peak_memory = 0
        self.cpu_seconds = 0.0
        self._lock = threading.Lock()
        self._init_process = _visible_process(container)
        threading.Thread(target=self._follow_engine, args=[container], daemon=True).start()

    def sample(self) -> None:
        if self._init_process:
            with suppress(psutil.Error):
                processes = self._init_process.children(recursive=True)
                # Parents first: a child that is reaped meanwhile is then missed, not counted twice.
                seconds = sum(sum(process.cpu_times()[:4]) for process in [self._init_process, *processes])
                self._record(resident_memory(processes, self.peak_memory), seconds)

    def _follow_engine(self, container: Container) -> None:
        with suppress(*ENGINE_ERRORS):
            reports: Iterable[Any] = container.stats(stream=True, decode=True)
            for report in reports:
                counts = report.get("memory_stats", {}).get("stats") or {}
                # Resident memory, as cgroup v2 and v1 name it. `usage` would include the page cache.
                keys = ("anon", "file_mapped") if "anon" in counts else ("total_rss", "total_mapped_file")
                nanoseconds = report["cpu_stats"]["cpu_usage"]["total_usage"]
                self._record(sum(counts.get(name, 0) for name in keys), nanoseconds / 1e9)

    def _record(self, memory: int, cpu_seconds: float) -> None:
        with self._lock:
            self.peak_memory = max(self.peak_memory, memory)
            self.cpu_seconds = max(self.cpu_seconds, cpu_seconds)


def _visible_process(container: Container) -> psutil.Process | None:
    """Return the container's first process, or None if that is on another machine or PID namespace."""
    container.reload()
    pid = container.attrs["State"]["Pid"]
    with suppress(OSError, psutil.Error):
        if str(container.id) in Path(f"/proc/{pid}/cgroup").read_text():
            return psutil.Process(pid)
    return None
