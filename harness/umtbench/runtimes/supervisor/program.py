"""Runs one command within its limits, and leaves none of its processes behind.

This file is run as a program of its own, so that it outlives a harness that is killed. Its standard input
is a pipe that only the harness can write to: when that closes, for whatever reason, the command is killed.
The request is the variable UMTBENCH_REQUEST and the result goes to standard output, both as JSON.
The command's own output goes to standard error, which is the log.
"""

import ctypes
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

import psutil

from umtbench.common.processes import descendants, resident_memory
from umtbench.common.redaction import redact_file
from umtbench.runtimes.containers.output import has_larger_file
from umtbench.runtimes.supervisor.container_memory import container_memory

_SAMPLE_SECONDS = 0.2
_PR_SET_CHILD_SUBREAPER = 36
_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


class _Container(TypedDict):
    out: str
    output_bytes: int
    """The size limit for each file in the folder `out`."""


def _guard_group(group: int, locks: list[int]) -> subprocess.Popen[bytes]:
    """Start a process that kills the group if this one is killed, and holds the locks until then."""
    words, nowhere = ["/bin/sh", "-c", "read _; kill -s KILL 0"], subprocess.DEVNULL
    return subprocess.Popen(
        words,
        stdin=subprocess.PIPE,
        stdout=nowhere,
        stderr=nowhere,
        env={},
        pass_fds=locks,
        process_group=group,
    )


def _kill_tree(group: int) -> None:
    while survivors := [p for p in psutil.Process().children(recursive=True) if p.is_running()]:
        for process in survivors:
            with suppress(psutil.Error):
                process.kill()
        time.sleep(0.005)
    # Without a subreaper (macOS), orphans are no longer descendants, but are still in the group.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def supervise(
    words: list[str],
    folder: str,
    env: dict[str, str],
    seconds: float,
    memory: int | None,
    locks: list[int],
    container: _Container | None,
) -> dict[str, object]:
    if sys.platform == "linux":
        # Orphans become this process's children, so they are measured and killed like the rest.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    ended = threading.Event()
    exit_codes: list[int] = []
    signal.signal(signal.SIGTERM, lambda *_: ended.set())
    start = time.monotonic()
    try:
        # A local command holds the job's lock too, so no other run starts the job if this process is killed.
        child = subprocess.Popen(
            words, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=sys.stderr,
            pass_fds=() if container else locks, process_group=0,
        )  # fmt: skip
    except OSError as error:
        return {"ending": "unstartable", "error": f"cannot start '{words[0]}': {error.strerror}"}

    guard = _guard_group(child.pid, locks) if container else None

    def reap() -> None:
        with suppress(ChildProcessError):
            while True:
                pid, status = os.wait()
                if pid == child.pid:
                    child.returncode = os.waitstatus_to_exitcode(status)
                    exit_codes.append(child.returncode)
                    ended.set()

    def watch_harness() -> None:
        os.read(0, 1)
        ended.set()

    for watcher in (reap, watch_harness):
        threading.Thread(target=watcher, daemon=True).start()
    peak, reason = 0, None
    while not (ended.wait(_SAMPLE_SECONDS) or reason or (memory and peak > memory)):
        processes = descendants()
        if guard:
            peak = max(peak, container_memory(processes, {child.pid, guard.pid}, peak))
        else:
            peak = max(peak, resident_memory(processes, peak))
        if time.monotonic() - start > seconds:
            reason = "timeout"
        elif container and has_larger_file(container["out"], container["output_bytes"]):
            reason = "output_too_large"
    elapsed = time.monotonic() - start
    exit_code = exit_codes[0] if exit_codes else None
    _kill_tree(child.pid)

    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    # The kernel's own maximum includes a child that started and ended between two samples.
    peak = max(peak, usage.ru_maxrss * _MAXRSS_UNIT)
    if memory and peak > memory:
        ending = "out-of-memory"
    elif exit_code is not None:
        ending = "exited"
    else:
        ending = reason or "stopped"
    cost = {"seconds": elapsed, "cpu_seconds": usage.ru_utime + usage.ru_stime, "peak_memory": peak}
    return {"ending": ending, "exit_code": exit_code, "usage": cost}


if __name__ == "__main__":
    request = json.loads(os.environ["UMTBENCH_REQUEST"])
    cleanup = request.pop("cleanup")
    result = supervise(**request)
    try:
        os.write(1, json.dumps(result).encode())
    except BrokenPipeError:  # The harness was killed, and cannot do this itself.
        redact_file(Path(cleanup["log"]), cleanup["secrets"])
        if cleanup["temporary"]:
            shutil.rmtree(cleanup["temporary"], ignore_errors=True)
