"""Finds a runtime by its name, and keeps the runtimes that one run uses."""

import threading
from contextlib import ExitStack
from pathlib import Path
from pkgutil import resolve_name
from typing import Self

from umtbench.common.errors import InputError
from umtbench.common.names import unknown
from umtbench.common.redaction import redact_file
from umtbench.runtimes.calls import Call, CommandResult, Stopped
from umtbench.runtimes.containers.network import with_network_variables
from umtbench.runtimes.interface import Runtime
from umtbench.runtimes.registry import RUNTIMES
from umtbench.runtimes.settings import RuntimeSettings
from umtbench.system.manifest import Manifest
from umtbench.system.snapshot import Snapshot


def runtime_class(name: str) -> type[Runtime]:
    if name not in RUNTIMES:  # A stored job may name a runtime of a newer version.
        raise InputError(f"{unknown('runtime', name, RUNTIMES)} (set runtime=, or upgrade umtbench)")
    runtime: type[Runtime] = resolve_name(RUNTIMES[name])
    return runtime


def default_runtime(manifest: Manifest) -> str:
    return next(name for name in RUNTIMES if runtime_class(name).is_default_for(manifest))


class RuntimeManager:
    """Opens each runtime when it is first needed. No command outlives the `with` block."""

    def __init__(self, settings: RuntimeSettings, results: Path) -> None:
        self.settings, self._results = settings, results
        self.is_stopped = False
        self._runtimes: dict[str, Runtime] = {}
        self._running_calls = 0
        self._call_ended = threading.Condition()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with ExitStack() as stack:
            for runtime in self._runtimes.values():
                stack.callback(runtime.close)
            self.stop()

    def open(self, name: str) -> Runtime:
        if name not in self._runtimes:
            self._runtimes[name] = runtime_class(name)(self.settings, self._results)
        return self._runtimes[name]

    def run(self, name: str, snapshot: Snapshot, call: Call) -> CommandResult:
        """Run a command in an open runtime, then remove secrets from its log and statistics. Thread-safe."""
        if call.network and self._runtimes[name].in_container:
            assert self.settings.allow_network  # `find_files` has refused the system otherwise.
            call = with_network_variables(call, self.settings.allow_env)
        with self._call_ended:
            if self.is_stopped:
                raise Stopped
            self._running_calls += 1
        with ExitStack() as stack:
            stack.callback(self._end_call)
            for path in (call.log, call.folders["out"] / "stats.json"):
                stack.callback(redact_file, path, call.secrets)
            return self._runtimes[name].run(snapshot, call)

    def stop(self) -> None:
        """Kill the running commands and wait for them. They and all later calls raise Stopped."""
        self.is_stopped = True
        for runtime in self._runtimes.values():
            runtime.stop()
        with self._call_ended:
            self._call_ended.wait_for(lambda: self._running_calls == 0)

    def _end_call(self) -> None:
        with self._call_ended:
            self._running_calls -= 1
            self._call_ended.notify_all()
