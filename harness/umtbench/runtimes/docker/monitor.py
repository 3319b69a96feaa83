"""Runs a container: saves its log, measures its usage, and kills it at a limit or when the run stops."""

import os
import signal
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
from umtbench.common.redaction import redacted
from umtbench.common.units import show_memory
from umtbench.runtimes.calls import Call, CommandResult, Stopped, Usage
from umtbench.runtimes.docker import cleanup
from umtbench.runtimes.docker.engine import ENGINE_ERRORS

LOG_HEAD_BYTES = 15 * 2**20
LOG_TAIL_BYTES = 2**20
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
            # Redact now, in case the harness is killed. A secret that spans chunks is redacted later.
            _append_to_log(call.log, (redacted(chunk, call.secrets) for chunk in output))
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
        # The init process reports death by signal N as status 128 + N, like a shell.
        was_killed = 128 < code < 128 + signal.SIGSYS
        result = CommandResult(ending="exited", exit_code=128 - code if was_killed else code)
    result.usage = Usage(seconds=seconds, cpu_seconds=meter.cpu_seconds, peak_memory=peak)
    return result


def _reason_to_kill(call: Call, seconds: float, stop: threading.Event) -> CommandResult | None:
    if stop.is_set():
        return CommandResult(ending="stopped")
    if seconds > call.limits.seconds:
        return CommandResult(ending="timeout")
    with suppress(OSError), os.scandir(call.folders["out"]) as entries:
        if any(entry.stat(follow_symlinks=False).st_size > call.output_bytes for entry in entries):
            message = f"it wrote over the limit of {show_memory(call.output_bytes)}"
            return CommandResult(ending="output_too_large", error=message)
    return None


def _append_to_log(log: Path, chunks: Iterable[bytes]) -> None:
    """Write the start of the output as it arrives, and then its end, which shows the cause of a failure."""
    room, total, tail = LOG_HEAD_BYTES, 0, bytearray()
    with log.open("ab", buffering=0) as stream:
        for chunk in chunks:
            total += len(chunk)
            stream.write(chunk[:room])
            tail += chunk[room:]
            del tail[:-LOG_TAIL_BYTES]
            room = max(0, room - len(chunk))
        if (dropped := total - LOG_HEAD_BYTES - LOG_TAIL_BYTES) > 0:
            stream.write(f"\n[{dropped:,} bytes of this log were dropped]\n".encode())
        stream.write(tail)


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
