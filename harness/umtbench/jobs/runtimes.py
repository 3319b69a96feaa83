"""Both runtimes behind one door, and the limits that each job gets."""

from contextlib import ExitStack
from functools import partial
from typing import Self

from umtbench.calls import Limits, Runner
from umtbench.containers.runtime import DockerRuntime
from umtbench.containers.sandbox import Sandbox
from umtbench.jobs.local import LocalRuntime
from umtbench.settings import RuntimeSettings
from umtbench.system.loader import System
from umtbench.system.manifest import Resources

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

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def runner(self, system: System, sandbox: Sandbox | None) -> Runner:
        """Call this from one thread. The runner may be used from any."""
        if sandbox is None:
            return partial(self._local.run, system)
        self._docker = self._docker or self._stack.enter_context(DockerRuntime(sandbox.host))
        return partial(self._docker.run, sandbox)

    def stop(self) -> None:
        """Make every command, running or yet to start, raise Stopped."""
        self._local.stop()
        if self._docker:
            self._docker.stop()
