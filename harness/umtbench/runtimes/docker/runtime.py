"""`runtime=docker`: each command in a container of its own, which is gone when the command ends."""

import os
import signal
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

from docker.models.containers import Container

from umtbench.common.redaction import redacted
from umtbench.common.units import show_memory
from umtbench.runtimes.calls import Call, CommandResult, Stopped, Usage
from umtbench.runtimes.docker import cleanup, confinement
from umtbench.runtimes.docker.engine import ENGINE_ERRORS, reason
from umtbench.runtimes.docker.host import Host
from umtbench.runtimes.docker.logs import append_capped
from umtbench.runtimes.docker.meter import Meter
from umtbench.runtimes.docker.sandbox import Sandbox

# Samples start close together, so that a short command gets some.
_FIRST_SAMPLE_SECONDS = 0.005
_SAMPLE_SECONDS = 0.2


class DockerRuntime:
    """Runs commands from any thread. They all end when it is stopped, or when this process dies."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._stopped = threading.Event()
        self._labels = cleanup.labels(host) | {cleanup.RUN: uuid.uuid4().hex}
        # Its own session keeps the terminal's Ctrl-C, and a kill of the harness's group, away from it.
        self._guard = subprocess.Popen(
            [sys.executable, "-P", "-m", "umtbench.runtimes.docker.guard", self._labels[cleanup.RUN]],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._guard.communicate()

    def stop(self) -> None:
        self._stopped.set()

    def run(self, sandbox: Sandbox, call: Call) -> CommandResult:
        if self._stopped.is_set():
            raise Stopped
        words = confinement.words(sandbox, call)
        call.start_log(words)
        try:
            # The run that held this job's lock before may have crashed, and left its command running.
            cleanup.clear_leftovers(self._host)
            container = confinement.create(sandbox, call, words, self._labels)
            with ExitStack() as stack:
                return self._watch(container, call, stack)
        except ENGINE_ERRORS as error:
            if self._stopped.is_set():
                raise Stopped from None
            return CommandResult(ending="unstartable", error=f"the Docker engine failed: {reason(error)}")

    def _watch(self, container: Container, call: Call, stack: ExitStack) -> CommandResult:
        client, limits = self._host.client, call.limits
        ended, starved = threading.Event(), threading.Event()
        faults: list[OSError] = []

        def keep_log(output: Iterable[bytes]) -> None:
            try:
                # At once, in case the harness is killed. A secret that two chunks share goes at the end.
                append_capped(call.log, (redacted(chunk, call.secrets) for chunk in output))
            except OSError as error:
                faults.append(error)
            finally:
                ended.set()

        def hear(events: Iterable[object]) -> None:
            # At once, as a parent may wait for ever on a worker that the kernel has killed.
            for _ in events:
                starved.set()
                ended.set()

        stack.callback(cleanup.remove, client, str(container.id))
        events = client.api.events(filters={"container": str(container.id), "event": "oom"})
        stack.callback(_hang_up, events)
        output = client.api.attach(str(container.id), stream=True)
        stack.callback(_hang_up, output)
        logger = threading.Thread(target=keep_log, args=[output], daemon=True)
        logger.start()
        threading.Thread(target=hear, args=[events], daemon=True).start()
        container.start()
        start, meter, pause = time.monotonic(), Meter(container), _FIRST_SAMPLE_SECONDS
        cut_short = None
        while cut_short is None and not ended.is_set():
            meter.sample()
            if not ended.wait(pause):
                cut_short = self._reason_to_end(call, time.monotonic() - start)
            pause = min(_SAMPLE_SECONDS, pause * 1.5)
        seconds = time.monotonic() - start
        if cut_short or starved.is_set() or faults:
            with suppress(*ENGINE_ERRORS):  # It may have just ended.
                container.kill()
        code = container.wait(timeout=client.api.timeout)["StatusCode"]
        logger.join()
        container.reload()
        if faults:
            raise faults[0]
        if cut_short and cut_short.ending == "stopped":
            raise Stopped
        usage = Usage(seconds=seconds, cpu_seconds=meter.cpu_seconds, peak_memory=meter.peak_memory)
        if starved.is_set() or container.attrs["State"]["OOMKilled"]:
            peak = max(usage.peak_memory, limits.memory or 0)
            return CommandResult(ending="out-of-memory", usage=usage.model_copy(update={"peak_memory": peak}))
        # The init process reports a death by signal as a shell does.
        exited = CommandResult(
            ending="exited", exit_code=128 - code if 128 < code < 128 + signal.SIGSYS else code
        )
        return (cut_short or exited).model_copy(update={"usage": usage})

    def _reason_to_end(self, call: Call, seconds: float) -> CommandResult | None:
        if self._stopped.is_set():
            return CommandResult(ending="stopped")
        if seconds > call.limits.seconds:
            return CommandResult(ending="timeout")
        if _largest_file(call.folders["out"]) > call.output_bytes:
            return CommandResult(
                ending="flooded", error=f"it wrote over the limit of {show_memory(call.output_bytes)}"
            )
        return None


def _hang_up(stream: Any) -> None:
    with suppress(OSError):
        stream.close()


def _largest_file(folder: Path) -> int:
    with suppress(OSError), os.scandir(folder) as entries:
        return max((entry.stat(follow_symlinks=False).st_size for entry in entries), default=0)
    return 0
