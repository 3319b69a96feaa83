"""One interface for the local and Docker runtimes, and the limits that each job gets."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Self

from umtbench.common.redaction import redact_file
from umtbench.runtimes.calls import Call, CommandResult, Limits, Runner, Stopped
from umtbench.runtimes.docker.runtime import DockerRuntime
from umtbench.runtimes.docker.sandbox import Sandbox
from umtbench.runtimes.local.runtime import LocalRuntime
from umtbench.settings import RuntimeSettings
from umtbench.system.manifest import Resources
from umtbench.system.snapshot import Snapshot

DEFAULT_SECONDS = 24 * 3600


def limits_of(settings: RuntimeSettings, resources: Resources, gpus: tuple[str, ...] = ()) -> Limits:
    return Limits(
        threads=settings.threads,
        seconds=settings.timeout or resources.time or DEFAULT_SECONDS,
        memory=settings.memory or resources.memory,
        gpus=gpus,
    )


class Runtimes:
    """No command outlives the `with` block."""

    def __init__(self) -> None:
        self._stack = ExitStack()
        self._local = self._stack.enter_context(LocalRuntime())
        self._docker: DockerRuntime | None = None
        self._calls = 0
        self._call_ended = threading.Condition()
        self.stopped = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._stack:
            self.stop()
            with self._call_ended:
                self._call_ended.wait_for(lambda: self._calls == 0)

    def runner(self, snapshot: Snapshot, sandbox: Sandbox | None) -> Runner:
        """Call this from one thread. The runner may be used from any."""
        run: Runner = partial(self._local.run, snapshot)
        if sandbox:
            self._docker = self._docker or self._stack.enter_context(DockerRuntime(sandbox.host))
            run = partial(self._docker.run, sandbox)

        def run_call(call: Call) -> CommandResult:
            with self._counted():
                try:
                    return run(call)
                finally:
                    for path in (call.log, call.folders["out"] / "stats.json"):
                        redact_file(path, call.secrets)

        return run_call

    def stop(self) -> None:
        """Make every command, running or yet to start, raise Stopped."""
        self.stopped = True
        self._local.stop()
        if self._docker:
            self._docker.stop()

    @contextmanager
    def _counted(self) -> Iterator[None]:
        with self._call_ended:
            if self.stopped:
                raise Stopped
            self._calls += 1
        try:
            yield
        finally:
            with self._call_ended:
                self._calls -= 1
                self._call_ended.notify_all()
