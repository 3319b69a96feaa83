"""`runtime=local`: commands as processes on this machine, each under a supervisor."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Self

from umtbench.common.folders import remove_folder
from umtbench.runtimes.calls import Call, CommandResult, Stopped
from umtbench.runtimes.local.tracers import traced_command, traced_environment
from umtbench.runtimes.local.working_copy import WorkingCopy
from umtbench.system.command import fill
from umtbench.system.environment import machine_variables
from umtbench.system.snapshot import Snapshot

_SUPERVISOR = Path(__file__).with_name("supervisor.py")


class LocalRuntime:
    """Runs commands from any thread. They all end when it is stopped, or when this process dies."""

    def __init__(self) -> None:
        self._watched, held = os.pipe()
        self._lifeline = os.fdopen(held, "wb")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        os.close(self._watched)

    def stop(self) -> None:
        self._lifeline.close()

    def run(self, snapshot: Snapshot, call: Call) -> CommandResult:
        if self._lifeline.closed:
            raise Stopped
        python = snapshot.system.python
        words = fill(call.command, {**call.values, "python": python})
        call.start_log(words)
        # Not in the results folder: it holds links to much of the disk, which a copy of that would follow.
        top = Path(tempfile.mkdtemp(prefix="umtbench-")).resolve()
        try:
            copy = WorkingCopy(snapshot, top)
            copy.make()
            (top / "tmp").mkdir()
            variables = {"TMPDIR": str(top / "tmp")} | machine_variables() | call.environment
            request = {
                "words": traced_command(words, python),
                "folder": str(copy.folder),
                "leftovers": {"temporary": str(top), "log": str(call.log), "secrets": dict(call.secrets)},
                "env": traced_environment(variables, call, copy),
                "seconds": call.limits.seconds,
                "memory": call.limits.memory,
                "locks": list(call.locks),
            }
            return self._supervised(json.dumps(request), call).model_copy(
                update={"discarded": copy.written()}
            )
        finally:
            remove_folder(top)

    def _supervised(self, request: str, call: Call) -> CommandResult:
        with call.log.open("ab") as stream:
            # Its own session keeps the terminal's Ctrl-C, and a kill of the harness's group, away from it.
            supervisor = subprocess.Popen(
                [sys.executable, "-P", _SUPERVISOR],
                # Any user can read a process's arguments, and the request may hold secrets.
                env=os.environ | {"UMTBENCH_REQUEST": request},
                stdin=self._watched,
                stdout=subprocess.PIPE,
                stderr=stream,
                pass_fds=call.locks,
                start_new_session=True,
            )
        try:
            report, _ = supervisor.communicate()
        except BaseException:
            self.stop()
            supervisor.wait()
            raise
        verdict = CommandResult.model_validate_json(report) if report else CommandResult(ending="stopped")
        if verdict.ending == "stopped" and self._lifeline.closed:
            raise Stopped
        return verdict
